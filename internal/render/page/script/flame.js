/* exported drawFlame */

const frameHeight = 20;
/** Frames narrower than this many pixels are drawn together, as one block. */
const narrowestFrame = 2;

/**
 * @param {Box} box
 * @param {FlameData} data
 */
function drawFlame(box, data) {
  const graph = new FlameGraph(box, data);
  onWidth(graph.canvas, () => graph.draw());
}

/** Draws the frames under the zoomed one that are wide enough to see. */
class FlameGraph {
  /**
   * @param {Box} box
   * @param {FlameData} data
   */
  constructor(box, data) {
    this.data = data;
    this.tree = new FlameTree(data);
    this.zoomed = this.tree.root;
    this.current = this.tree.root;
    this.found = this.tree.search("");

    this.addTools(box.append("div").attr("class", "tools"));
    this.canvas = box.append("div").attr("class", "flame");
    this.levels = this.canvas.append("div");
    this.readout = box.append("div").attr("class", "readout").attr("role", "status");
    addFlameLegend(box, data);
    onKeys(this.canvas, "Flame graph", {
      ArrowUp: () => this.moveTo(this.current.parent),
      ArrowDown: () => this.moveTo(this.current.children?.find((child) => child.value)),
      ArrowLeft: () => this.moveTo(this.tree.sibling(this.current, -1)),
      ArrowRight: () => this.moveTo(this.tree.sibling(this.current, 1)),
      Enter: () => this.zoom(this.current),
      Escape: () => this.zoom(this.tree.root),
    });
    this.canvas.on("mouseleave", () => this.describe(this.current));
  }

  /** @param {Box} tools */
  addTools(tools) {
    const search = addSearch(tools, "Search frames", (query) => {
      this.found = this.tree.search(query);
      const total = `${count(this.found.frames.length, "frame")}: ${describeShares(this.tree.sideNames, this.found.shares)}`;
      matches.text(query && (this.found.frames.length ? total : "No frame matches"));
      this.draw();
    });
    search.on("keydown", (/** @type {KeyboardEvent} */ event) => {
      const frames = this.found.frames.filter((frame) => frame.value);
      if (event.key === "Enter" && frames.length) this.zoom(frames[(frames.indexOf(this.zoomed) + 1) % frames.length]);
    });
    if (this.data.sides.length > 1) {
      const width = tools.append("select").attr("aria-label", "Width");
      width.append("option").attr("value", "0,1").text("Width: mean of both");
      this.tree.sideNames.forEach((name, i) => width.append("option").attr("value", i).text(`Width: ${name}`));
      width.on("change", () => {
        this.tree.layOut(width.property("value").split(",").map(Number));
        this.zoom(this.zoomed.ancestors().find((frame) => frame.value) ?? this.tree.root);
      });
    }
    addButton(tools, "Reset zoom", () => this.zoom(this.tree.root));
    const matches = tools.append("span").attr("class", "hint").attr("role", "status");
  }

  /** @param {Frame} frame */
  zoom(frame) {
    this.zoomed = this.current = frame;
    this.draw();
  }

  /**
   * Zooms if the frame would be out of sight.
   * @param {Frame | null | undefined} frame
   */
  moveTo(frame) {
    if (!frame) return;
    this.current = frame;
    this.draw();
    if (this.levels.select(".current").empty()) this.zoom(frame);
    /** @type {Element} */ (this.levels.select(".current").node()).scrollIntoView({ block: "nearest" });
  }

  draw() {
    const pixels = this.levels.node()?.clientWidth ?? 0;
    const x = d3.scaleLinear([this.zoomed.x0, this.zoomed.x1], [0, 100]).clamp(true);
    const least = ((this.zoomed.x1 - this.zoomed.x0) * narrowestFrame) / pixels;
    let depth = 0;
    /** @type {(first: Frame, last: Frame) => Box} */
    const addBlock = (first, last) => {
      depth = Math.max(depth, first.depth);
      const block = this.levels.append("div").style("top", `${first.depth * frameHeight}px`);
      return block.style("left", `${x(first.x0)}%`).style("width", `${x(last.x1) - x(first.x0)}%`);
    };
    this.levels.text("");
    for (const frame of this.zoomed.ancestors().slice(1)) this.drawFrame(addBlock(frame, frame), frame).classed("outer", true);
    const visible = [this.zoomed];
    for (const frame of visible) {
      this.drawFrame(addBlock(frame, frame), frame);
      const narrow = [];
      for (const child of frame.children ?? []) {
        if (child.x1 - child.x0 >= least) visible.push(child);
        else if (child.value) narrow.push(child);
      }
      if (narrow.length) this.drawNarrow(addBlock(narrow[0], narrow[narrow.length - 1]), narrow);
    }
    this.levels.style("height", `${(depth + 1) * frameHeight}px`);
    this.describe(this.current);
  }

  /**
   * @param {Box} block
   * @param {Frame} frame
   */
  drawFrame(block, frame) {
    const trend = this.data.trend?.[frame.data];
    return block
      .attr("class", `frame ${trendClass(trend)}`)
      .classed("inlined", this.tree.mostlyInlined(frame))
      .classed("current", frame === this.current)
      .classed("match", this.found.matches(frame))
      .classed("dim", !this.found.leadsToMatch(frame))
      .attr("data-mark", trendMark(trend))
      .text(this.tree.name(frame))
      .on("mouseenter", () => this.describe(frame))
      .on("click", () => this.zoom(frame));
  }

  /**
   * @param {Box} block
   * @param {Frame[]} frames widest first
   */
  drawNarrow(block, frames) {
    const label = count(frames.length, "narrow frame");
    const wanted = frames.find(this.found.leadsToMatch);
    block.attr("class", "frame narrow").classed("match", Boolean(wanted) && this.found.frames.length > 0).text(label);
    block.on("mouseenter", () => this.readout.text(`${label}. Click for the widest, or search.`));
    block.on("click", () => this.zoom(wanted ?? frames[0]));
  }

  /** @param {Frame} frame */
  describe(frame) {
    this.readout.text("").append("code").text(this.tree.name(frame));
    this.readout.append("div").text(this.tree.describe(frame));
  }
}
