/* exported percent, describeShares, count, addButton, addSearch, addKey, matcher, onWidth, onKeys */

/**
 * Keeps two digits of a share too small for two decimals.
 * @param {number} share
 */
function percent(share) {
  const value = 100 * share;
  return `${value !== 0 && Math.abs(value) < 0.01 ? value.toPrecision(2) : value.toFixed(2)}%`;
}

/**
 * @param {string[]} sides
 * @param {(number | null)[]} shares null where a truncated listing lacks the row
 */
function describeShares(sides, shares) {
  const text = shares.map((share, i) => `${sides[i]} ${share === null ? "not listed" : percent(share)}`).join(", ");
  const [base, test = null] = shares;
  if (base === null || test === null) return text;
  return `${text}, change ${test > base ? "+" : ""}${percent(test - base)}`;
}

/**
 * @param {number} n
 * @param {string} noun
 */
function count(n, noun) {
  return `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
}

/**
 * @param {Box} parent
 * @param {string} label
 * @param {() => void} act
 */
function addButton(parent, label, act) {
  return parent.append("button").attr("type", "button").text(label).on("click", act);
}

/**
 * @param {Box} parent
 * @param {string} label
 * @param {(query: string) => void} act
 */
function addSearch(parent, label, act) {
  const input = parent.append("input").attr("type", "search").attr("placeholder", label).attr("aria-label", label);
  return input.on("input", () => act(input.property("value")));
}

/**
 * Adds an entry to a legend.
 * @param {Box} legend
 * @param {string} classes of the swatch
 * @param {string} mark within the swatch
 * @param {string} meaning
 */
function addKey(legend, classes, mark, meaning) {
  const key = legend.append("span");
  key.append("span").attr("class", `swatch ${classes}`).text(mark);
  key.append("span").text(meaning);
}

/**
 * A query is plain text in any case, since C++ names are full of a pattern's
 * special characters. Between slashes it is a regular expression.
 * @param {string} query
 * @returns {(text: string) => boolean}
 */
function matcher(query) {
  const source = /^\/(.+)\/$/.exec(query)?.[1];
  try {
    const pattern = source && new RegExp(source, "i");
    if (pattern) return (text) => pattern.test(text);
  } catch {
    // A half-typed pattern is searched for as text.
  }
  const wanted = query.toLowerCase();
  return (text) => text.toLowerCase().includes(wanted);
}

/**
 * Draws now, and again whenever the box's width changes.
 * @param {Box<HTMLElement | any>} box
 * @param {(width: number) => void} draw
 */
function onWidth(box, draw) {
  const node = box.node();
  let width = node.clientWidth;
  draw(width);
  new ResizeObserver(() =>
    requestAnimationFrame(() => {
      if (node.clientWidth !== width) draw((width = node.clientWidth));
    }),
  ).observe(node);
}

/**
 * Makes a figure one stop for Tab, within which keys act.
 * @param {Box} box
 * @param {string} label
 * @param {Record<string, () => void>} actions
 */
function onKeys(box, label, actions) {
  box.attr("tabindex", 0).attr("role", "application").attr("aria-label", label);
  box.on("keydown", (/** @type {KeyboardEvent} */ event) => {
    if (!Object.hasOwn(actions, event.key) || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    actions[event.key]();
  });
}
