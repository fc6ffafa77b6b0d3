/* exported drawScatter */

const scatterMargin = { left: 58, right: 18, top: 10, bottom: 42 };

/**
 * @param {Box} box
 * @param {ScatterData} data
 */
function drawScatter(box, data) {
  box.attr("class", "scatter").attr("data-scope", data.scope);
  const canvas = box.append("div").attr("class", "plot");
  const aside = box.append("div");
  addScatterLegend(aside, data);
  const readout = aside.append("div").attr("class", "readout").attr("role", "status");
  readout.text("Point at a mark for its name, and click it for its row. Or use the arrow keys and Enter.");
  let current = -1;

  /** @param {number} index */
  const choose = (index) => {
    const point = data.points[index];
    if (!point) return;
    current = index;
    canvas.selectAll(".mark").classed("current", (mark) => mark === point).filter(".current").raise();
    addText(readout.text("").append("div").attr("class", "subject"), point.name, "short");
    readout.append("div").text(`Own share: ${describeShares(data.sides, point.shares)}${point.real ? "; a real change" : ""}`);
  };
  const reveal = () => current >= 0 && revealRow(box, data.points[current].name);
  const hotter = () => choose(Math.max(current - 1, 0));
  const colder = () => choose(current + 1);
  onKeys(canvas, `Share in ${data.sides[0]} against share in ${data.sides[1]}`, {
    ArrowRight: hotter,
    ArrowUp: hotter,
    ArrowLeft: colder,
    ArrowDown: colder,
    Enter: reveal,
  });
  onWidth(canvas, (width) => {
    const { svg, place } = plotShares(canvas, data, width);
    /** @param {MouseEvent} event */
    const chooseNearest = (event) => {
      const reach = 20;
      const [left, top] = d3.pointer(event, svg.node());
      const distances = data.points.map(place).map(([x, y]) => Math.hypot(x - left, y - top));
      const nearest = distances.indexOf(Math.min(reach, ...distances));
      choose(nearest);
      return nearest >= 0;
    };
    svg.on("mousemove", chooseNearest).on("click", (event) => chooseNearest(event) && reveal());
  });
}

/**
 * @param {Box} box
 * @param {ScatterData} data
 */
function addScatterLegend(box, data) {
  const legend = box.append("div").attr("class", "legend stacked");
  if (data.band.length) {
    addKey(legend, "grew", "▲", `really more in ${data.sides[1]}`);
    addKey(legend, "shrank", "▼", `really less in ${data.sides[1]}`);
    addKey(legend, "unsure", "●", "no change shown");
    addKey(legend, "band", "", "noise band");
  }
}

/**
 * @param {Box} canvas
 * @param {ScatterData} data
 * @param {number} width
 */
function plotShares(canvas, data, width) {
  const { left, right, top, bottom } = scatterMargin;
  const side = Math.max(width - left - right, 1);
  const most = Math.min(1, 1.1 * Math.max(...(data.points[0]?.shares ?? [1])));
  const x = d3.scaleSqrt([0, most], [0, side]);
  const y = d3.scaleSqrt([0, most], [side, 0]);
  const svg = canvas.text("").append("svg").attr("width", width).attr("height", side + top + bottom);
  // A nested svg clips the band to the plot.
  const clipped = svg.append("svg").attr("x", left).attr("y", top).attr("width", side).attr("height", side);
  const outline = [...data.band.map(([a, b]) => [x(a), y(b)]), ...data.band.toReversed().map(([a, b]) => [x(b), y(a)])];
  clipped.append("path").attr("class", "band").attr("d", d3.line()(/** @type {[number, number][]} */ (outline)));
  const plot = svg.append("g").attr("transform", `translate(${left},${top})`);

  for (const tick of shareTicks(most, x)) {
    const label = `${Number((100 * tick).toPrecision(1))}%`;
    plot.append("path").attr("class", "grid").attr("d", `M${x(tick)},0V${side}M0,${y(tick)}H${side}`);
    plot.append("text").attr("x", x(tick)).attr("y", side + 16).attr("text-anchor", "middle").text(label);
    plot.append("text").attr("x", -7).attr("y", y(tick) + 4).attr("text-anchor", "end").text(label);
  }
  plot.append("path").attr("class", "diagonal").attr("d", `M0,${side}L${side},0`);
  plot.append("text").attr("x", side / 2).attr("y", side + 35).attr("text-anchor", "middle").text(`share in ${data.sides[0]}`);
  plot.append("text").attr("transform", `translate(-46,${side / 2}) rotate(-90)`).attr("text-anchor", "middle").text(`share in ${data.sides[1]}`);

  plot
    .selectAll(".mark")
    .data(data.points.toReversed())
    .join("path")
    .attr("class", (point) => `mark ${point.real ? (point.real < 0 ? "shrank" : "grew") : "unsure"}`)
    .attr("d", (point) => d3.symbol(point.real ? d3.symbolTriangle : d3.symbolCircle, point.real ? 48 : 26)())
    .attr("transform", (point) => `translate(${x(point.shares[0])},${y(point.shares[1])}) rotate(${point.real < 0 ? 180 : 0})`);
  nameMovers(plot, data.points, x, y);
  return { svg, place: (/** @type {Point} */ point) => [left + x(point.shares[0]), top + y(point.shares[1])] };
}

/**
 * Names the points that moved most, where a name has room.
 * @param {Box} plot
 * @param {Point[]} points
 * @param {(share: number) => number} x
 * @param {(share: number) => number} y
 */
function nameMovers(plot, points, x, y) {
  const [most, longest] = [8, 28];
  const movement = (/** @type {Point} */ point) => Math.abs(point.shares[1] - point.shares[0]);
  const movers = points.toSorted((a, b) => movement(b) - movement(a)).slice(0, most);
  const taken = points.map(({ shares }) => new DOMRect(x(shares[0]) - 2, y(shares[1]) - 2, 4, 4));
  const overlaps = (/** @type {DOMRect} */ a) => taken.some((b) => a.x < b.right && b.x < a.x + a.width && a.y < b.bottom && b.y < a.y + a.height);
  for (const point of movers.filter((mover) => mover.real)) {
    const [name, shares] = [names.spell(point.name, "brief"), point.shares];
    const label = plot.append("text").attr("class", "mover").attr("y", y(shares[1]) + 4);
    label.text(name.length > longest ? `…${name.slice(-longest)}` : name);
    const { y: top, width, height } = /** @type {SVGTextElement} */ (label.node()).getBBox();
    const boxes = [8, -8 - width].map((offset) => new DOMRect(x(shares[0]) + offset, top, width, height));
    const free = boxes.find((box) => box.x >= 0 && box.right <= y(0) + scatterMargin.right && !overlaps(box));
    if (free) {
      taken.push(free);
      label.attr("x", free.x);
    } else {
      label.remove();
    }
  }
}

/**
 * Returns round shares whose labels have room on a square-root axis.
 * @param {number} most
 * @param {(share: number) => number} x
 */
function shareTicks(most, x) {
  const room = 42;
  const ticks = [0];
  for (let power = -7; power <= 0; power++) {
    for (const tick of [1, 2, 5].map((digit) => digit * 10 ** power)) {
      if (tick <= most && x(tick) - x(ticks[ticks.length - 1]) >= room) ticks.push(tick);
    }
  }
  return ticks;
}
