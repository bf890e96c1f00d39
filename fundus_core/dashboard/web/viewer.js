// The clean photograph beside the overlay.

function render(component) {
  const root = rootToRedraw(component);
  if (!root) return;
  const { scene, map, state, overlayTitle } = component.data;
  const { place, buttons, pane } = linkedZoom(root, scene, 1 / 23);
  root.replaceChildren(
    el(
      "div",
      { class: "panes", "data-state": state },
      pane(scene.title, photographOf(scene), buttons, el("div", { class: "note" }, scene.provenance)),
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
