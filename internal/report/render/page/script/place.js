/* exported places */

/** The heading of each render.Topic, in the order of the columns. */
const topics = { time: "Time", compiler: "What the compiler did differently", heat: "Heat in the compiler profiles" };

/** The one place of each function: a panel that gathers what every table and flame graph of the page knows of it. */
class Places {
  constructor() {
    /** @type {Source[]} */
    this.sources = [];
    /** @type {Part[]} */
    this.flames = [];
    this.name = -1;
    this.panel = d3.create("aside").attr("class", "place").attr("aria-labelledby", "place-title").property("hidden", true);
    /** Where the keyboard returns to. @type {Element | null} */
    this.opener = null;
  }

  /**
   * @param {Part[]} parts
   * @param {Box} bar
   */
  start(parts, bar) {
    for (const part of parts) {
      if (part.kind === "flame") this.flames.push(part);
      else if (part.data.about?.topic) this.sources.push({ table: part.data, about: part.data.about });
    }
    for (const all of [...this.sources.map((source) => source.about.functions), ...this.flames.map((flame) => flame.data.functions)]) {
      for (const name of all) names.placed.add(name);
    }
    names.placed.delete(-1);
    document.querySelector("main")?.after(/** @type {Element} */ (this.panel.node()));
    if (names.placed.size) this.addFinder(bar);
    onLink("a.name", (link) => this.open(Number(link.getAttribute("data-name")), link.closest("[data-scope]")?.getAttribute("data-scope")));
    this.panel.on("keydown", (/** @type {KeyboardEvent} */ event) => event.key === "Escape" && this.close());
    address.follow(() => this.draw());
  }

  /** @param {Box} bar */
  addFinder(bar) {
    const most = 20;
    const form = bar.insert("div", "button").attr("class", "finder");
    const choices = form.append("datalist").attr("id", "function-choices");
    /** @type {number[]} */
    let found = [];
    const input = addSearch(form, "Find a function", (query) => {
      const matches = matcher(query);
      found = query ? Array.from(names.placed).filter((name) => matches(names.short(name))).slice(0, most) : [];
      choices.selectAll("option").data(found).join("option").attr("value", (name) => names.short(name));
      input.attr("aria-invalid", query && !found.length ? true : null);
    });
    const open = () => {
      const exact = names.find(input.property("value").trim());
      if (names.placed.has(exact) || found.length) this.open(names.placed.has(exact) ? exact : found[0]);
    };
    input.attr("list", "function-choices").attr("placeholder", "Find a function");
    input.on("keydown", (/** @type {KeyboardEvent} */ event) => event.key === "Enter" && (event.preventDefault(), open()));
    // Choosing from the list is the one input that is not typed.
    input.on("input.chosen", (/** @type {InputEvent} */ event) => (event.inputType ?? "insertReplacementText") === "insertReplacementText" && open());
  }

  /**
   * @param {number} name
   * @param {string | null} [scope] the comparison that it was mentioned in
   * @param {boolean} focus
   */
  open(name, scope, focus = true) {
    if (!names.placed.has(name)) return;
    if (!this.panel.node()?.contains(document.activeElement)) this.opener = document.activeElement;
    address.set({ function: names.short(name), in: scope || address.get("in") }, { step: true });
    this.draw();
    if (focus) focusOn(this.panel.select("h2").node());
  }

  close() {
    address.set({ function: "", in: "" }, { step: true });
    this.draw();
    focusOn(this.opener);
  }

  /**
   * Returns the rows about a function, in every table.
   * @param {number} name
   * @returns {Entry[]}
   */
  entries(name) {
    return this.sources.flatMap((source) => {
      const rows = [];
      for (let row = source.about.functions.indexOf(name); row >= 0; row = source.about.functions.indexOf(name, row + 1)) rows.push(row);
      return rows.map((row) => ({ ...source, row }));
    });
  }

  /**
   * Quotes a function's own shares from the table, so that no figure can round them another way.
   * @param {number} name
   * @param {string} scope
   */
  ownShares(name, scope) {
    const rows = this.entries(name).filter(({ about }) => about.scope === scope && about.topic === "time" && about.bars.length);
    if (!rows.length || rows[0].table === rows[1]?.table) return "";
    const { table, about, row } = rows[0];
    const shares = about.bars.map((column) => table.columns[column]).map((c) => `${about.bars.length > 1 ? `${c.name} ` : ""}${c.text[row]}`);
    return `${about.title}: ${shares.join(", ")}`;
  }

  draw() {
    const name = (this.name = names.find(address.get("function")));
    const panel = this.panel.text("").property("hidden", name < 0);
    document.documentElement.classList.toggle("with-place", name >= 0);
    for (const row of document.querySelectorAll("tr[data-function]")) row.classList.toggle("current", row.getAttribute("data-function") === String(name));
    if (name < 0) return;

    const all = this.entries(name);
    const flames = this.flames.filter((flame) => flame.data.functions.includes(name));
    const scopes = [...new Set([...all.map((entry) => entry.about.scope), ...flames.map((flame) => flame.data.scope)])].filter(Boolean);
    const scope = scopes.includes(address.get("in")) ? address.get("in") : (scopes[0] ?? "");
    const flame = flames.find((part) => part.data.scope === scope);
    this.drawHead(panel.attr("data-scope", scope).append("div").attr("class", "place-head"), scopes, scope, flame);

    const body = panel.append("div").attr("class", "place-body").attr("tabindex", 0).attr("role", "group").attr("aria-label", "What is known");
    if (names.full(name) !== names.short(name)) {
      const full = body.append("details").attr("class", "full-name");
      full.append("summary").text("Full name");
      full.append("code").text(names.full(name));
    }
    const entries = all.filter(({ about }) => !about.scope || about.scope === scope);
    const columns = body.append("div").attr("class", "place-columns");
    const facts = columns.append("div").attr("class", "place-facts");
    for (const [topic, title] of Object.entries(topics)) {
      if (!this.sources.some((source) => source.about.topic === topic)) continue;
      const column = facts.append("div").attr("class", `topic-${topic}`);
      column.append("h3").text(title);
      for (const entry of distinct(entries.filter(({ about }) => about.topic === topic), cardKey)) drawCard(column.append("div"), entry);
      if (topic === "time" && flame && !flame.data.flat) drawCallers(column.append("div"), flame.data, name);
      if (column.select("div").empty()) column.append("p").attr("class", "hint").text("Nothing is known for this function.");
    }
    drawDetailRows(columns.append("div").attr("class", "place-lines"), entries);
  }

  /**
   * @param {Box} head
   * @param {string[]} scopes
   * @param {string} scope
   * @param {Part | undefined} flame
   */
  drawHead(head, scopes, scope, flame) {
    head.append("h2").attr("id", "place-title").attr("tabindex", -1).attr("title", names.full(this.name)).text(names.short(this.name));
    const tools = head.append("div").attr("class", "tools");
    for (const choice of scopes) {
      const button = addButton(tools, choice, () => {
        address.set({ in: choice });
        this.draw();
        focusOn(this.panel.select("[aria-pressed=true]").node());
      });
      button.attr("aria-pressed", choice === scope);
    }
    if (flame) addButton(tools, "Show in the flame graph", () => revealFrame(flame.element.id, this.name));
    addButton(head, "Close", () => this.close()).attr("class", "close");
  }
}

const places = new Places();
