// Many maps of one eye. A tile without a map is the clean photograph.

function render(component) {
  const root = rootToRedraw(component);
  if (!root) return;
  const { scene, groups, chosen, scoring, columns } = component.data;
  const { place, buttons, pane } = linkedZoom(root, scene, 1 / 17);
  const draw = ({ title, map, note, state }) => {
    const contents = map ? overlayOf(scene, map) : photographOf(scene);
    const figure = pane(title, contents, el("div", { class: "note" }, note));
    if (state) figure.dataset.state = state;
    figure.classList.toggle("chosen", title === chosen);
    return figure;
  };
  const maps = groups.flatMap(({ tiles }) => tiles.map(({ map }) => map ?? {}));
  root.replaceChildren(
    el(
      "div",
      { class: "grid", style: `--columns: ${columns}` },
      groups.flatMap(({ heading, tiles }) => [heading && el("p", {}, heading), ...tiles.map(draw)]),
      el(
        "footer",
        {},
        maps.some((map) => map.topLabel) && scaleOf(scene, "each map's own top"),
        keysOf(scene, maps),
        el("div", { class: "note" }, scoring),
      ),
    ),
  );
  root.querySelector("figure").append(buttons);
  place();
}
