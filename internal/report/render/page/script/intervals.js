/* exported drawIntervals */

/**
 * Draws each row's estimate on one axis. All is placed in percent, so it follows the window's width by itself.
 * @param {Box} box
 * @param {IntervalsData} data
 */
function drawIntervals(box, data) {
  const x = intervalScale(data);
  const list = box.append("div").attr("class", "intervals").classed("with-records", data.records.length > 0);
  const draw = (/** @type {number} */ limit) => {
    list.text("");
    for (const row of data.rows.slice(0, limit)) drawEstimate(list.append("div").attr("class", "estimate"), row, data, x);
    if (!data.bars) drawIntervalAxis(list.append("div").attr("class", "estimate axis"), data, x);
    more.property("hidden", limit >= data.rows.length);
  };
  const more = addButton(box, `Show all ${data.rows.length}`, () => draw(data.rows.length)).attr("class", "more");
  draw(data.first || data.rows.length);
}

/**
 * Takes in zero and every value, but lets no wide interval squeeze the rest.
 * @param {IntervalsData} data
 */
function intervalScale({ rows, bars, band }) {
  const values = rows.map((row) => row.value ?? 0);
  if (bars) return d3.scaleLinear([0, Math.max(1, ...values)], [0, 100]);
  const reach = Math.max(0.05, ...values.map((value) => 3 * Math.abs(value)));
  const ends = rows.flatMap((row) => row.interval ?? []).map((end) => Math.max(-reach, Math.min(reach, end)));
  const [low, high] = [Math.min(-band, ...values, ...ends), Math.max(band, ...values, ...ends)];
  const margin = (high - low) / 25 || 0.01;
  return d3.scaleLinear([low - margin, high + margin], [0, 100]).clamp(true);
}

/**
 * @param {Box} svg
 * @param {string} classes
 * @param {number} from in percent
 * @param {number} to
 */
function addSpan(svg, classes, from, to) {
  return svg.append("rect").attr("class", classes).attr("x", `${from}%`).attr("width", `${to - from}%`).attr("height", "100%");
}

/**
 * @param {Box} svg
 * @param {string} classes
 * @param {number} at in percent
 */
function addRule(svg, classes, at) {
  return svg.append("line").attr("class", classes).attr("x1", `${at}%`).attr("x2", `${at}%`).attr("y2", "100%");
}

/**
 * @param {Box} line
 * @param {Estimate} row
 * @param {IntervalsData} data
 * @param {Scale} x
 */
function drawEstimate(line, row, data, x) {
  const label = line.append("div").attr("class", "label");
  addText(row.evidence ? label.append("a").attr("href", `#${row.evidence}`) : label.append("div"), row.label);
  if (row.note) addText(label.append("div").attr("class", "hint"), row.note);
  if (data.records.length) drawRecords(line.append("svg").attr("class", "records").attr("aria-hidden", true), row, data);

  const svg = line.append("svg").attr("class", `strip ${row.tone}`).attr("aria-hidden", true);
  if (data.bars) {
    addSpan(svg, "track", 0, 100);
    addSpan(svg, "share", 0, x(Math.max(row.value ?? 0, 0)));
  } else {
    addSpan(svg, "band", x(-data.band), x(data.band));
    for (const tick of x.ticks(4)) addRule(svg, "grid", x(tick));
    addRule(svg, "zero", x(0));
    if (row.value !== null) drawInterval(svg, row.value, row.interval, x);
  }
  const result = line.append("div").attr("class", "result");
  result.append("div").attr("class", row.tone).text(row.text);
  if (row.range) result.append("div").attr("class", "hint").text(row.range);
}

/**
 * An interval that runs off the axis has no cap there.
 * @param {Box} svg
 * @param {number} value
 * @param {[number, number] | null} interval
 * @param {Scale} x
 */
function drawInterval(svg, value, interval, x) {
  addSpan(svg, "reach", x(Math.min(value, 0)), x(Math.max(value, 0))).attr("y", "30%").attr("height", "40%");
  if (interval) {
    const [low, high] = interval.map(x);
    addRule(svg, "whisker", low).attr("x2", `${high}%`).attr("y1", "50%").attr("y2", "50%");
    for (const end of [low, high].filter((end) => end > 0 && end < 100)) addRule(svg, "whisker", end).attr("y1", "30%").attr("y2", "70%");
  }
  svg.append("circle").attr("class", "value").attr("cx", `${x(value)}%`).attr("cy", "50%").attr("r", 4);
}

/**
 * The search tries the likeliest records first and alone, so the scale gives them the most room.
 * @param {number} record
 * @param {number} records
 */
function recordPlace(record, records) {
  return (100 * Math.log1p(record)) / Math.log1p(records);
}

/**
 * @param {Box} svg
 * @param {Estimate} row
 * @param {IntervalsData} data
 */
function drawRecords(svg, row, { records, culprits }) {
  /** @type {(classes: string, first: number, last: number) => void} */
  const add = (classes, first, last) => {
    const span = addSpan(svg, classes, recordPlace(first, records.length), recordPlace(last + 1, records.length));
    span.append("title").text(names.spell(first === last ? records[first] : `${count(last - first + 1, "record")}, from ${records[first]}`));
  };
  addSpan(svg, "track", 0, 100);
  for (const [first, last] of row.taken) add("taken", first, last);
  for (const record of culprits) {
    if (row.taken.some(([first, last]) => first <= record && record <= last)) add("culprit", record, record);
  }
}

/**
 * @param {Box} line
 * @param {IntervalsData} data
 * @param {Scale} x
 */
function drawIntervalAxis(line, data, x) {
  line.append("div").attr("class", "label");
  /** @type {(classes: string, title: string, ticks: [number, string][]) => void} */
  const addAxis = (classes, title, ticks) => {
    const axis = line.append("div").attr("class", classes);
    const svg = axis.append("svg").attr("aria-hidden", true);
    for (const [at, text] of ticks) svg.append("text").attr("x", `${Math.min(Math.max(at, 3), 97)}%`).attr("y", 12).attr("text-anchor", "middle").text(text);
    axis.append("div").attr("class", "hint").text(title);
  };
  const records = data.records.length;
  if (records) {
    const ticks = [1, 10, 100, 1000, 10000, 100000].filter((tick) => tick <= records);
    addAxis("records", `records taken, of ${records.toLocaleString("en")}`, ticks.map((tick) => [recordPlace(tick, records), String(tick)]));
  }
  if (data.rows.some((row) => row.value !== null)) {
    addAxis("strip", data.axis, x.ticks(4).map((tick) => [x(tick), `${tick > 0 ? "+" : ""}${Number((100 * tick).toPrecision(3))}%`]));
  }
}
