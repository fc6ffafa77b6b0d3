/**
 * Reads the data that package render embedded in an element.
 * @param {Element} element
 */
async function readData(element) {
  const script = /** @type {HTMLScriptElement} */ (element.querySelector("script"));
  script.remove();
  if (script.type === "application/json") return JSON.parse(script.text);
  const packed = atob(script.text);
  const bytes = new Uint8Array(packed.length);
  for (let i = 0; i < packed.length; i++) bytes[i] = packed.charCodeAt(i);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

/**
 * A part that fails says so, and leaves the others standing.
 * @param {Element} element
 * @param {unknown} error
 */
function showFailure(element, error) {
  d3.select(element).append("p").attr("class", "failure").text(`This part could not be drawn: ${error}`);
}

/** @returns {Promise<Part[]>} */
async function readParts() {
  const elements = Array.from(/** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll("[data-draw]")));
  const all = await Promise.all(elements.map((element) => readData(element).catch((error) => showFailure(element, error))));
  return elements.map((element, i) => ({ element, kind: element.dataset.draw ?? "", data: all[i] })).filter((part) => part.data);
}

/** @param {Part} part */
function draw({ element, kind, data }) {
  /** @type {Record<string, (box: Box, data: any, id: string) => void>} */
  const drawers = { table: drawTable, flame: drawFlame, scatter: drawScatter, runs: drawRuns, intervals: drawIntervals };
  const box = d3.select(element);
  try {
    drawers[kind](element.tagName === "FIGURE" ? box.insert("div", "figcaption") : box, data, element.id);
  } catch (error) {
    showFailure(element, error);
  }
}

/**
 * A line breaks between a command's words, and not at the hyphens of its flags.
 * @param {Element} code
 */
function dressCommand(code) {
  const words = (code.textContent ?? "").split(/(\s+)/);
  code.replaceChildren(...words.map((word, i) => (i % 2 ? word : /** @type {Element} */ (d3.create("span").text(word).node()))));
  const button = addButton(d3.select(code.parentElement), "Copy", async () => {
    getSelection()?.selectAllChildren(code);
    // A page from plain http has no clipboard, and the reader then copies the selection.
    const copied = await navigator.clipboard?.writeText(code.textContent ?? "").then(() => true, () => false);
    button.text(copied ? "Copied" : "Selected");
  }).attr("aria-live", "polite");
}

document.addEventListener("DOMContentLoaded", async () => {
  const bar = d3.select("header");
  addThemeSwitch(bar);
  const parts = await readParts();
  names.data = parts.find((part) => part.kind === "names")?.data ?? names.data;
  places.start(parts, bar);
  for (const mention of document.querySelectorAll("span[data-name]")) {
    mention.replaceWith(names.element(Number(mention.getAttribute("data-name"))));
  }
  document.querySelectorAll(".command pre").forEach(dressCommand);

  // What is folded has no width yet, and may never be looked at.
  const waiting = new Set(parts.filter((part) => !part.element.hidden));
  document.addEventListener(unfolded, () => {
    for (const part of waiting) {
      if (!part.element.closest("details:not([open])") && waiting.delete(part)) draw(part);
    }
  });
  startContents();
  document.body.classList.add("ready");
});
