/* exported drawTable, revealRow */

/** A table with fewer rows needs no filter. */
const fewestFiltered = 6;
const rowsPerStep = 200;

/** @type {WeakMap<Element, SortedTable>} */
const tables = new WeakMap();

/**
 * @param {Box} box
 * @param {TableData} data
 */
function drawTable(box, data) {
  tables.set(box.node(), new SortedTable(box, data));
}

/**
 * Opens the row of a name, in the first table after a figure.
 * @param {Box} figure
 * @param {string} name
 */
function revealRow(figure, name) {
  let next = figure.node().closest("figure");
  while (next && !tables.has(next)) next = next.nextElementSibling;
  tables.get(next)?.reveal(name);
}

/** Sorts and filters all the rows, but puts only the first few in the page. */
class SortedTable {
  /**
   * @param {Box} box
   * @param {TableData} data
   */
  constructor(box, data) {
    this.box = box;
    this.data = data;
    this.all = Array.from(data.columns[0]?.text ?? [], (_, row) => row);
    this.sorted = this.all;
    this.kept = this.all;
    this.limit = data.first;
    this.query = "";
    /** @type {Set<number>} */
    this.opened = new Set();

    const tools = box.insert("div", ".scroll").attr("class", "tools").property("hidden", this.all.length < fewestFiltered);
    this.search = addSearch(tools, "Filter rows", (query) => this.filter(query));
    this.status = tools.append("span").attr("class", "hint").attr("role", "status");
    this.more = addButton(box, "Show more rows", () => {
      this.limit += rowsPerStep;
      this.draw();
    }).attr("class", "more");
    this.drawHead();
    this.draw();
  }

  drawHead() {
    const head = this.box.select("thead tr").text("");
    if (this.data.details) head.append("th").attr("class", "opener").attr("aria-label", "Details");
    for (const column of this.data.columns) {
      const cell = head.append("th").attr("scope", "col").attr("class", columnClass(column));
      // The third click restores the report's own order.
      const orders = column.numeric ? ["descending", "ascending"] : ["ascending", "descending"];
      addButton(cell, column.name, () => {
        const order = orders[orders.indexOf(cell.attr("aria-sort")) + 1] ?? null;
        head.selectAll("th").attr("aria-sort", null);
        cell.attr("aria-sort", order);
        this.sorted = order ? this.all.toSorted(rowOrder(column, order === "ascending" ? 1 : -1)) : this.all;
        this.filter(this.query);
      });
    }
  }

  /** @param {string} query */
  filter(query) {
    const matches = matcher(query);
    this.query = query;
    this.kept = query ? this.sorted.filter((row) => this.data.columns.some((column) => matches(column.text?.[row] ?? ""))) : this.sorted;
    this.draw();
  }

  /** @param {string} name */
  reveal(name) {
    this.search.property("value", name);
    this.filter(name);
    const exact = this.kept.filter((row) => this.data.columns.some((column) => column.text?.[row] === name));
    this.kept = [...new Set([...exact, ...this.kept])];
    for (const row of exact) this.opened.add(row);
    this.draw();
    this.search.node()?.focus({ preventScroll: true });
    this.box.node().scrollIntoView({ block: "center" });
  }

  draw() {
    const shown = this.kept.slice(0, this.limit);
    const body = this.box.select("tbody").text("");
    for (const row of shown) this.drawRow(body.append("tr"), row);
    const total = count(this.all.length, "row");
    const kept = this.query ? `${this.kept.length.toLocaleString("en")} matching, of ${total}` : total;
    this.status.text(shown.length < this.kept.length ? `The first ${shown.length.toLocaleString("en")} of ${kept}` : kept);
    this.more.property("hidden", shown.length === this.kept.length);
  }

  /**
   * @param {Box} line
   * @param {number} row
   */
  drawRow(line, row) {
    const opener = this.data.details && line.append("td").attr("class", "opener");
    for (const column of this.data.columns) addCell(line, column, column.text?.[row] ?? "").classed(column.tone?.[row] ?? "plain", true);
    const detail = this.data.details?.[row];
    if (!opener || !detail) return;
    const button = opener.append("button").attr("type", "button").attr("aria-label", "Details");
    const below = d3.create("tr").attr("class", "detail");
    const show = () => {
      const open = this.opened.has(row);
      button.attr("aria-expanded", open);
      line.classed("open", open);
      below.text("").remove();
      if (!open) return;
      drawDetail(below.append("td").attr("colspan", this.data.columns.length + 1).append("div"), detail, this.data.detailColumns ?? []);
      line.node().after(below.node());
    };
    line.classed("opens", true).on("click", (/** @type {MouseEvent} */ event) => {
      // Selecting a name to copy it is no click.
      if (event.target !== button.node() && getSelection()?.type === "Range") return;
      if (!this.opened.delete(row)) this.opened.add(row);
      show();
    });
    show();
  }
}

/** @param {ColumnData} column */
function columnClass(column) {
  return column.numeric ? "number" : "text";
}

/**
 * @param {Box} line
 * @param {ColumnData} column
 * @param {string} text
 */
function addCell(line, column, text) {
  const cell = line.append("td").attr("class", columnClass(column));
  if (column.numeric || text.length <= 24) return cell.text(text);
  cell.classed("long", true).append("div").text(text);
  return cell;
}

/**
 * What was not measured comes last in either direction.
 * @param {ColumnData} column
 * @param {number} direction
 * @returns {(a: number, b: number) => number}
 */
function rowOrder({ value, text = [] }, direction) {
  const { compare } = new Intl.Collator("en", { numeric: true });
  if (!value) return (a, b) => Number(!text[a]) - Number(!text[b]) || direction * compare(text[a], text[b]);
  return (a, b) => Number(value[a] === null) - Number(value[b] === null) || direction * ((value[a] ?? 0) - (value[b] ?? 0));
}

/**
 * @param {Box} box
 * @param {DetailData} detail
 * @param {ColumnData[]} columns
 */
function drawDetail(box, { notes = [], code, rows }, columns) {
  for (const note of notes) box.append("p").text(note);
  if (code) box.append("pre").text(code.join("\n"));
  if (!rows) return;
  const used = [...columns.keys()].filter((i) => rows.some((row) => row[i]));
  const table = box.append("div").attr("class", "scroll").append("table");
  const head = table.append("tr");
  for (const i of used) head.append("th").attr("scope", "col").attr("class", columnClass(columns[i])).text(columns[i].name);
  for (const row of rows) {
    const line = table.append("tr");
    for (const i of used) addCell(line, columns[i], row[i]);
  }
}
