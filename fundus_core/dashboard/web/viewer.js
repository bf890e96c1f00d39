// The clean photograph beside the overlay.

function render(component) {
  const root = rootToRedraw(component);
  if (!root) return;
  const { scene, map, whole, toggle: other, state, overlayTitle } = component.data;
  const { place, buttons, pane } = linkedZoom(root, scene, 1 / 23);
  const toggle = el(
    "button",
    { class: "extent", onclick: () => component.setTriggerValue("action", other) },
    other,
  );
  const note = el("div", { class: "note" }, scene.provenance);
  const photograph = pane(scene.title, photographOf(scene), !whole && buttons, note);
  if (whole) photograph.querySelector("svg").replaceWith(el("img", { src: whole, alt: scene.title }));
  photograph.querySelector(".picture").append(toggle);
  root.replaceChildren(
    el(
      "div",
      { class: "panes", "data-state": state },
      photograph,
      pane(
        overlayTitle,
        overlayOf(scene, map),
        map.topLabel && scaleOf(scene, map.topLabel),
        keysOf(scene, [map]),
      ),
    ),
  );
  place();
}
