// Move the disc on the whole photograph, and drag the outlines' handles on a close view.
// All coordinates are the photograph's pixels.

const HANDLES = 8;

const meanOf = (line) => [0, 1].map((k) => line.reduce((sum, p) => sum + p[k], 0) / line.length);
const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);

// A handle pulls its neighbours along, fading out at the next handles.
function pulled(line, handle, [dx, dy]) {
  const reach = line.length / HANDLES;
  return line.map(([x, y], index) => {
    const apart = Math.min(Math.abs(index - handle), line.length - Math.abs(index - handle));
    const pull = apart < reach ? (1 + Math.cos((Math.PI * apart) / reach)) / 2 : 0;
    return [x + pull * dx, y + pull * dy];
  });
}

export default function (component) {
  const root = rootToRedraw(component);
  if (!root) return;
  const { data } = component;
  let lines = { disc: data.disc, cup: data.cup };
  const mapped = (start, move) => ({ disc: start.disc.map(move), cup: start.cup?.map(move) ?? null });
  const shifted = (start, [dx, dy]) => mapped(start, ([x, y]) => [x + dx, y + dy]);

  // `change(start, from, to)` gives the outlines while the pointer is at `to`.
  const dragging = (change, keepCrop) => (event) => {
    event.stopPropagation();
    event.preventDefault();
    const svg = event.target.closest("svg");
    const [start, from] = [lines, pointerIn(svg, event)];
    const follow = (moved) => {
      lines = change(start, from, pointerIn(svg, moved));
      draw();
    };
    svg.setPointerCapture(event.pointerId);
    svg.onpointermove = follow;
    svg.onlostpointercapture = () => {
      svg.onpointermove = svg.onlostpointercapture = null;
      if (JSON.stringify(lines) === JSON.stringify(start)) return;
      component.setTriggerValue("action", { ...lines, keepCrop, eye: data.eye });
    };
    follow(event);
  };
  const offset = (from, to) => [to[0] - from[0], to[1] - from[1]];
  const place = dragging((start, _, to) => shifted(start, offset(meanOf(start.disc), to)), false);
  const move = dragging((start, from, to) => shifted(start, offset(from, to)), false);
  const resize = dragging((start, from, to) => {
    const [cx, cy] = meanOf(start.disc);
    const scale = distance(to, [cx, cy]) / distance(from, [cx, cy]);
    return scale === 1 ? start : mapped(start, ([x, y]) => [cx + scale * (x - cx), cy + scale * (y - cy)]);
  }, false);
  const pull = (part, handle) =>
    dragging(
      (start, from, to) => ({ ...start, [part]: pulled(start[part], handle, offset(from, to)) }),
      true,
    );

  const [wholeLayer, closeLayer] = [el("g"), el("g")];
  function draw() {
    const parts = ["disc", "cup"].filter((part) => lines[part]);
    const outline = (part, extra) =>
      el("path", {
        class: `line ${part}${data.byModel ? " by-model" : ""}`,
        d: pathOf([lines[part]]),
        stroke: data.colours[part],
        ...extra,
      });
    const r = data.close.box[2] / 55;
    const handles = (part) =>
      Array.from({ length: HANDLES }, (_, n) => {
        const index = (n * lines[part].length) / HANDLES;
        const [cx, cy] = lines[part][index];
        const fill = data.colours[part];
        return el("circle", { class: `handle ${part}`, cx, cy, r, fill, onpointerdown: pull(part, index) });
      });
    const [x, y] = [0, 1].map((k) => Math.max(...lines.disc.map((point) => point[k])));
    wholeLayer.replaceChildren(outline("disc"));
    closeLayer.replaceChildren(
      el("path", { class: "body", d: pathOf([lines.disc]), onpointerdown: move }),
      ...parts.map((part) => outline(part)),
      ...parts.flatMap(handles),
      el("rect", { class: "handle resize", x, y, width: 2 * r, height: 2 * r, onpointerdown: resize }),
    );
  }

  const pane = (title, note, { box, picture }, layer, attributes) =>
    el(
      "figure",
      {},
      el("figcaption", {}, title),
      el(
        "svg",
        { viewBox: box.join(" "), ...attributes },
        el("image", { x: box[0], y: box[1], width: box[2], height: box[3], href: picture }),
        layer,
      ),
      el("div", { class: "note" }, note),
    );
  root.replaceChildren(
    el(
      "div",
      { class: "panes editor" },
      pane("Whole photograph", "Click where the disc is.", data.whole, wholeLayer, {
        class: "whole",
        onpointerdown: place,
      }),
      pane(
        data.title,
        "Drag a dot to reshape, the inside to move, the square to resize.",
        data.close,
        closeLayer,
        {},
      ),
    ),
  );
  draw();
}
