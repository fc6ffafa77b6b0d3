/* exported addFlameLegend */

/** @param {number | undefined} trend a render.Trend, if there are two sides */
function trendClass(trend) {
  if (trend === undefined) return "alone";
  return trend === 0 ? "steady" : `${trend > 0 ? "up" : "down"}-${Math.abs(trend)}`;
}

/**
 * Says without colour which way a frame went.
 * @param {number} trend
 */
function trendMark(trend = 0) {
  return ["▼", "", "▲"][Math.sign(trend) + 1];
}

/**
 * @param {Box} box
 * @param {FlameData} data
 */
function addFlameLegend(box, data) {
  const legend = box.append("div").attr("class", "legend");
  const [base, test] = data.sides.map((side) => side.name);
  if (test) {
    const [less, more] = data.byCost ? ["costs less", "costs more"] : ["smaller share", "larger share"];
    const meanings = [`only in ${base}`, "half or less", `${less} in ${test}`, data.steady, `${more} in ${test}`, "double or more", `only in ${test}`];
    meanings.forEach((meaning, i) => addKey(legend, trendClass(i - 3), trendMark(i - 3), meaning));
  } else {
    addKey(legend, "alone", "", "function");
  }
  if (data.sides.some((side) => side.inlined.some(Boolean))) {
    addKey(legend, `inlined ${test ? "steady" : "alone"}`, "f", "inlined (italic)");
    if (test && !data.flat) addKey(legend, "inlined one-sided steady", "f", "inlined on one side, called on the other");
  }
  if (data.broken > 0) addKey(legend, "broken", "", "broken stacks, whose callers are unknown");
  const change = data.byCost ? "the change in its cost" : "the change in that share, which also moves when other frames do";
  const meaning = `Width is a frame's share, with all that lies under it. Colour is ${test ? change : "the kind of frame"}.`;
  const usage = "Click or Enter zooms, and again opens the function. Arrow keys move, and Escape resets.";
  box.append("p").attr("class", "hint").text(`${meaning} ${usage}`);
}
