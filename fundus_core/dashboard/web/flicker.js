// Two registered photographs in one place: in turn, or divided by a line that slides.

const FLICKER_MS = 500;

function render(component) {
  const root = rootToRedraw(component);
  if (!root) return;
  const { visits, pair } = component.data;
  const [before, after] = pair.map((number) => visits[number]);
  const titleOf = ({ title, failed, isSimulated }) =>
    [title, failed && "not registered", isSimulated && "simulated"].filter(Boolean).join(" · ");
  const over = el("img", { class: "over", src: after.picture, alt: after.title });
  const [left, right] = [before, after].map((visit) => el("span", { class: "tag" }, titleOf(visit)));
  const divider = el("i", { class: "divider" });

  // The earlier photograph is left of `share`, and the later one right of it.
  function divide(share) {
    over.style.clipPath = `inset(0 0 0 ${share}%)`;
    divider.style.left = `${share}%`;
    [divider.hidden, left.hidden, right.hidden] = [share % 100 === 0, share === 0, share === 100];
    slider.value = root.share = share;
  }
  function flicker(isOn) {
    clearInterval(root.timer);
    button.setAttribute("aria-pressed", (root.flickers = isOn));
    const flip = () => (root.isConnected ? divide(root.share === 0 ? 100 : 0) : clearInterval(root.timer));
    if (isOn) root.timer = setInterval(flip, FLICKER_MS);
  }
  function slide(share) {
    flicker(false);
    divide(Math.min(Math.max(Math.round(share), 0), 100));
  }
  function drag(event) {
    const box = event.currentTarget.getBoundingClientRect();
    if (event.buttons) slide((100 * (event.clientX - box.left)) / box.width);
  }
  const choose = (end) => (event) =>
    component.setTriggerValue("action", pair.with(end, event.target.selectedIndex));
  const picker = (label, end) =>
    el(
      "select",
      { "aria-label": label, onchange: choose(end) },
      visits.map((visit, number) => el("option", { selected: number === pair[end] || null }, visit.title)),
    );
  const button = el("button", { onclick: () => flicker(!root.flickers) }, "Flicker");
  const slider = el("input", {
    type: "range",
    "aria-label": "Slide between the two",
    oninput: (event) => slide(event.target.value),
  });
  root.replaceChildren(
    el("div", { class: "controls" }, picker("Compare", 0), "with", picker("With", 1), button),
    el(
      "div",
      { class: "picture stack", onpointerdown: drag, onpointermove: drag },
      el("img", { src: before.picture, alt: before.title, draggable: "false" }),
      over,
      divider,
      left,
      right,
    ),
    el("div", { class: "controls" }, slider),
  );
  divide(root.share ?? 50);
  flicker(root.flickers ?? false);
}
