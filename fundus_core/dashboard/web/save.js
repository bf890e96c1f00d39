// Buttons that save a chart. The data has its `name`, and either its `svg` or a Plotly `figure`.

const PRINT_SCALE = 4;

async function svgOf({ svg, figure }) {
  if (svg) return svg;
  const chart = JSON.parse(figure);
  const { width, height } = chart.layout;
  while (!window.Plotly) await new Promise(requestAnimationFrame); // it comes with the chart above
  return window.Plotly.toImage(chart, { format: "svg", width, height, imageDataOnly: true });
}

async function pngOf(svg) {
  const picture = new Image();
  picture.src = URL.createObjectURL(svg);
  await picture.decode();
  URL.revokeObjectURL(picture.src);
  const [width, height] = [picture.width * PRINT_SCALE, picture.height * PRINT_SCALE];
  const canvas = el("canvas", { width, height });
  canvas.getContext("2d").drawImage(picture, 0, 0, width, height);
  return new Promise((resolve) => canvas.toBlob(resolve));
}

async function save(data, format) {
  const svg = new Blob([await svgOf(data)], { type: "image/svg+xml" });
  const href = URL.createObjectURL(format === "PNG" ? await pngOf(svg) : svg);
  el("a", { href, download: `${data.name}.${format.toLowerCase()}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

function render(component) {
  const buttons = ["SVG", "PNG"].map((format) =>
    el("button", { onclick: () => save(component.data, format) }, `Chart as ${format}`),
  );
  rootToRedraw(component)?.replaceChildren(el("div", { class: "save" }, buttons));
}
