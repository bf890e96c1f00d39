// Lists the page's texts that miss WCAG AA against what lies behind them. Charts and pictures are left out.
() => {
  const pen = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const parent = (node) => node.parentElement ?? node.getRootNode().host;
  const lineage = (node) => (node ? [...lineage(parent(node)), node] : []);
  const luminanceAfter = (colour, opacity) => {
    Object.assign(pen, { fillStyle: colour, globalAlpha: opacity }).fillRect(0, 0, 1, 1);
    const [r, g, b] = [...pen.getImageData(0, 0, 1, 1).data].map((level) =>
      level <= 10 ? level / 255 / 12.92 : ((level / 255 + 0.055) / 1.055) ** 2.4,
    );
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const within = (root) =>
    [...root.querySelectorAll("*")].flatMap((node) => (node.shadowRoot ? within(node.shadowRoot) : node));

  return within(document.body).flatMap((node) => {
    const own = [...node.childNodes].filter((child) => child.nodeType == Node.TEXT_NODE);
    const text = own.map((child) => child.data).join("").trim() || (!node.value && node.placeholder);
    const isShown = node.checkVisibility({ opacityProperty: true, visibilityProperty: true });
    const exempt = "svg, :disabled, [aria-disabled=true], [data-testid=stIconMaterial], [data-stale=true]";
    if (!text || !isShown || lineage(node).some((each) => each.matches(exempt))) return [];
    let [opacity, behind] = [1, luminanceAfter("white", 1)];
    for (const each of lineage(node)) {
      opacity *= getComputedStyle(each).opacity;
      // A slider's value belongs to the thumb, but stands above it.
      const isBehind = each.getBoundingClientRect().width >= node.getBoundingClientRect().width - 1;
      if (isBehind) behind = luminanceAfter(getComputedStyle(each).backgroundColor, opacity);
    }
    const style = getComputedStyle(node, node.placeholder ? "::placeholder" : null);
    const ink = luminanceAfter(style.color, opacity);
    const ratio = Math.max(ink / behind, behind / ink);
    return ratio < 4.5 ? [`${text.slice(0, 40)}: ${ratio.toFixed(1)}`] : [];
  });
}
