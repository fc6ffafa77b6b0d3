/* exported FlameTree */

/** The frames of a flame graph, with their layout from 0 to 1. */
class FlameTree {
  /** @param {FlameData} data */
  constructor(data) {
    this.data = data;
    this.sideNames = data.sides.map((side) => side.name);
    /** @type {number[][]} */
    const children = new Array(data.parent.length);
    for (let node = 1; node < data.parent.length; node++) (children[data.parent[node]] ??= []).push(node);
    this.root = /** @type {Frame} */ (d3.hierarchy(0, (node) => children[node]));
    this.layOut([...data.sides.keys()]);
  }

  /**
   * Makes each frame as wide as its share in some sides, with the widest first.
   * @param {number[]} sides
   */
  layOut(sides) {
    const shares = sides.map((side) => this.data.sides[side].share);
    this.root.eachBefore((frame) => Object.assign(frame, { value: shares.reduce((sum, share) => sum + (share[frame.data] ?? 0), 0) }));
    this.root.sort((a, b) => (b.value ?? 0) - (a.value ?? 0));
    d3.partition()(/** @type {any} */ (this.root));
  }

  /** @param {Frame} frame */
  label(frame) {
    return this.data.names[this.data.name[frame.data]];
  }

  /**
   * Returns the number of a frame's function, or -1.
   * @param {Frame} frame
   */
  functionOf(frame) {
    return this.data.functions[this.data.name[frame.data]];
  }

  /** @param {Frame} frame */
  isBroken(frame) {
    return frame.depth === 1 && this.data.name[frame.data] === this.data.broken;
  }

  /** @param {Frame} frame */
  shares(frame) {
    return this.data.sides.map((side) => side.share[frame.data]);
  }

  /** @param {Frame} frame */
  mostlyInlined(frame) {
    return this.data.sides.some((side) => (side.inlined[frame.data] ?? 0) >= 0.5);
  }

  /**
   * Reports whether one side mostly inlines a frame that the other mostly calls.
   * @param {Frame} frame
   */
  inlinedDifferently(frame) {
    return this.mostlyInlined(frame) && this.data.sides.some((side) => side.share[frame.data] && (side.inlined[frame.data] ?? 0) < 0.5);
  }

  /**
   * @param {Frame} frame
   * @param {number} step
   */
  sibling(frame, step) {
    const siblings = frame.parent?.children ?? [];
    const sibling = siblings[siblings.indexOf(frame) + step];
    return sibling?.value ? sibling : undefined;
  }

  /** @param {Frame} frame */
  describe(frame) {
    const parts = [`With all under it, on this path: ${describeShares(this.sideNames, this.shares(frame))}`];
    for (const side of this.data.sides) {
      const inlined = side.inlined[frame.data];
      if (inlined) parts.push(`${inlined < 1 ? "partly " : ""}inlined${this.data.sides.length > 1 ? ` in ${side.name}` : ""}`);
    }
    return parts.join("; ");
  }

  /**
   * Finds frames by name, widest first. Their shares count a sample once,
   * however many matches are on its stack.
   * @param {string} query
   */
  search(query) {
    const named = query ? this.data.names.map(names.either(matcher(query))) : [];
    const matches = (/** @type {Frame} */ frame) => frame !== this.root && Boolean(named[this.data.name[frame.data]]);
    /** @type {Frame[]} */
    const frames = [];
    const shares = this.data.sides.map(() => 0);
    const within = new Uint8Array(this.data.name.length);
    const above = new Uint8Array(this.data.name.length);
    if (query) {
      this.root.eachBefore((frame) => {
        within[frame.data] = frame.parent ? within[frame.parent.data] : 0;
        if (!matches(frame)) return;
        frames.push(frame);
        if (!within[frame.data]) this.shares(frame).forEach((share, side) => (shares[side] += share ?? 0));
        within[frame.data] = 1;
        for (let node = frame.data; node >= 0 && !above[node]; node = this.data.parent[node]) above[node] = 1;
      });
    }
    frames.sort((a, b) => (b.value ?? 0) - (a.value ?? 0));
    const leadsToMatch = (/** @type {Frame} */ frame) => above[frame.data] === 1;
    const beside = (/** @type {Frame} */ frame) => frames.length > 0 && !above[frame.data] && !within[frame.data];
    return { query, frames, shares, matches, leadsToMatch, beside };
  }
}
