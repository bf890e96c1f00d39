// One eye with its map, which a button takes away.

function render(component) {
  const root = rootToRedraw(component);
  if (!root) return;
  const { scene, map, title } = component.data;
  const draw = () => {
    const { place, buttons, pane } = linkedZoom(root, scene, 1 / 23);
    const contents = root.isClean ? photographOf(scene) : overlayOf(scene, map);
    const figure = pane(title, contents, buttons, keysOf(scene, [map]));
    const flip = () => {
      root.isClean = !root.isClean;
      draw();
      root.querySelector(".extent").focus();
    };
    const label = root.isClean ? "Show the map" : "Hide the map";
    figure.querySelector(".picture").append(el("button", { class: "extent", onclick: flip }, label));
    root.replaceChildren(el("div", { class: "one-eye" }, figure));
    place();
  };
  draw();
}
