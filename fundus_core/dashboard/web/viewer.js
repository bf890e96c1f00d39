// The clean photograph beside the overlay. Both zoom and pan together.

const MOST_ZOOM = 8;
const GREEN_AS_GREY = "0 1.4 0 0 0  0 1.4 0 0 0  0 1.4 0 0 0  0 0 0 1 0";

export default function (component) {
  const root = rootToRedraw(component);
  if (!root) return;
  const { data } = component;
  const { size, colours } = data;
  if (root.view?.eye !== data.eye) root.view = { eye: data.eye, x: 0, y: 0, side: 1 };
  const view = root.view;

  function place() {
    view.x = Math.min(Math.max(view.x, 0), 1 - view.side);
    view.y = Math.min(Math.max(view.y, 0), 1 - view.side);
    const box = [view.x * size - 0.5, view.y * size - 0.5, view.side * size, view.side * size];
    for (const svg of root.querySelectorAll("svg")) {
      svg.setAttribute("viewBox", box.join(" "));
      svg.style.fontSize = `${(view.side * size) / 23}px`;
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

  const whole = { x: -0.5, y: -0.5, width: size, height: size };
  const photograph = () => [
    el(
      "filter",
      { id: "red-free", "color-interpolation-filters": "sRGB" },
      el("feColorMatrix", { values: GREEN_AS_GREY }),
    ),
    el("image", { ...whole, href: data.photograph, filter: data.redFree ? "url(#red-free)" : null }),
  ];
  const line = (name, lines, stroke) =>
    lines?.length && el("path", { class: `line ${name}`, d: pathOf(lines), stroke });
  const drawnBy = data.byModel ? " by-model" : "";
  const layers = [
    data.heat && el("image", { ...whole, class: "heat", href: data.heat, opacity: data.opacity }),
    data.sectors.length &&
      el("path", {
        class: "line sectors",
        d: data.sectors.map((wedge) => `M${wedge[0]}L${wedge[1]}`).join(""),
        stroke: colours.disc,
      }),
    line(`disc${drawnBy}`, data.disc && [data.disc], colours.disc),
    line(`cup${drawnBy}`, data.cup && [data.cup], colours.cup),
    line("strongest", data.strongest, colours.strongest),
    ...Object.entries(data.labels).map(([name, [x, y]]) => el("text", { x, y }, name)),
  ];

  const button = (text, label, onclick) =>
    el("button", { title: label, "aria-label": label, onclick }, text);
  const key = (text, colour) =>
    el("span", { class: "key" }, el("i", { style: `border-color: ${colour}` }), text);
  const pane = (title, contents, ...below) =>
    el(
      "figure",
      {},
      el("figcaption", { title }, title),
      el("svg", { role: "img", "aria-label": title, ...gestures }, contents),
      ...below,
    );
  root.replaceChildren(
    el(
      "div",
      { class: "panes", "data-state": data.state },
      pane(
        data.photographTitle,
        photograph(),
        el(
          "div",
          { class: "zoom" },
          button("+", "Zoom in", () => zoom(1.6)),
          button("−", "Zoom out", () => zoom(1 / 1.6)),
          button("⤢", "Show the whole crop", () => zoom(1 / MOST_ZOOM)),
        ),
        el("div", { class: "note" }, data.provenance),
      ),
      pane(
        data.overlayTitle,
        [...photograph(), ...layers],
        data.heat &&
          el(
            "div",
            { class: "note scale" },
            "0",
            el("i", { style: `background: linear-gradient(to right, ${colours.heat})` }),
            data.topLabel,
          ),
        el(
          "div",
          { class: "note" },
          data.strongest && key(data.strongestLabel, colours.strongest),
          data.disc && key("Disc", colours.disc),
          data.cup && key("Cup", colours.cup),
        ),
      ),
    ),
  );
  place();
}
