// What the viewer and the grid both draw. All pictures of one component zoom and pan together.

const MOST_ZOOM = 8;
const greenAsGrey = (gain) => `${`0 ${gain ?? 1} 0 0 0 `.repeat(3)}0 0 0 1 0`;

function linkedZoom(root, { eye, size, isSimulated }, lettering) {
  if (root.view?.eye !== eye) root.view = { eye, x: 0, y: 0, side: 1 };
  const view = root.view;

  function place() {
    view.x = Math.min(Math.max(view.x, 0), 1 - view.side);
    view.y = Math.min(Math.max(view.y, 0), 1 - view.side);
    const box = [view.x * size - 0.5, view.y * size - 0.5, view.side * size, view.side * size];
    for (const svg of root.querySelectorAll("svg")) {
      svg.setAttribute("viewBox", box.join(" "));
      svg.style.fontSize = `${view.side * size * lettering}px`;
      svg.classList.toggle("zoomed", view.side < 1);
    }
  }

  function zoom(factor, event) {
    const [x, y] = event
      ? pointerIn(event.currentTarget, event).map((at) => (at + 0.5) / size)
      : [view.x + view.side / 2, view.y + view.side / 2];
    const side = Math.min(Math.max(view.side / factor, 1 / MOST_ZOOM), 1);
    view.x = x - ((x - view.x) * side) / view.side;
    view.y = y - ((y - view.y) * side) / view.side;
    view.side = side;
    place();
  }

  const gestures = {
    ondblclick: (event) => zoom(2, event),
    onwheel: (event) => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      zoom(Math.exp(-event.deltaY / 200), event);
    },
    onpointermove: (event) => {
      if (!event.buttons) return;
      const scale = view.side / event.currentTarget.clientWidth;
      view.x -= event.movementX * scale;
      view.y -= event.movementY * scale;
      place();
    },
  };
  const button = (text, label, factor) =>
    el("button", { title: label, "aria-label": label, onclick: () => zoom(factor) }, text);
  const buttons = el(
    "div",
    { class: "zoom" },
    button("+", "Zoom in", 1.6),
    button("−", "Zoom out", 1 / 1.6),
    button("⤢", "Show the whole crop", 1 / MOST_ZOOM),
  );
  const pane = (title, contents, ...below) =>
    el(
      "figure",
      {},
      el("figcaption", { title }, title),
      stamped(el("svg", { role: "img", "aria-label": title, ...gestures }, contents), isSimulated),
      ...below,
    );
  return { place, buttons, pane };
}

const wholeOf = ({ size }) => ({ x: -0.5, y: -0.5, width: size, height: size });

function photographOf(scene) {
  return [
    el(
      "filter",
      { id: "red-free", "color-interpolation-filters": "sRGB" },
      el("feColorMatrix", { values: greenAsGrey(scene.redFree) }),
    ),
    el("image", {
      ...wholeOf(scene),
      href: scene.photograph,
      filter: scene.redFree ? "url(#red-free)" : null,
    }),
  ];
}

function overlayOf(scene, map) {
  const { colours, opacity } = scene;
  const line = (name, lines, stroke) =>
    lines?.length && el("path", { class: `line ${name}`, d: pathOf(lines), stroke });
  const drawnBy = scene.byModel ? " by-model" : "";
  return [
    ...photographOf(scene),
    map.heat && el("image", { ...wholeOf(scene), class: "heat", href: map.heat, opacity }),
    scene.spokes.length &&
      el("path", {
        class: "line sectors",
        d: scene.spokes.map(([center, end]) => `M${center}L${end}`).join(""),
        stroke: colours.disc,
      }),
    line(`disc${drawnBy}`, scene.disc && [scene.disc], colours.disc),
    line(`cup${drawnBy}`, scene.cup && [scene.cup], colours.cup),
    ...(map.lines ?? []).map(({ kind, lines, colour }) => line(kind, lines, colour)),
    ...Object.entries(scene.labels).map(([name, [x, y]]) => el("text", { x, y }, name)),
  ];
}

function scaleOf({ colours }, top) {
  const bar = el("i", { style: `background: linear-gradient(to right, ${colours.heat})` });
  return el("div", { class: "note scale" }, "0", bar, top);
}

function keysOf(scene, maps) {
  const lines = new Map(maps.flatMap((map) => map.lines ?? []).map((each) => [each.label, each]));
  const key = (text, colour, kind = "") =>
    el("span", { class: `key key-${kind}` }, el("i", { style: `border-color: ${colour}` }), text);
  return el(
    "div",
    { class: "note" },
    ...[...lines.values()].map(({ label, colour, kind }) => key(label, colour, kind)),
    scene.disc && key("Disc", scene.colours.disc),
    scene.cup && key("Cup", scene.colours.cup),
  );
}
