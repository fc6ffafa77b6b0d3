/* exported percent, describeShares, count, addButton, addSearch, addKey, matcher, noMatch, onWidth, onKeys, onLink, focusOn */

/**
 * Has the two decimals that the tables have.
 * @param {number} share
 */
function percent(share) {
  return `${(100 * share).toFixed(2)}%`;
}

/**
 * @param {string[]} sides
 * @param {(number | null)[]} shares null where a truncated listing lacks the row
 */
function describeShares(sides, shares) {
  const named = (/** @type {number} */ i) => (sides.length > 1 ? `${sides[i]} ` : "");
  return shares.map((share, i) => named(i) + (share === null ? "not listed" : percent(share))).join(", ");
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
  const input = parent.append("input").attr("type", "search").attr("placeholder", `${label}: text or /pattern/`).attr("aria-label", label);
  return input.attr("spellcheck", false).on("input", () => act(input.property("value").trim()));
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
 * Returns the regular expression between a query's slashes, if there is a whole one.
 * @param {string} query
 */
function pattern(query) {
  const source = /^\/(.+)\/$/.exec(query)?.[1];
  try {
    return source ? new RegExp(source, "i") : undefined;
  } catch {
    return undefined;
  }
}

/**
 * Any other query is plain text in any case, since C++ names are full of a pattern's special characters.
 * @param {string} query
 * @returns {(text: string) => boolean}
 */
function matcher(query) {
  const [expression, wanted] = [pattern(query), query.toLowerCase()];
  return expression ? (text) => expression.test(text) : (text) => text.toLowerCase().includes(wanted);
}

/**
 * Says how a query that found nothing was read.
 * @param {string} query
 */
function noMatch(query) {
  if (pattern(query)) return "Nothing matches this pattern.";
  return query.startsWith("/") ? "This is no valid /pattern/, and nothing has this text." : "Nothing has this text. Write a pattern as /a.*b/.";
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
      // A fold that closes takes the width away.
      if (node.clientWidth && node.clientWidth !== width) draw((width = node.clientWidth));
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

/**
 * Takes the keyboard to an element, and leaves the page where it is.
 * @param {unknown} element
 */
function focusOn(element) {
  if (element instanceof HTMLElement) element.focus({ preventScroll: true });
}

/**
 * Follows links within the page, but leaves to the browser those that open in another tab.
 * @param {string} selector
 * @param {(link: Element) => void} follow
 */
function onLink(selector, follow) {
  document.addEventListener("click", (event) => {
    const link = /** @type {Element} */ (event.target).closest(selector);
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    follow(link);
  });
}
