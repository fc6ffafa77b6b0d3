/* exported drawFlame */

const frameHeight = 20;
/** Without call chains the first level is crowded, so it is tall enough for upright names. */
const uprightHeight = 170;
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

/**
 * Says how a frame of a size in pixels can hold its name.
 * @param {number} width
 * @param {number} height
 */
function labelClass(width, height) {
  if (height > frameHeight && width < height) return width < 12 ? "blank" : "upright";
  return width < 14 ? "blank" : "level";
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
    /** The part of the layout, from 0 to 1, that is in view. */
    this.range = [0, 1];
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

  /**
   * @param {Frame} frame
   * @param {number[]} range within the frame
   */
  zoom(frame, range = [frame.x0, frame.x1]) {
    this.zoomed = this.current = frame;
    this.range = range;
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
    const x = d3.scaleLinear(this.range, [0, pixels]).clamp(true);
    const upright = this.data.flat && this.zoomed === this.tree.root;
    const top = (/** @type {number} */ depth) => depth * frameHeight + (upright && depth > 1 ? uprightHeight - frameHeight : 0);
    let depth = 0;
    /** @type {(first: Frame, last: Frame) => Box} */
    const addBlock = (first, last) => {
      depth = Math.max(depth, first.depth);
      const [width, height] = [x(last.x1) - x(first.x0), top(first.depth + 1) - top(first.depth)];
      const block = this.levels.append("div").attr("class", `frame ${labelClass(width, height)}`);
      block.style("left", `${(100 * x(first.x0)) / pixels}%`).style("width", `${(100 * width) / pixels}%`);
      return block.style("top", `${top(first.depth)}px`).style("height", `${height - 1}px`);
    };
    this.levels.text("");
    for (const frame of this.zoomed.ancestors().slice(1)) this.drawFrame(addBlock(frame, frame), frame).classed("outer", true);
    const visible = [this.zoomed];
    for (const frame of visible) {
      this.drawFrame(addBlock(frame, frame), frame);
      const narrow = [];
      for (const child of frame.children ?? []) {
        const width = x(child.x1) - x(child.x0);
        if (width >= narrowestFrame) visible.push(child);
        else if (width > 0) narrow.push(child);
      }
      if (narrow.length) this.drawNarrow(addBlock(narrow[0], narrow[narrow.length - 1]), narrow);
    }
    this.levels.style("height", `${top(depth + 1)}px`);
    this.describe(this.current);
  }

  /**
   * @param {Box} block
   * @param {Frame} frame
   */
  drawFrame(block, frame) {
    const trend = this.data.trend?.[frame.data];
    return block
      .classed(trendClass(trend), true)
      .classed("inlined", this.tree.mostlyInlined(frame))
      .classed("one-sided", this.tree.inlinedDifferently(frame))
      .classed("current", frame === this.current)
      .classed("match", this.found.matches(frame))
      .classed("dim", !this.found.leadsToMatch(frame))
      .attr("data-mark", trendMark(trend))
      .text(this.tree.name(frame))
      .on("mouseenter", () => {
        this.describe(frame);
        block.attr("title", `${this.tree.name(frame)}\n${this.tree.describe(frame)}`);
      })
      .on("click", () => this.zoom(frame));
  }

  /**
   * @param {Box} block
   * @param {Frame[]} frames widest first
   */
  drawNarrow(block, frames) {
    const label = count(frames.length, "narrow frame");
    const wanted = this.found.frames.length > 0 && frames.find(this.found.leadsToMatch);
    block.classed("narrow", true).classed("match", Boolean(wanted)).text(label);
    block.on("mouseenter", () => this.readout.text(`${label}. Click to spread them out, or search.`));
    // The view takes in no more of them than can then be seen.
    const [start, end] = [frames[0].x0, frames[frames.length - 1].x1];
    const range = [start, Math.min(end, start + 50 * (frames[0].x1 - start))];
    block.on("click", () => (wanted ? this.zoom(wanted) : this.zoom(frames[0].parent ?? this.tree.root, range)));
  }

  /** @param {Frame} frame */
  describe(frame) {
    this.readout.text("").append("code").text(this.tree.name(frame));
    this.readout.append("div").text(this.tree.describe(frame));
  }
}
