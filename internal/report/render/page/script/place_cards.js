/* exported distinct, cardKey, drawCard, drawCallers, drawDetailRows */

/**
 * Keeps the first of the items that have one key.
 * @template T
 * @param {T[]} items
 * @param {(item: T) => unknown} key
 */
function distinct(items, key) {
  const keys = items.map((item) => JSON.stringify(key(item)));
  return items.filter((_, i) => keys.indexOf(keys[i]) === i);
}

/**
 * Several tables may list a function with the same figures.
 * @param {Entry} entry
 */
function cardKey({ table, about, row }) {
  const columns = about.bars.length ? [0, ...about.bars] : [...table.columns.keys()];
  return [about.bars.length ? "" : about.title, columns.map((column) => table.columns[column].text[row]), table.details?.[row]?.notes];
}

/** @param {number} seconds */
function duration(seconds) {
  return seconds >= 1 ? `${seconds.toFixed(2)} s` : `${(1e3 * seconds).toFixed(1)} ms`;
}

/**
 * Draws a bar for each side. Where a run's time is known, the bars are of time.
 * @param {Box} card
 * @param {{name: string, value: number | null, text: string}[]} sides
 * @param {number[] | null} seconds
 */
function drawSides(card, sides, seconds) {
  const lengths = sides.map((side, i) => (side.value ?? 0) * (seconds?.[i] ?? 1));
  const most = sides.length > 1 ? Math.max(...lengths) : 1;
  const grid = card.append("div").attr("class", "sides");
  sides.forEach((side, i) => {
    grid.append("span").attr("class", "side").attr("title", side.name).text(side.name);
    grid.append("span").append("span").attr("class", `bar side-${i}`).style("width", `${(100 * lengths[i]) / (most || 1)}%`);
    grid.append("span").attr("class", "number").text(seconds && side.value !== null ? duration(lengths[i]) : "");
    grid.append("span").attr("class", "number").text(side.text);
  });
}

/**
 * Shows one row of a table.
 * @param {Box} card
 * @param {Entry} entry
 */
function drawCard(card, { table, about, row }) {
  const qualifier = table.columns[0].text[row].replace(`${mentionStart}${about.functions[row]}${mentionEnd}`, "").replace(/^[, ]+/, "");
  card.append("h4").text(about.title);
  if (qualifier) addText(card.append("p").attr("class", "hint"), qualifier);
  const bars = about.bars.map((column) => table.columns[column]);
  if (bars.length) drawSides(card, bars.map((c) => ({ name: c.name, value: c.value?.[row] ?? null, text: c.text[row] })), about.seconds);
  const figures = card.append("p").attr("class", "figures");
  table.columns.forEach((column, i) => {
    if (i === 0 || about.bars.includes(i) || !column.text[row]) return;
    const figure = figures.append("span");
    figure.append("span").attr("class", "hint").text(`${column.name} `);
    addText(figure.append("span").attr("class", column.tone?.[row] ?? null), column.text[row]);
  });
  for (const note of table.details?.[row]?.notes ?? []) addText(card.append("p"), note);
}

/**
 * Sums a function over every path of a flame graph, and counts a sample once.
 * @param {Box} card
 * @param {FlameData} flame
 * @param {number} name
 */
function drawCallers(card, flame, name) {
  const most = 4;
  const within = new Uint8Array(flame.parent.length);
  const shares = flame.sides.map(() => 0);
  /** @type {Map<number, number>} */
  const callers = new Map();
  for (let node = 1; node < within.length; node++) {
    const parent = flame.parent[node];
    within[node] = within[parent];
    if (within[node] || flame.functions[flame.name[node]] !== name) continue;
    within[node] = 1;
    flame.sides.forEach((side, i) => {
      shares[i] += side.share[node] ?? 0;
      if (parent) callers.set(flame.name[parent], (callers.get(flame.name[parent]) ?? 0) + (side.share[node] ?? 0));
    });
  }
  card.append("h4").text("With its callees, on all paths");
  drawSides(card, flame.sides.map((side, i) => ({ name: side.name, value: shares[i], text: percent(shares[i]) })), flame.seconds);
  const ranked = Array.from(callers).sort((a, b) => b[1] - a[1]).map(([label]) => flame.names[label]);
  const rest = ranked.length > most ? ` and ${ranked.length - most} more` : "";
  if (ranked.length) addText(card.append("p"), `Reached from ${ranked.slice(0, most).join(", ")}${rest}.`);
}

/**
 * Shows the rows that entries open to, such as hot lines.
 * @param {Box} box
 * @param {Entry[]} entries
 */
function drawDetailRows(box, entries) {
  const rowsOf = (/** @type {Entry} */ { table, row }) => table.details?.[row]?.rows;
  const order = (/** @type {Entry} */ entry) => Object.keys(topics).indexOf(entry.about.topic);
  for (const entry of distinct(entries.filter(rowsOf).sort((a, b) => order(a) - order(b)), rowsOf)) {
    const [rows, columns] = [rowsOf(entry) ?? [], entry.table.detailColumns ?? []];
    box.append("h3").text(entry.about.detailTitle);
    drawDetail(box, { rows }, columns, entry.about.detailTitle);
    if (entry.about.unquoted && !rows.some((row) => row.at(-1))) box.append("p").attr("class", "hint").text(entry.about.unquoted);
  }
}
