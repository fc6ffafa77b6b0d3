/* exported drawTable, revealRow, drawDetail */

/** A table with fewer rows needs no filter. */
const fewestFiltered = 6;
const rowsPerStep = 200;

/** @type {WeakMap<Element, SortedTable>} */
const tables = new WeakMap();

/**
 * @param {Box} box
 * @param {TableData} data
 * @param {string} id
 */
function drawTable(box, data, id) {
  tables.set(box.node(), new SortedTable(box, data, id));
}

/**
 * Shows the row of a label, in the first table after a figure.
 * @param {Box} figure
 * @param {string} label
 */
function revealRow(figure, label) {
  let next = figure.node().closest("figure");
  while (next && !tables.has(next)) next = next.nextElementSibling;
  tables.get(next)?.reveal(label);
}

/** Sorts and filters all the rows, but puts only the first few in the page. */
class SortedTable {
  /**
   * @param {Box} box
   * @param {TableData} data
   * @param {string} id
   */
  constructor(box, data, id) {
    this.box = box;
    this.data = data;
    this.id = id;
    this.all = Array.from(data.columns[0]?.text ?? [], (_, row) => row);
    this.sorted = this.all;
    this.kept = this.all;
    this.limit = data.first;
    this.query = "";
    /** The column that sorts, counted from 1, and negative if it descends. It is 0 for the report's own order. */
    this.order = 0;
    /** A table about functions leads to their places. Any other opens its rows where they are. */
    this.opensInPlace = Boolean(data.details && !data.about);
    /** @type {Set<number>} */
    this.opened = new Set();

    const tools = box.insert("div", ".scroll").attr("class", "tools").property("hidden", this.all.length < fewestFiltered);
    this.search = addSearch(tools, "Filter rows", (query) => {
      this.filter(query);
      this.remember();
    });
    this.status = tools.append("span").attr("class", "hint").attr("role", "status");
    this.more = addButton(box, "Show more rows", () => {
      this.limit += rowsPerStep;
      this.draw();
    }).attr("class", "more");
    this.drawHead();
    address.follow(() => this.restore());
  }

  remember() {
    address.set({ [`${this.id}.filter`]: this.query, [`${this.id}.sort`]: this.order ? String(this.order) : "" }, { part: this.id });
  }

  restore() {
    const [query, order] = [address.get(`${this.id}.filter`), Number(address.get(`${this.id}.sort`))];
    if (query === this.query && order === this.order && this.status.text()) return;
    this.search.property("value", query);
    this.sort(order);
    this.filter(query);
  }

  drawHead() {
    const head = this.box.select("thead tr").text("");
    if (this.opensInPlace) head.append("td").attr("class", "opener");
    this.data.columns.forEach((column, i) => {
      const cell = head.append("th").attr("scope", "col").attr("class", this.columnClass(i)).attr("title", column.name);
      // The third click restores the report's own order.
      const orders = column.numeric ? [-i - 1, i + 1] : [i + 1, -i - 1];
      addButton(cell, column.name, () => {
        this.sort(orders[orders.indexOf(this.order) + 1] ?? 0);
        this.filter(this.query);
        this.remember();
      });
    });
  }

  /** @param {number} column */
  columnClass(column) {
    return column === 0 && this.data.about ? "subject" : columnClass(this.data.columns[column]);
  }

  /** @param {number} order */
  sort(order) {
    const column = this.data.columns[Math.abs(order) - 1];
    this.order = column ? order : 0;
    this.sorted = column ? this.all.toSorted(rowOrder(column, Math.sign(order))) : this.all;
    const direction = order > 0 ? "ascending" : "descending";
    this.box.selectAll("thead th").attr("aria-sort", (_, i) => (i + 1 === Math.abs(order) ? direction : null));
  }

  /** @param {string} query */
  filter(query) {
    const matches = names.either(matcher(query));
    this.query = query;
    this.kept = query ? this.sorted.filter((row) => this.data.columns.some((column) => matches(column.text[row]))) : this.sorted;
    this.draw();
  }

  /**
   * A row that is filtered out, or far down, is put first.
   * @param {string} label
   */
  reveal(label) {
    const about = this.data.about;
    const row = about ? this.data.columns[0].text.indexOf(label) : -1;
    if (!about || row < 0) return;
    if (!this.kept.slice(0, this.limit).includes(row)) this.kept = [row, ...this.kept.filter((other) => other !== row)];
    this.draw();
    const line = this.box.node().querySelector("tbody").children[this.kept.indexOf(row)];
    focusOn(line.querySelector("a"));
    address.set({}, { part: this.id });
    places.open(about.functions[row], about.scope, false);
    line.scrollIntoView({ block: "center" });
  }

  draw() {
    const shown = this.kept.slice(0, this.limit);
    const body = this.box.select("tbody").text("");
    for (const row of shown) this.drawRow(body.append("tr"), row);
    const total = count(this.all.length, "row");
    const kept = this.query ? `${this.kept.length.toLocaleString("en")} matching, of ${total}` : total;
    const status = shown.length < this.kept.length ? `The first ${shown.length.toLocaleString("en")} of ${kept}` : kept;
    this.status.text(this.query && !this.kept.length ? noMatch(this.query) : status);
    this.more.property("hidden", shown.length === this.kept.length);
  }

  /**
   * @param {Box} line
   * @param {number} row
   */
  drawRow(line, row) {
    const { about, columns } = this.data;
    const opener = this.opensInPlace && line.append("td").attr("class", "opener");
    columns.forEach((column, i) => addCell(line, this.columnClass(i), column.text[row]).classed(column.tone?.[row] ?? "plain", true));
    const name = about?.functions[row] ?? -1;
    if (about && names.placed.has(name)) {
      line.attr("data-function", name).classed("current", name === places.name);
      onRowClick(line, () => {
        focusOn(line.select("a").node());
        address.set({}, { part: this.id });
        places.open(name, about.scope);
        line.node().scrollIntoView({ block: "nearest" });
      });
    }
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
      drawDetail(below.append("td").attr("colspan", this.data.columns.length + 1).append("div"), detail, this.data.detailColumns ?? [], "Details");
      line.node().after(below.node());
    };
    onRowClick(line, () => {
      if (!this.opened.delete(row)) this.opened.add(row);
      show();
    });
    show();
  }
}

/**
 * The row's own name counts as the row. Another link does not, nor does selecting text to copy it.
 * @param {Box} line
 * @param {() => void} act
 */
function onRowClick(line, act) {
  line.classed("opens", true).on("click", (/** @type {MouseEvent} */ event) => {
    const control = /** @type {Element} */ (event.target).closest("a, button");
    if (control?.matches("a") && control.getAttribute("data-name") !== line.attr("data-function")) return;
    if (event.ctrlKey || event.metaKey || event.shiftKey || (!control && getSelection()?.type === "Range")) return;
    event.preventDefault();
    event.stopPropagation();
    act();
  });
}

/** @param {ColumnData} column */
function columnClass(column) {
  return column.numeric ? "number" : "text";
}

/**
 * @param {Box} line
 * @param {string} classes
 * @param {string} text
 */
function addCell(line, classes, text) {
  const cell = line.append("td").attr("class", classes);
  if (classes === "number" || (classes === "text" && names.spell(text).length <= 24)) return addText(cell, text);
  addText(cell.classed("long", true).append("div"), text, classes === "subject" ? "short" : "brief");
  return cell;
}

/**
 * What was not measured comes last in either direction.
 * @param {ColumnData} column
 * @param {number} direction
 * @returns {(a: number, b: number) => number}
 */
function rowOrder({ value, text: marked }, direction) {
  const { compare } = new Intl.Collator("en", { numeric: true });
  const text = value ? [] : marked.map((label) => names.spell(label));
  if (!value) return (a, b) => Number(!text[a]) - Number(!text[b]) || direction * compare(text[a], text[b]);
  return (a, b) => Number(value[a] === null) - Number(value[b] === null) || direction * ((value[a] ?? 0) - (value[b] ?? 0));
}

/**
 * @param {Box} box
 * @param {DetailData} detail
 * @param {ColumnData[]} columns
 * @param {string} title
 */
function drawDetail(box, { notes = [], code, rows }, columns, title) {
  for (const note of notes) addText(box.append("p"), note);
  if (code) box.append("pre").text(code.join("\n"));
  if (!rows) return;
  const used = [...columns.keys()].filter((i) => rows.some((row) => row[i]));
  const table = box.append("div").attr("class", "scroll").attr("tabindex", 0).attr("role", "group").attr("aria-label", title).append("table");
  const head = table.append("tr");
  for (const i of used) head.append("th").attr("scope", "col").attr("class", columnClass(columns[i])).text(columns[i].name);
  // A share's cell is filled in proportion to the largest.
  const share = (/** @type {string} */ text) => (text.endsWith("%") ? parseFloat(text) || 0 : 0);
  const most = Math.max(...rows.flatMap((row) => used.filter((i) => columns[i].numeric).map((i) => share(row[i]))));
  for (const row of rows) {
    const line = table.append("tr");
    for (const i of used) {
      const cell = addCell(line, columnClass(columns[i]), row[i]);
      if (columns[i].numeric && most > 0) cell.classed(`filled side-${i}`, true).style("--fill", `${(100 * share(row[i])) / most}%`);
    }
  }
}
