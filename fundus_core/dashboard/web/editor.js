// Move the disc on the whole photograph, and drag the outlines' handles on a close view.
// All coordinates are the photograph's pixels.

const HANDLES = 8;
// How far from a handle's centre it can be taken, in screen pixels.
const REACH = { touch: 22, other: 10 };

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

function render(component) {
  const root = rootToRedraw(component);
  if (!root) return;
  const { data } = component;
  let lines = { disc: data.disc, cup: data.cup };
  const mapped = (start, move) => ({ disc: start.disc.map(move), cup: start.cup?.map(move) ?? null });
  const shifted = (start, [dx, dy]) => mapped(start, ([x, y]) => [x + dx, y + dy]);

  const send = (keepCrop) => component.setTriggerValue("action", { ...lines, keepCrop, eye: data.eye });

  // `change(start, from, to)` gives the outlines while the pointer is at `to`.
  const dragging = (change, keepCrop) => (event) => {
    event.preventDefault();
    const svg = event.currentTarget;
    const [start, from] = [lines, pointerIn(svg, event)];
    svg.setPointerCapture(event.pointerId);
    svg.onpointermove = (moved) => {
      if (moved.pointerId !== event.pointerId) return;
      lines = change(start, from, pointerIn(svg, moved));
      draw();
    };
    svg.onlostpointercapture = () => {
      svg.onpointermove = svg.onlostpointercapture = null;
      if (JSON.stringify(lines) !== JSON.stringify(start)) send(keepCrop);
    };
  };
  const offset = (from, to) => [to[0] - from[0], to[1] - from[1]];
  // A click, and not a press, so that a finger can scroll the page from the whole photograph.
  const place = (event) => {
    lines = shifted(lines, offset(meanOf(lines.disc), pointerIn(event.currentTarget, event)));
    draw();
    send(false);
  };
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

  const parts = ["disc", "cup"].filter((part) => lines[part]);
  const radius = data.close.box[2] / (matchMedia("(any-pointer: coarse)").matches ? 27 : 55);
  const dots = () =>
    parts.flatMap((part) =>
      Array.from({ length: HANDLES }, (_, n) => {
        const index = (n * lines[part].length) / HANDLES;
        return { part, at: lines[part][index], drag: pull(part, index) };
      }),
    );
  const square = () => ({
    at: [0, 1].map((k) => Math.max(...lines.disc.map((point) => point[k])) + radius),
    drag: resize,
  });

  // The nearest handle wins, since a fingertip covers several where the rim is thin.
  function take(event) {
    const svg = event.currentTarget;
    if (svg.onpointermove) return;
    const at = pointerIn(svg, event);
    const reach = (REACH[event.pointerType] ?? REACH.other) / svg.getScreenCTM().a;
    const [nearest] = [...dots(), square()].sort((a, b) => distance(a.at, at) - distance(b.at, at));
    if (distance(nearest.at, at) <= Math.max(reach, radius)) nearest.drag(event);
    else if (event.target.matches(".body")) move(event);
  }
  // A finger that has taken nothing scrolls the page.
  const holdStill = (event) => event.currentTarget.onpointermove && event.preventDefault();

  const [wholeLayer, closeLayer] = [el("g"), el("g")];
  function draw() {
    const outline = (part, extra) =>
      el("path", {
        class: `line ${part}${data.byModel ? " by-model" : ""}`,
        d: pathOf([lines[part]]),
        stroke: data.colours[part],
        ...extra,
      });
    const dot = ({ part, at: [cx, cy] }) =>
      el("circle", { class: `handle ${part}`, cx, cy, r: radius, fill: data.colours[part] });
    const [x, y] = square().at.map((centre) => centre - radius);
    wholeLayer.replaceChildren(outline("disc"));
    closeLayer.replaceChildren(
      el("path", { class: "body", d: pathOf([lines.disc]) }),
      ...parts.map((part) => outline(part)),
      ...dots().map(dot),
      el("rect", { class: "handle resize", x, y, width: 2 * radius, height: 2 * radius }),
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
      pane("Whole photograph", "Click or tap where the disc is.", data.whole, wholeLayer, {
        class: "whole",
        onclick: place,
      }),
      pane(
        data.title,
        "Drag a dot to reshape, the inside to move, the square to resize.",
        data.close,
        closeLayer,
        { onpointerdown: take, ontouchstart: holdStill },
      ),
    ),
  );
  draw();
}
