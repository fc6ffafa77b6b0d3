/* exported names, addText */

/** Text from package render mentions a function by its number, between these marks. No name holds a control character. */
const [mentionStart, mentionEnd] = ["\x01", "\x02"];

/**
 * Cuts a name to its class and member, or to its Go package, where that saves enough to matter.
 * @param {string} name
 */
function withoutScopes(name) {
  const leastSaved = 10;
  const starts = [0];
  let depth = 0;
  for (const { 0: token, index } of name.matchAll(/::|\boperator\b|[/ <>()[\]{}]/g)) {
    if ("<([{".includes(token)) depth++;
    else if (">)]}".includes(token)) depth--;
    else if (depth) continue;
    else if (token === "::") starts.push(index + 2);
    else if (token === "/" && starts[0] === starts.at(-1)) starts[0] = index + 1;
    else break;
  }
  const start = starts.at(-2) ?? starts[0];
  return start >= leastSaved ? name.slice(start) : name;
}

/** Every function that the page mentions, by number. */
class Names {
  constructor() {
    /** @type {NamesData} */
    this.data = { full: [], short: [] };
    /** The functions that have a place to link to. @type {Set<number>} */
    this.placed = new Set();
    /** How many names come to each text without their scopes. @type {Map<string, number>} */
    this.unscoped = new Map();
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
   * Is for sentences and frames, where namespaces would crowd out the name. No two functions have the same.
   * @param {number} name
   */
  brief(name) {
    if (!this.unscoped.size) {
      for (const other of this.data.full.keys()) {
        const text = withoutScopes(this.short(other));
        this.unscoped.set(text, (this.unscoped.get(text) ?? 0) + 1);
      }
    }
    const text = withoutScopes(this.short(name));
    return this.unscoped.get(text) === 1 ? text : this.short(name);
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
   * @param {NameForm} form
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
   * @param {NameForm} form
   */
  element(name, form = "brief") {
    const placed = this.placed.has(name);
    const element = d3.create(placed ? "a" : "span").attr("class", "name").attr("data-name", name).attr("title", this.full(name));
    if (placed) element.attr("href", `#${new URLSearchParams({ function: this.short(name) })}`);
    const node = /** @type {Element} */ (element.node());
    node.append(...this[form](name).split(/(?<=::)/).flatMap((scope) => [scope, document.createElement("wbr")]).slice(0, -1));
    return node;
  }
}

const names = new Names();

/**
 * Appends text whose functions are links.
 * @param {Box} box
 * @param {string} text
 * @param {NameForm} first the form of the one that it starts with
 */
function addText(box, text, first = "brief") {
  box.node().append(...names.parts(text).map((part, i) => (typeof part === "string" ? part : names.element(part, i === 1 ? first : "brief"))));
  return box;
}
