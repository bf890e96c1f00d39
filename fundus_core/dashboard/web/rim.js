// One picture of the What if panel. With `rays`, the cup's edge can be dragged along them.

// How far from a handle it can be taken, in screen pixels, and how far round its pull reaches.
const REACH = { touch: 26, other: 18 };
const PULL_DEGREES = 50;

function render(component) {
  const root = rootToRedraw(component);
  if (!root) return;
  const { title, size, picture, isSimulated, rays, origin, handles, colour, eye } = component.data;
  const whole = { x: -0.5, y: -0.5, width: size, height: size };
  const layer = el("g");
  const svg = el(
    "svg",
    { viewBox: Object.values(whole).join(" "), role: "img", "aria-label": title },
    el("image", { ...whole, href: picture }),
    layer,
  );
  root.replaceChildren(el("figure", {}, el("figcaption", {}, title), stamped(svg, isSimulated)));
  if (!rays) return;

  const count = rays.now.length;
  const step = (ray) => [Math.cos, Math.sin].map((part) => part((2 * Math.PI * ray) / count));
  const pointAt = (ray, length) => step(ray).map((part, k) => origin[k] + length * part);

  // The share that puts the cup's edge at that length along a ray, and the other way round.
  const room = (ray, outwards) =>
    Math.max(outwards ? rays.disc[ray] - rays.unedited[ray] : rays.unedited[ray], 1e-6);
  const shareAt = (ray, length) =>
    (length - rays.unedited[ray]) / room(ray, length > rays.unedited[ray]);
  const lengthAt = (ray, share) =>
    rays.unedited[ray] + Math.min(Math.max(share, -1), 1) * room(ray, share > 0);

  function pulled(handle, share) {
    return rays.now.map((length, ray) => {
      const apart = Math.min(Math.abs(ray - handle.ray), count - Math.abs(ray - handle.ray));
      const far = handle.place === "all" ? 0 : Math.min((360 * apart) / count / PULL_DEGREES, 1);
      return lengthAt(ray, shareAt(ray, length) + (share * (1 + Math.cos(Math.PI * far))) / 2);
    });
  }

  function draw(lengths) {
    const dot = ({ place, title, ray }) => {
      const [cx, cy] = pointAt(ray, lengths[ray]);
      const look = { class: "handle", cx, cy, r: size / 42, fill: colour, "data-place": place };
      return el("circle", look, el("title", {}, title));
    };
    const line = lengths.map((length, ray) => pointAt(ray, length));
    layer.replaceChildren(
      el("path", { class: "line by-model", d: pathOf([line]), stroke: colour }),
      ...handles.map(dot),
    );
  }

  svg.addEventListener("pointerdown", (event) => {
    const from = pointerIn(svg, event);
    const away = ({ ray }) => Math.hypot(...pointAt(ray, rays.now[ray]).map((x, k) => x - from[k]));
    const [handle] = handles.toSorted((a, b) => away(a) - away(b));
    const scale = svg.getScreenCTM().a;
    const reach = (REACH[event.pointerType] ?? REACH.other) / scale;
    if (svg.onpointermove || away(handle) > reach) return;
    event.preventDefault();
    svg.setPointerCapture(event.pointerId);
    const { ray, place } = handle;
    let share = 0;
    svg.onpointermove = (moved) => {
      // Measured on the screen, since the page may shift under the pointer.
      const [x, y] = step(ray);
      const along = (x * (moved.clientX - event.clientX) + y * (moved.clientY - event.clientY)) / scale;
      const length = Math.min(Math.max(rays.now[ray] + along, 0), rays.disc[ray]);
      share = shareAt(ray, length) - shareAt(ray, rays.now[ray]);
      draw(pulled(handle, share));
    };
    svg.onlostpointercapture = () => {
      svg.onpointermove = svg.onlostpointercapture = null;
      root.drawn = null; // a drag that changes nothing must still put the outline back
      if (share) component.setTriggerValue("action", { place, share: handle.share + share, eye });
    };
  });
  // A finger that has taken nothing scrolls the page.
  const holdStill = (event) => svg.onpointermove && event.preventDefault();
  svg.addEventListener("touchstart", holdStill, { passive: false });
  draw(rays.now);
}
