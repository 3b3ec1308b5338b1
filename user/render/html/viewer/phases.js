// A JVM's phases, from the columns that html_phases.c wrote, and the table of them.

function undoSteps(column) {
  let last = 0;
  return column?.map((step) => (step === null ? null : (last += step)));
}

class Phase {
  constructor(jvm, columns, row) {
    const { name, trigger, kind, cause } = columns.labels[columns.label[row]];
    const wall = columns.wall_us?.[row];
    this.jvm = jvm;
    this.row = row;
    this.name = name;
    this.trigger = trigger;
    this.kind = kind;
    this.cause = cause;
    this.gc = columns.gc?.[row];
    this.start = columns.start_us[row] / 1000;
    this.wall = known(wall) ? wall / 1000 : null;
    this.epochOffset = columns.epoch_offset_ms?.[row];
    this.user = columns.user_ms?.[row];
    this.sys = columns.sys_ms?.[row];
    this.real = columns.real_ms?.[row];
    this.before = columns.before_kb?.[row];
    this.after = columns.after_kb?.[row];
    this.capacity = columns.capacity_kb?.[row];
  }

  get end() {
    return this.start + this.wall;
  }

  get title() {
    return known(this.gc) ? `GC(${this.gc}) ${this.name}` : this.name;
  }

  get traced() {
    return known(this.jvm.rows.parts_us.work?.[this.row]);
  }

  // From a log alone, the whole phase takes the colour of its inferred cause.
  get segments() {
    if (!this.traced) return [{ ...PARTS[this.cause], value: this.wall }];
    const parts = Object.entries(this.jvm.rows.parts_us);
    return parts.map(([name, column]) => ({ ...PARTS[name], value: column[this.row] / 1000 }));
  }

  get when() {
    const { clock, origin_ms: origin } = this.jvm.rows;
    if (known(this.epochOffset)) return dateTime(Math.floor(this.start) + this.epochOffset, this.jvm);
    if (clock === "none") return `no. ${this.row + 1}`;
    return `${((this.start + (clock === "uptime" ? origin : 0)) / 1000).toFixed(3)} s`;
  }

  get heap() {
    return known(this.after) ? `${kilobytes(this.before)} → ${kilobytes(this.after)}` : UNKNOWN;
  }
}

// In order of time.
function readPhases(jvm) {
  const columns = { ...jvm.rows };
  for (const name of ["gc", "start_us", "epoch_offset_ms", "before_kb", "after_kb", "capacity_kb"]) {
    columns[name] = undoSteps(columns[name]);
  }
  const phases = (columns.label ?? []).map((_, row) => new Phase(jvm, columns, row));
  for (const detail of jvm.details) phases[detail.row].detail = detail;
  return phases.sort((a, b) => a.start - b.start);
}

const stopsApplication = (phase) => phase.kind !== "concurrent";

function phaseColumns(jvm) {
  const traced = jvm.evidence === "trace";
  const causeTitle = (phase) => PARTS[phase.cause].title;
  return [
    { ...textColumn("Start", (phase) => phase.start), show: (phase) => phase.when },
    { ...countColumn("GC", (phase) => phase.gc), show: (phase) => phase.gc ?? UNKNOWN },
    textColumn("Phase", (phase) => phase.name),
    timeColumn("Wall", (phase) => phase.wall),
    traced && barColumn("By cause", (phase) => stackedBar(phase.segments)),
    {
      ...textColumn(traced ? "Cause" : "Inferred cause", causeTitle),
      show: (phase) => tag(PARTS[phase.cause]),
    },
    jvm.rows.user_ms && timeColumn("User", (phase) => phase.user),
    jvm.rows.sys_ms && timeColumn("Sys", (phase) => phase.sys),
    jvm.rows.after_kb && { title: "Heap", value: (phase) => phase.after, show: (p) => p.heap },
  ].filter(Boolean);
}

function phaseTable(jvm, phases, onPick) {
  const table = new Table(phaseColumns(jvm), phases, { sortBy: "Wall", onPick });
  const text = (phase) =>
    `${phase.title} ${phase.kind} ${phase.trigger ?? ""} ${PARTS[phase.cause].title}`;
  const filter = filterBox(table, phases, "Filter by name, GC(id), kind or cause", text);
  return { table, element: card("Phases", ["Phases", filter], table.element) };
}
