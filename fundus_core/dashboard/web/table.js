// A table whose headings stay in view as it scrolls: a heatmap, or a list of eyes.
// A cell or a row that has a `key` can be clicked, and the one whose key is `marked` is marked.

function drawCell(tag, cell, send) {
  const content = [cell.text, cell.small && el("small", {}, cell.small)];
  const node = el(
    tag,
    { title: cell.hint || null, "aria-sort": cell.sorted, "data-key": cell.key, class: cell.kind },
    cell.key ? el("button", {}, content) : content,
  );
  if (cell.key) node.onclick = () => send(cell.key);
  if (cell.fill) node.style.background = cell.fill;
  if (cell.bar) node.style.setProperty("--bar", `${100 * cell.bar}%`);
  return node;
}

function drawRow({ key, cells: [heading, ...cells] }, send) {
  const first = key ? el("th", {}, el("button", {}, heading.text)) : drawCell("th", heading, send);
  const row = el("tr", { "data-key": key }, first, cells.map((cell) => drawCell("td", cell, send)));
  if (key) row.onclick = () => send(key);
  return row;
}

// Only the rows that changed are drawn again: a long list fills in while it is being read.
function update(section, rows, draw) {
  const old = [...section.children];
  rows.forEach((row, number) => {
    const drawn = JSON.stringify(row);
    if (old[number]?.drawn === drawn) return;
    const node = Object.assign(draw(row), { drawn });
    old[number] ? old[number].replaceWith(node) : section.append(node);
  });
  old.slice(rows.length).forEach((node) => node.remove());
}

// Scrolls the table alone, where scrollIntoView would move the page too.
function reveal(node, box) {
  const [inner, outer] = [node.getBoundingClientRect(), box.getBoundingClientRect()];
  const corner = box.querySelector("th").getBoundingClientRect();
  if (inner.top < corner.bottom || inner.bottom > outer.bottom) box.scrollTop += inner.top - corner.bottom;
  if (node.tagName === "TD" && inner.right > outer.right) box.scrollLeft += inner.left - corner.right;
}

function render(component) {
  const root = rootToRedraw(component);
  if (!root) return;
  const { kind, columns, rows, marked } = component.data;
  root.send = (action) => component.setTriggerValue("action", action);
  if (!root.firstChild) {
    const table = el("table", {}, el("thead"), el("tbody"));
    const scroller = el("div", { class: `scroller ${kind}`, tabindex: 0 }, table);
    const hint = el("small", { class: "hint" }, "Scroll sideways for more columns.");
    root.append(scroller, hint);
    const resized = new ResizeObserver(() => hint.classList.toggle("due", table.offsetWidth > scroller.offsetWidth));
    [table, scroller].forEach((node) => resized.observe(node));
  }
  root.style.setProperty("--columns", columns.length);
  const [sort, open] = ["sort", "open"].map((verb) => (key) => root.send({ [verb]: key }));
  const openAndShow = (key) => {
    open(key);
    // A table that fills the window would hide the eye that it opens.
    const below = document.querySelector(".st-key-below-table");
    if (kind.includes("tall") && below?.getBoundingClientRect().top > innerHeight / 2)
      below.scrollIntoView({ behavior: "smooth" });
  };
  const drawHeadings = (cells) => el("tr", {}, cells.map((cell) => drawCell("th", cell, sort)));
  update(root.querySelector("thead"), [columns], drawHeadings);
  update(root.querySelector("tbody"), rows, (row) => drawRow(row, openAndShow));

  root.querySelector("[aria-current]")?.removeAttribute("aria-current");
  const node = [...root.querySelectorAll("tbody [data-key]")].find((x) => x.dataset.key === marked);
  node?.setAttribute("aria-current", "true");
  const order = JSON.stringify(columns.filter((column) => column.sorted));
  if (root.order && order !== root.order) root.firstChild.scrollTop = 0;
  else if (node && marked !== root.marked) requestAnimationFrame(() => reveal(node, root.firstChild));
  Object.assign(root, { marked, order });
}
