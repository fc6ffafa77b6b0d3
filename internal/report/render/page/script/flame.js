/* exported drawFlame, revealFrame */

const frameHeight = 20;
/** Without call chains the first level is crowded, so it is tall enough for upright names. */
const uprightHeight = 170;
/** Frames narrower than this many pixels are drawn together, as one block. */
const narrowestFrame = 2;

/** @type {Map<string, FlameGraph>} */
const flameGraphs = new Map();

/**
 * @param {Box} box
 * @param {FlameData} data
 * @param {string} id
 */
function drawFlame(box, data, id) {
  const graph = new FlameGraph(box, data, id);
  flameGraphs.set(id, graph);
  address.follow(() => graph.restore());
  onWidth(graph.canvas, () => graph.draw());
}

/**
 * Zooms a flame graph to a function's widest frame.
 * @param {string} id
 * @param {number} name
 */
function revealFrame(id, name) {
  goTo(id);
  const graph = flameGraphs.get(id);
  if (!graph) return;
  const frames = graph.tree.root.descendants().filter((frame) => frame.value && graph.tree.functionOf(frame) === name);
  if (frames.length) graph.zoom(frames.reduce((a, b) => ((b.value ?? 0) > (a.value ?? 0) ? b : a)));
  graph.showCurrent();
  focusOn(graph.canvas.node());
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
   * @param {string} id
   */
  constructor(box, data, id) {
    this.data = data;
    this.id = id;
    /** The side whose shares are the widths, or "" for the mean. */
    this.side = "";
    this.tree = new FlameTree(data);
    this.zoomed = this.tree.root;
    /** The part of the layout, from 0 to 1, that is in view. */
    this.range = [0, 1];
    this.current = this.tree.root;
    this.found = this.tree.search("");

    this.tools = box.attr("data-scope", data.scope).append("div").attr("class", "tools");
    this.addTools(this.tools);
    this.readout = box.append("div").attr("class", "readout").attr("role", "status");
    this.canvas = box.append("div").attr("class", "flame");
    this.levels = this.canvas.append("div");
    addFlameLegend(box, data);
    onKeys(this.canvas, "Flame graph", {
      ArrowUp: () => this.moveTo(this.current.parent),
      ArrowDown: () => this.moveTo(this.current.children?.find((child) => child.value)),
      ArrowLeft: () => this.moveTo(this.tree.sibling(this.current, -1)),
      ArrowRight: () => this.moveTo(this.tree.sibling(this.current, 1)),
      Enter: () => this.choose(this.current),
      Escape: () => this.zoom(this.tree.root),
    });
    this.canvas.on("mouseleave", () => this.describe(this.current));
  }

  /** @param {Box} tools */
  addTools(tools) {
    const search = addSearch(tools, "Search frames", (query) => {
      this.search(query);
      this.draw();
      this.remember();
    });
    search.on("keydown", (/** @type {KeyboardEvent} */ event) => {
      const frames = this.found.frames.filter((frame) => frame.value);
      if (event.key !== "Enter" || !frames.length) return;
      this.zoom(frames[(frames.indexOf(this.zoomed) + 1) % frames.length]);
      this.showCurrent();
    });
    if (this.data.sides.length > 1) {
      const width = tools.append("select").attr("aria-label", "Width");
      width.append("option").attr("value", "").text("Width: mean of both");
      this.tree.sideNames.forEach((name, i) => width.append("option").attr("value", i).text(`Width: ${name}`));
      width.on("change", () => {
        this.layOut(width.property("value"));
        this.zoom(this.zoomed.ancestors().find((frame) => frame.value) ?? this.tree.root);
      });
    }
    addButton(tools, "Reset zoom", () => this.zoom(this.tree.root));
    tools.append("span").attr("class", "hint").attr("role", "status");
  }

  /** @param {string} query */
  search(query) {
    const { frames, shares } = (this.found = this.tree.search(query));
    const total = `${count(frames.length, "frame")}, with all under them: ${describeShares(this.tree.sideNames, shares)}`;
    this.tools.select(".hint").text(query && (frames.length ? total : noMatch(query)));
  }

  /** @param {string} side */
  layOut(side) {
    this.side = side;
    this.tree.layOut(side ? [Number(side)] : [...this.data.sides.keys()]);
  }

  remember() {
    const zoom = this.zoomed.parent ? String(this.zoomed.data) : "";
    address.set({ [`${this.id}.search`]: this.found.query, [`${this.id}.width`]: this.side, [`${this.id}.zoom`]: zoom }, { part: this.id });
  }

  restore() {
    const [query, width, zoom] = ["search", "width", "zoom"].map((key) => address.get(`${this.id}.${key}`));
    const side = width in this.data.sides ? width : "";
    if (query === this.found.query && side === this.side && Number(zoom) === this.zoomed.data) return;
    this.tools.select("input").property("value", query);
    this.tools.select("select").property("value", side);
    this.layOut(side);
    this.search(query);
    this.zoomed = this.current = this.tree.root.find((frame) => frame.data === Number(zoom) && Boolean(frame.value)) ?? this.tree.root;
    this.range = [this.zoomed.x0, this.zoomed.x1];
    this.draw();
    this.scrollToCurrent();
  }

  /**
   * @param {Frame} frame
   * @param {number[]} range within the frame
   */
  zoom(frame, range = [frame.x0, frame.x1]) {
    this.zoomed = this.current = frame;
    this.range = range;
    this.draw();
    this.remember();
  }

  /**
   * Zooms to a frame or, if it fills the view already, opens its function. An open place follows.
   * @param {Frame} frame
   */
  choose(frame) {
    const again = frame === this.zoomed && this.range[1] === frame.x1 && this.range[0] === frame.x0;
    this.zoom(frame);
    if (again || places.name >= 0) places.open(this.tree.functionOf(frame), this.data.scope, again);
  }

  /** Leaves a few callers above the current frame, and the rest of the room to its callees. */
  scrollToCurrent() {
    const callers = 3;
    this.canvas.property("scrollTop", this.levels.select(".current").property("offsetTop") - callers * frameHeight);
  }

  showCurrent() {
    this.scrollToCurrent();
    this.canvas.node()?.closest("figure")?.scrollIntoView();
    /** @type {Element} */ (this.levels.select(".current").node()).scrollIntoView({ block: "nearest" });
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
    const pixels = this.levels.node()?.clientWidth || innerWidth;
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
      .classed(this.tree.isBroken(frame) ? "broken" : trendClass(trend), true)
      .classed("inlined", this.tree.mostlyInlined(frame))
      .classed("one-sided", this.tree.inlinedDifferently(frame))
      .classed("current", frame === this.current)
      .classed("match", this.found.matches(frame))
      .classed("dim", this.found.beside(frame) && frame !== this.zoomed)
      .attr("data-mark", trendMark(trend))
      .text(names.spell(this.tree.label(frame), "brief"))
      .on("mouseenter", () => {
        this.describe(frame);
        block.attr("title", `${this.tree.describe(frame)}\n${names.spell(this.tree.label(frame), "full")}`);
      })
      .on("click", () => this.choose(frame));
  }

  /**
   * @param {Box} block
   * @param {Frame[]} frames widest first
   */
  drawNarrow(block, frames) {
    const label = count(frames.length, "narrow frame");
    const wanted = frames.find(this.found.leadsToMatch);
    block.classed("narrow", true).classed("match", Boolean(wanted)).text(label);
    block.on("mouseenter", () => this.readout.text(`${label}. Click to spread them out, or search.`));
    // The view takes in no more of them than can then be seen.
    const [start, end] = [frames[0].x0, frames[frames.length - 1].x1];
    const range = [start, Math.min(end, start + 50 * (frames[0].x1 - start))];
    block.on("click", () => (wanted ? this.zoom(wanted) : this.zoom(frames[0].parent ?? this.tree.root, range)));
  }

  /** @param {Frame} frame */
  describe(frame) {
    addText(this.readout.text("").append("div").attr("class", "subject"), this.tree.label(frame), "short");
    this.readout.append("div").text(this.tree.describe(frame));
    this.readout.append("div").attr("class", "hint").text(places.ownShares(this.tree.functionOf(frame), this.data.scope));
  }
}
