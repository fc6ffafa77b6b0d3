/* exported names, addText */

/** Text from package render mentions a function by its number, between these marks. No name holds a control character. */
const [mentionStart, mentionEnd] = ["\x01", "\x02"];

/** Every function that the page mentions, by number. */
class Names {
  constructor() {
    /** @type {NamesData} */
    this.data = { full: [], short: [] };
    /** The functions that have a place to link to. @type {Set<number>} */
    this.placed = new Set();
  }

  /** @param {number} name */
  full(name) {
    return this.data.full[name];
  }

  /** @param {number} name */
  short(name) {
    return this.data.short[name] || this.full(name);
  }

  /**
   * Returns the number of a short or a full name, or -1.
   * @param {string} text
   */
  find(text) {
    const name = this.data.full.indexOf(text);
    return name >= 0 || !text ? name : this.data.short.indexOf(text);
  }

  /**
   * Splits text into its plain parts and the functions between them.
   * @param {string} text
   * @returns {(string | number)[]}
   */
  parts(text) {
    const [first, ...rest] = text.split(mentionStart);
    return [first, ...rest.flatMap((part) => [parseInt(part), part.slice(part.indexOf(mentionEnd) + 1)])];
  }

  /**
   * @param {string} text
   * @param {"short" | "full"} form
   */
  spell(text, form = "short") {
    if (!text.includes(mentionStart)) return text;
    return this.parts(text).reduce((/** @type {string} */ out, part) => out + (typeof part === "string" ? part : this[form](part)), "");
  }

  /**
   * Makes a matcher look at both forms of the names in a text.
   * @param {(text: string) => boolean} matches
   * @returns {(text: string) => boolean}
   */
  either(matches) {
    return (text) => matches(this.spell(text)) || (text.includes(mentionStart) && matches(this.spell(text, "full")));
  }

  /**
   * Returns a short name that shows the full one on hover, and leads to the function's place.
   * @param {number} name
   */
  element(name) {
    const placed = this.placed.has(name);
    const element = d3.create(placed ? "a" : "span").attr("class", "name").attr("data-name", name).attr("title", this.full(name));
    if (placed) element.attr("href", `#${new URLSearchParams({ function: this.short(name) })}`);
    return /** @type {Element} */ (element.text(this.short(name)).node());
  }
}

const names = new Names();

/**
 * Appends text whose functions are links.
 * @param {Box} box
 * @param {string} text
 */
function addText(box, text) {
  box.node().append(...names.parts(text).map((part) => (typeof part === "string" ? part : names.element(part))));
  return box;
}
