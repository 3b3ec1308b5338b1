// A JVM's phases, from the rows that html/phases.c wrote, and the table of them.

class Phase {
  constructor(jvm, row, label, cells) {
    Object.assign(this, { jvm, row, cells, gc: cells.gc }, label);
    this.start = cells.start_us / 1000;
    this.wall = known(cells.wall_us) ? cells.wall_us / 1000 : null;
    this.end = this.start + this.wall;
  }

  get title() {
    return withGc(this.name, this.gc);
  }

  // From a log alone, the whole phase takes the colour of its inferred cause.
  get segments() {
    if (!isTraced(this.jvm)) return [{ ...CAUSES[this.cause], value: this.wall }];
    return partsOf(this.jvm).map((part) => ({ ...part, value: this.cells[part.name] / 1000 }));
  }

  get when() {
    const { clock, origin_ms: origin } = this.jvm.rows;
    const offset = this.cells.epoch_offset_ms;
    if (known(offset)) return dateTime(Math.floor(this.start) + offset, this.jvm);
    if (clock === "none") return `no. ${this.row + 1}`;
    return `${((this.start + (clock === "uptime" ? origin : 0)) / 1000).toFixed(3)} s`;
  }

  get heap() {
    const { before_kb: before, after_kb: after } = this.cells;
    return known(after) ? `${kilobytes(before)} → ${kilobytes(after)}` : UNKNOWN;
  }
}

const hasColumn = (jvm, name) => name in jvm.rows.in_steps;
const partsOf = (jvm) => DATA.parts.filter((part) => hasColumn(jvm, part.name));

function readPhases(jvm) {
  const { in_steps: inSteps, cells: numbers, labels } = jvm.rows;
  const phases = [];
  const last = {};
  for (let at = 0; at < numbers.length; ) {
    const label = labels[numbers[at++]];
    const cells = {};
    for (const name in inSteps) {
      cells[name] = numbers[at++];
      if (inSteps[name] && known(cells[name])) last[name] = cells[name] += last[name] ?? 0;
    }
    phases.push(new Phase(jvm, phases.length, label, cells));
  }
  for (const detail of jvm.details) phases[detail.row].detail = detail;
  // Only the last phase of a cycle has its margin, which holds for the others too.
  const ends = phases.filter((phase) => known(phase.gc) && known(phase.cells.margin_ms));
  const margins = new Map(ends.map((phase) => [phase.gc, phase.cells.margin_ms]));
  for (const phase of phases) phase.margin = phase.cells.margin_ms ?? margins.get(phase.gc);
  return phases;
}

function phaseColumns(jvm) {
  const traced = isTraced(jvm);
  const causeTitle = (phase) => CAUSES[phase.cause].title;
  return [
    textColumn("Start", (phase) => phase.start, (phase) => phase.when),
    { title: "GC", value: (phase) => phase.gc, show: (phase) => phase.gc ?? UNKNOWN },
    textColumn("Phase", (phase) => phase.name),
    timeColumn("Wall", (phase) => phase.wall),
    traced && barColumn("By cause", (phase) => stackedBar(phase.segments)),
    textColumn(traced ? "Cause" : "Inferred cause", causeTitle, (phase) => tag(CAUSES[phase.cause])),
    hasColumn(jvm, "user_ms") && timeColumn("User", (phase) => phase.cells.user_ms),
    hasColumn(jvm, "sys_ms") && timeColumn("Sys", (phase) => phase.cells.sys_ms),
    hasColumn(jvm, "margin_ms") && timeColumn("Margin", (phase) => phase.cells.margin_ms),
    hasColumn(jvm, "after_kb") && { title: "Heap", value: (p) => p.cells.after_kb, show: (p) => p.heap },
  ].filter(Boolean);
}
