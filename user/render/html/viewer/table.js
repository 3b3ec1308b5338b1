// A table that sorts and pages, so that it is as quick with 100,000 rows as with ten.
//
// A column is { title, value(row), show(row), kind }: `value` sorts it, `show` fills its cells, and
// `kind` is their class, "number" unless given. Unknown values sort last in either direction.

const timeColumn = (title, value) => ({ title, value, show: (row) => duration(value(row)) });
const countColumn = (title, value) => ({ title, value, show: (row) => count(value(row)) });
const textColumn = (title, value, show) => ({ title, value, show, kind: "words" });
const barColumn = (title, show) => ({ title, show, kind: "wide" });

function sortRows(rows, column, direction) {
  const keyed = rows.map((row) => ({ row, key: column.value(row) }));
  keyed.sort((a, b) => {
    if (!known(a.key) || !known(b.key)) return known(b.key) - known(a.key);
    return a.key < b.key ? -direction : a.key > b.key ? direction : 0;
  });
  return keyed.map((entry) => entry.row);
}

class Table {
  // `sortBy` is the title of the column to start with, largest first. `onPick` makes rows clickable.
  constructor(columns, rows, { sortBy, pageSize = 12, onPick } = {}) {
    Object.assign(this, { columns, pageSize, onPick, direction: -1 });
    this.sortColumn = columns.find((column) => column.title === sortBy);
    this.headings = columns.map((column) => {
      const content = column.value ? button(column.title, () => this.sort(column)) : column.title;
      return h(`th.${column.kind ?? "number"}`, { scope: "col" }, content);
    });
    this.body = h("tbody");
    this.position = h("span");
    this.previous = button("Previous", () => this.showPage(this.page - 1));
    this.next = button("Next", () => this.showPage(this.page + 1));
    this.pager = h("div.pager", this.position, this.previous, this.next);
    const table = h("table", h("thead", h("tr", this.headings)), this.body);
    this.element = h("div", h("div.scroll", table), this.pager);
    this.setRows(rows);
  }

  setRows(rows) {
    this.rows = this.sortColumn ? sortRows(rows, this.sortColumn, this.direction) : rows;
    const order = this.direction > 0 ? "ascending" : "descending";
    this.headings.forEach((heading, at) => {
      heading.ariaSort = this.columns[at] === this.sortColumn ? order : null;
    });
    this.showPage(0);
  }

  sort(column) {
    this.direction = column === this.sortColumn ? -this.direction : column.kind?.startsWith("words") ? 1 : -1;
    this.sortColumn = column;
    this.setRows(this.rows);
  }

  showPage(page) {
    const first = page * this.pageSize;
    this.page = page;
    this.shown = this.rows.slice(first, first + this.pageSize);
    fill(this.body, this.shown.map((row) => this.makeRow(row)));
    const last = first + this.shown.length;
    fill(this.position, last ? `${count(first + 1)}–${count(last)} of ${count(this.rows.length)}` : "None");
    this.previous.disabled = page === 0;
    this.next.disabled = last === this.rows.length;
    this.pager.hidden = last > 0 && this.rows.length <= this.pageSize;
    this.mark(this.marked);
  }

  makeRow(row) {
    const cell = ({ kind = "number", value, show = value }) => h(`td.${kind}`, show(row));
    const element = h("tr", this.columns.map(cell));
    if (!this.onPick) return element;
    element.tabIndex = 0;
    element.onclick = () => this.onPick(row);
    element.onkeydown = (event) => {
      if (event.key === "Enter" || event.key === " ") this.onPick(row);
      else if (event.key === "ArrowDown") element.nextSibling?.focus();
      else if (event.key === "ArrowUp") element.previousSibling?.focus();
      else return;
      event.preventDefault();
    };
    return element;
  }

  mark(row) {
    this.marked = row;
    this.shown.forEach((one, at) => this.body.children[at].classList.toggle("picked", one === row));
  }
}

// A box that narrows a table to the rows whose text(row) holds what is typed.
function filterBox(table, rows, placeholder, text) {
  const oninput = (event) => {
    const query = event.target.value.trim().toLowerCase();
    table.setRows(rows.filter((row) => text(row).toLowerCase().includes(query)));
  };
  return h("input", { type: "search", placeholder, ariaLabel: placeholder, oninput });
}
