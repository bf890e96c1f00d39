function render(component) {
  const root = rootToRedraw(component);
  if (!root) return;
  const tiles = component.data.tiles.map((tile) =>
    el(
      "button",
      {
        class: "tile",
        title: tile.hint,
        "aria-pressed": tile.chosen,
        onclick: () => component.setTriggerValue("action", tile.id),
      },
      tile.picture ? el("img", { src: tile.picture, alt: "" }) : el("span", { class: "none" }, "!"),
      el("span", {}, tile.caption),
      tile.note && el("small", {}, tile.note),
    ),
  );
  root.replaceChildren(el("div", { class: `gallery ${component.data.kind}` }, tiles));
}
