/* exported startContents, goTo */

/** Sent to the document when a fold has opened, so that what it holds can be drawn. */
const unfolded = "unfolded";

function allFolds() {
  return Array.from(/** @type {NodeListOf<HTMLDetailsElement>} */ (document.querySelectorAll("details.fold")));
}

/** Lists the folds that are not as the report was written. */
function toggledFolds() {
  return allFolds().filter((fold) => fold.open !== fold.hasAttribute("data-open")).map((fold) => fold.id).join(".");
}

/**
 * Opens the folds around a part, and scrolls to it.
 * @param {string} id
 */
function showPart(id) {
  const part = document.getElementById(id);
  for (const fold of allFolds()) fold.open ||= fold.contains(part);
  document.dispatchEvent(new Event(unfolded));
  part?.scrollIntoView();
  return part;
}

/**
 * Shows a part as a step that Back undoes, and takes the keyboard there.
 * @param {string} id
 */
function goTo(id) {
  // The browser remembers where the page was scrolled to when the step is taken.
  address.set({}, { part: id, step: true });
  const part = showPart(id);
  const stop = part?.matches(".fold") ? part.querySelector("summary") : part;
  if (stop && stop.tabIndex < 0) stop.tabIndex = -1;
  focusOn(stop);
  address.set({ folds: toggledFolds() });
}

function markPartInView() {
  const links = Array.from(/** @type {NodeListOf<HTMLAnchorElement>} */ (document.querySelectorAll("nav a")));
  const top = (/** @type {HTMLAnchorElement} */ link) => document.getElementById(link.hash.slice(1))?.getBoundingClientRect().top ?? 0;
  const atEnd = scrollY > 0 && scrollY + innerHeight >= document.documentElement.scrollHeight - 1;
  const chosen = atEnd ? links.find((link) => link.hash === `#${address.part}` && top(link) > 0) : undefined;
  const current = chosen ?? links.findLast((link) => top(link) < Math.min(scrollY, innerHeight / 4)) ?? links[0];
  const bar = current.parentElement;
  if (bar && !current.ariaCurrent) bar.scrollLeft = current.offsetLeft - bar.offsetLeft - (bar.clientWidth - current.offsetWidth) / 2;
  for (const link of links) link.ariaCurrent = link === current ? "location" : null;
}

function startContents() {
  let shown = "";
  address.follow(() => {
    const toggled = address.get("folds").split(".");
    for (const fold of allFolds()) fold.open = fold.hasAttribute("data-open") !== toggled.includes(fold.id);
    document.dispatchEvent(new Event(unfolded));
    if (address.part !== shown) showPart((shown = address.part));
  });
  for (const fold of allFolds()) {
    fold.querySelector("summary")?.addEventListener("click", (event) => {
      event.preventDefault();
      fold.open = !fold.open;
      document.dispatchEvent(new Event(unfolded));
      address.set({ folds: toggledFolds() }, { part: (shown = fold.open ? fold.id : "") });
    });
    // The browser's own search opens folds too.
    fold.addEventListener("toggle", () => document.dispatchEvent(new Event(unfolded)));
  }
  onLink("a[href^='#']:not(.name)", (link) => goTo((shown = link.getAttribute("href")?.slice(1) ?? "")));
  addEventListener("scroll", markPartInView, { passive: true });
  markPartInView();
}
