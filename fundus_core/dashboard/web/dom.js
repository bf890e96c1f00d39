// Helpers that precede each component's script. Text is only ever added as text.

const SVG_TAGS = new Set(
  "svg g image path circle rect text title filter feColorMatrix".split(" "),
);

function el(tag, attributes = {}, ...children) {
  const node = SVG_TAGS.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value, { passive: false });
    else if (value !== null && value !== undefined) node.setAttribute(name, value);
  }
  node.append(...children.flat().filter(Boolean));
  return node;
}

// A picture, with a word over it if it is simulated. The word stays in view at any zoom.
const stamped = (svg, isSimulated) =>
  el("div", { class: "picture" }, svg, isSimulated && el("span", { class: "stamp" }, "Simulated"));

const pathOf = (lines) => lines.map((line) => `M${line.join("L")}Z`).join("");

// Where the pointer is, in the picture's own coordinates.
function pointerIn(svg, event) {
  const point = new DOMPoint(event.clientX, event.clientY);
  const { x, y } = point.matrixTransform(svg.getScreenCTM().inverse());
  return [x, y];
}

// The component's root, or null if it shows this very data already.
function rootToRedraw({ parentElement, data }) {
  const root = parentElement.querySelector(".root");
  const drawn = JSON.stringify(data);
  if (root.drawn === drawn) return null;
  root.drawn = drawn;
  return root;
}

// Streamlit can deliver older data after newer, and then at once calls what this returns. So each
// component's `render` waits one turn, and outdated data is never drawn.
export default function (component) {
  const turn = setTimeout(render, 0, component);
  return () => clearTimeout(turn);
}

// Gives the page's key presses to `handle`, except those that are typed into a field or work a button.
// `handle` returns true for a key that it used.
function onKeys(root, handle) {
  removeEventListener("keydown", root.keys);
  root.keys = (event) => {
    if (!root.isConnected) return removeEventListener("keydown", root.keys);
    const target = event.composedPath()[0];
    const isTyped = target.matches("textarea, select, input:not([type=checkbox]), [role=slider]");
    const works = target.matches("button, a, summary, input") && ["Enter", " "].includes(event.key);
    if (isTyped || works || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
    if (handle(event.key.length === 1 ? event.key.toLowerCase() : event.key)) event.preventDefault();
  };
  addEventListener("keydown", root.keys);
}
