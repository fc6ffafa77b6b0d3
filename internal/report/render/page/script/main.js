/**
 * Reads the data that package render embedded in a table or a figure.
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
 * @param {HTMLElement} element
 */
async function draw(element) {
  /** @type {Record<string, (box: Box, data: any) => void>} */
  const drawers = { table: drawTable, flame: drawFlame, scatter: drawScatter, runs: drawRuns };
  const box = d3.select(element);
  try {
    const data = await readData(element);
    drawers[element.dataset.draw ?? ""](element.tagName === "FIGURE" ? box.insert("div", "figcaption") : box, data);
  } catch (error) {
    box.append("p").attr("class", "failure").text(`This part could not be drawn: ${error}`);
  }
}

function addThemeChoice() {
  const choice = d3.select("header").append("select").attr("aria-label", "Colour scheme");
  for (const [value, label] of Object.entries({ "": "System colours", light: "Light", dark: "Dark" })) {
    choice.append("option").attr("value", value).text(label);
  }
  choice.on("change", () => (document.documentElement.style.colorScheme = choice.property("value")));
}

document.addEventListener("DOMContentLoaded", async () => {
  addThemeChoice();
  await Promise.all(Array.from(/** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll("[data-draw]")), draw));
  document.body.classList.add("ready");
  // The figures have pushed a linked heading down since the browser went to it.
  document.querySelector(":target")?.scrollIntoView();
});
