// A teaching list. Each case has two steps: its photograph, and then its answer.

const STEPS = { " ": 1, Enter: 1, ArrowRight: 1, PageDown: 1, ArrowLeft: -1, PageUp: -1, Backspace: -1 };

function render(component) {
  const root = rootToRedraw(component);
  if (!root) return;
  const { name, slides } = component.data;
  if (root.list !== name) Object.assign(root, { list: name, step: 0 });

  function show(change) {
    root.step = Math.min(Math.max(root.step + change, 0), 2 * slides.length - 1);
    const [number, isAnswer] = [root.step >> 1, root.step % 2 === 1];
    const slide = slides[number];
    const pictures = isAnswer ? [slide.disc, slide.overlay] : [slide.disc, slide.whole];
    const button = (text, key, onclick, isOff) =>
      el("button", { onclick, disabled: isOff || null, onpointerdown: (event) => event.preventDefault() }, text, el("kbd", { "aria-hidden": true }, key));
    root.dataset.step = isAnswer ? "answer" : "photograph";
    root.replaceChildren(
      el(
        "div",
        { class: "controls" },
        el("b", {}, `Case ${number + 1} of ${slides.length}`),
        button("Back", "←", () => show(-1), root.step === 0),
        button(isAnswer ? "Next case" : "Show the answer", "Space", () => show(1), root.step === 2 * slides.length - 1),
        button("Full screen", "F", fill),
      ),
      el("div", { class: "slide", onclick: () => show(1) }, pictures.map((src) => el("img", { src, alt: "" }))),
      el(
        "div",
        { class: "words", "aria-live": "polite" },
        isAnswer && slide.answer.map((sentence) => el("p", {}, sentence)),
        isAnswer && el("div", { class: "note" }, slide.note),
      ),
    );
    return true;
  }
  const fill = () => (document.fullscreenElement ? document.exitFullscreen() : root.requestFullscreen());
  onKeys(root, (key) => (key === "f" ? fill() : key in STEPS && show(STEPS[key])));
  show(0);
}
