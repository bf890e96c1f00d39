// The reader's desk. Each message holds the whole reading, so a later one makes up for a lost one.

const NOTE_PAUSE_MS = 600;
const RESEND_MS = 5000;

function render(component) {
  const root = rootToRedraw(component);
  if (!root) return;
  const { data } = component;
  const isAnswered = !root.sent || root.sent === data.turn;
  if (root.eye !== data.eye) {
    Object.assign(root, { eye: data.eye, reading: { ...data.reading }, sent: null, isLocked: false });
  } else if (isAnswered) {
    // The server's word counts, but not over sectors and a note that have not been sent yet.
    const { sectors, note } = root.reading;
    const isUnsent = !data.reading.grade && !root.isLocked;
    root.reading = { ...data.reading, ...(isUnsent && { sectors }), ...(root.isTyping && { note }) };
    root.isLocked = false;
  }
  Object.assign(root, { data, component });
  if (!root.firstChild) build(root);
  draw(root);
}

function send(root, more = {}) {
  clearTimeout(root.pause);
  // Until the server has moved on, further keys could land on the wrong eye.
  Object.assign(root, { sent: `${Date.now()}-${Math.random()}`, isTyping: false, isLocked: "move" in more || "takeBack" in more });
  const action = { ...root.reading, ...more, eye: root.eye, turn: root.sent };
  // A message can be lost while the page is being drawn again, so it is repeated until it is answered.
  (function deliver() {
    if (!root.isConnected || root.sent !== action.turn || root.data.turn === action.turn) return;
    root.component.setTriggerValue("action", action);
    setTimeout(deliver, RESEND_MS);
  })();
}

// Each action is [its keys, its label, whether it is offered, whether it is chosen, what it does].
function actionsOf(root) {
  const { reading, data } = root;
  const isOpen = !reading.grade && !data.problem;
  const set = (change, more) => () => {
    Object.assign(reading, change);
    send(root, more);
  };
  const toggle = (name) => () => {
    const { sectors } = reading;
    reading.sectors = sectors.includes(name) ? sectors.filter((x) => x !== name) : [...sectors, name];
  };
  const titled = (word) => word[0].toUpperCase() + word.slice(1);
  return {
    sectors: (data.wedges ?? []).map(({ name }, n) => [[`${n + 1}`], name, isOpen, reading.sectors.includes(name), toggle(name)]),
    grades: data.grades.map((grade) => [[grade[0]], titled(grade), isOpen, reading.grade === grade, set({ grade })]),
    verdicts: ["agree", "disagree"].map((verdict) => [[verdict[0]], titled(verdict), !!data.answer, reading.verdict === verdict, set({ verdict })]),
    moves: [
      [["u"], "Take back", !!reading.grade, null, set({}, { takeBack: true })],
      [["ArrowLeft"], "Previous", true, null, set({}, { move: -1 })],
      [["ArrowRight", "Enter"], "Next", !data.isLast, null, set({}, { move: 1 })],
    ],
  };
}

function perform(root, [, , isOffered, , action]) {
  if (!isOffered || root.isLocked) return;
  action();
  draw(root);
}

// The note's field is made once, so that a redraw never interrupts typing.
function build(root) {
  const note = el("input", {
    type: "text",
    "aria-label": "Note",
    placeholder: "Note (press C)",
    maxlength: root.data.mostLetters,
    oninput: () => {
      Object.assign(root, { isTyping: true }).reading.note = note.value;
      clearTimeout(root.pause);
      root.pause = setTimeout(send, NOTE_PAUSE_MS, root);
    },
    onblur: () => root.isTyping && send(root),
    onkeydown: (event) => ["Enter", "Escape"].includes(event.key) && note.blur(),
  });
  const part = (name) => el("span", { class: `group ${name}` });
  root.append(
    el("p", { class: "said", "aria-live": "polite" }),
    el("div", { class: "controls" }, part("sectors"), part("grades"), part("verdicts"), note, part("moves")),
    el("div", { class: "panes" }),
  );
  onKeys(root, (key) => {
    if (key === "c" && !note.hidden && !root.isLocked) return note.focus() ?? true;
    const action = Object.values(actionsOf(root)).flat().find(([keys]) => keys.includes(key));
    if (action) perform(root, action);
    return action;
  });
}

function draw(root) {
  const { data, reading } = root;
  const actions = actionsOf(root);
  for (const [name, group] of Object.entries(actions)) {
    const button = (action) => {
      const [[key], label, isOffered, isChosen] = action;
      const shown = { ArrowLeft: "←", ArrowRight: "→" }[key] ?? key.toUpperCase();
      const state = { disabled: !isOffered || null, "aria-pressed": isChosen, "aria-keyshortcuts": key };
      // A button keeps no focus, so that Enter always means Next.
      const onpointerdown = (event) => event.preventDefault();
      return el("button", { ...state, onpointerdown, onclick: () => perform(root, action) }, label, el("kbd", { "aria-hidden": true }, shown));
    };
    const isShown = { sectors: !reading.grade, grades: !reading.grade, verdicts: !!reading.grade }[name] ?? true;
    root.querySelector(`.${name}`).replaceChildren(...(isShown ? group.map(button) : []));
  }
  const note = root.querySelector("input");
  note.hidden = !reading.grade;
  if (note.value !== reading.note) note.value = reading.note;
  root.querySelector(".said").replaceChildren(...sentenceOf(data, reading));
  const panes = root.querySelector(".panes");
  panes.dataset.state = reading.grade ? (data.answer ? "revealed" : "graded") : "blind";
  panes.dataset.isSaved = root.sent === null || root.sent === data.turn;
  drawPictures(root, panes, actions.sectors);
}

function sentenceOf({ problem, question, answer, isLast }, { grade, sectors }) {
  if (problem) return [problem];
  if (!grade) return [question ?? "", " Mark any suspicious sectors, and then give your grade. The models' answer follows."];
  const own = `You: ${grade}${sectors.length ? `, at ${sectors.join(", ")}` : ""}. `;
  const rest = answer?.sentence ?? "The models are still working.";
  return [el("b", {}, own), rest, isLast ? " This is the last photograph." : ""];
}

function drawPictures(root, panes, marks) {
  const { scene, whole, wedges, answer } = root.data;
  if (!scene) return panes.replaceChildren();
  const { place, buttons, pane } = linkedZoom(root, scene, 1 / 23);
  // The end of a drag, which pans the picture, is no click.
  panes.onpointerdown = ({ x, y }) => (root.pressed = [x, y]);
  const isStill = ({ x, y }) => Math.hypot(x - root.pressed[0], y - root.pressed[1]) < 6;
  const drawWedge = ({ name, title, line }, n) => {
    const [center, [x, y]] = [line[0], line[line.length >> 1]];
    const at = { x: x + 0.14 * (x - center[0]), y: y + 0.14 * (y - center[1]) };
    const attributes = { class: "wedge", "data-marked": marks[n][3], d: pathOf([line]), onclick: (event) => isStill(event) && perform(root, marks[n]) };
    return [el("path", attributes, el("title", {}, title)), el("text", at, name)];
  };
  const own = pane(scene.title, [...photographOf(scene), ...wedges.flatMap(drawWedge)], buttons, el("div", { class: "note" }, scene.provenance.split("\n")[0]));
  const other =
    answer && root.reading.grade
      ? pane("The models' evidence", overlayOf(answer.scene, answer.map), keysOf(answer.scene, [answer.map]), el("div", { class: "note" }, answer.doubts))
      : el("figure", {}, el("figcaption", {}, "The whole photograph"), stamped(el("img", { src: whole, alt: "" }), scene.isSimulated));
  panes.replaceChildren(own, other);
  place();
}
