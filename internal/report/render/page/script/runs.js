/* exported drawRuns */

const panelsPerStep = 24;

/**
 * @param {Box} box
 * @param {RunsData} data
 */
function drawRuns(box, { panels, first }) {
  let kept = panels;
  let limit = first;
  const tools = box.append("div").attr("class", "tools").property("hidden", panels.length <= first);
  const grid = box.append("div").attr("class", "panels");
  const draw = () => {
    const shown = kept.slice(0, limit);
    grid.text("");
    // A cell has its width only once all its neighbours are there.
    const cells = shown.map(() => grid.append("div").attr("class", "panel"));
    const width = cells[0]?.node()?.clientWidth ?? 0;
    shown.forEach((panel, i) => drawPanel(cells[i], panel, width));
    status.text(`${shown.length} of ${count(panels.length, "plot")}`);
    more.property("hidden", shown.length === kept.length);
  };
  addSearch(tools, "Filter plots", (query) => {
    const matches = matcher(query);
    kept = panels.filter((panel) => matches(panel.title));
    draw();
  });
  const status = tools.append("span").attr("class", "hint").attr("role", "status");
  const more = addButton(box, "Show more plots", () => {
    limit += panelsPerStep;
    draw();
  }).attr("class", "more");
  onWidth(grid, draw);
}

/**
 * @param {Box} box
 * @param {Panel} panel
 * @param {number} width
 */
function drawPanel(box, panel, width) {
  const inset = 28;
  const all = panel.series.flatMap((series) => [series.mean, ...series.values, ...(series.interval ?? [])]);
  const extent = [all.reduce((a, b) => Math.min(a, b)), all.reduce((a, b) => Math.max(a, b))];
  const tickCount = Math.max(2, Math.floor(width / 110));
  const x = d3.scaleLinear(extent, [inset, width - inset]).nice(tickCount);
  const ticks = x.ticks(tickCount);
  const addStrip = (/** @type {number} */ height) => box.append("svg").attr("width", width).attr("height", height).attr("aria-hidden", true);

  box.append("strong").text(panel.title);
  for (const series of panel.series) {
    const label = box.append("div").attr("class", "series");
    label.append("code").text(series.label);
    label.append("span").attr("class", "hint").text(series.summary);
    const strip = addStrip(38);
    strip.append("path").attr("class", "grid").attr("d", ticks.map((tick) => `M${x(tick)},0V38`).join(""));
    // Steps of the golden ratio spread equal values apart, the same way every time.
    series.values.forEach((value, i) => {
      strip.append("circle").attr("class", "run").attr("r", 2.5).attr("cx", x(value)).attr("cy", 5 + 15 * ((0.5 + 0.618 * i) % 1));
    });
    if (series.interval) {
      const [low, high] = series.interval.map(x);
      strip.append("path").attr("class", "interval").attr("d", `M${low},25v10m0,-5H${high}m0,-5v10`);
    }
    strip.append("path").attr("class", "mean").attr("d", d3.symbol(d3.symbolDiamond, 40)()).attr("transform", `translate(${x(series.mean)},30)`);
  }
  const axis = addStrip(panel.unit ? 32 : 18);
  const format = extent[0] === extent[1] ? (/** @type {number} */ tick) => tick.toLocaleString("en") : x.tickFormat(tickCount);
  for (const tick of ticks) axis.append("text").attr("x", x(tick)).attr("y", 13).attr("text-anchor", "middle").text(format(tick));
  axis.append("text").attr("x", width / 2).attr("y", 28).attr("text-anchor", "middle").text(panel.unit);
}
