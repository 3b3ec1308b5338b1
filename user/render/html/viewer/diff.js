// The comparison of one application's runs.

const SIDES = ["before", "after"];

function sideColumn(jvm, side) {
  const { runs, harm, cause, summary, span_ms: span } = jvm[side];
  const run = runs.at(-1);
  const setting = facts(
    known(span) ? `${run.evidence} of ${duration(span)}` : run.evidence,
    runs.length > 1 ? `${runs.length} runs pooled` : known(run.pid) && `pid ${run.pid}`,
    runtimeName(run),
  );
  return h(
    "div",
    h("h3", side),
    h("p.summary", severityBadge(jvm[side])),
    h("div.tiles.harm", harmTiles(harm, span)),
    h("p", runs.length > 1 && "In the worst run: ", cause === "none" ? summary : tag(CAUSES[cause], summary)),
    h("p", h("b", DATA.diff[side])),
    setting,
  );
}

function changeBadge(phase) {
  const p = phase.p_value;
  const remarks = [
    phase.few_samples && known(p) && phase.change !== "too_few" && "few samples",
    known(p) && p < 1 && (p < 0.001 ? "p < 0.001" : `p = ${p.toPrecision(2)}`),
  ];
  const badge = h(`span.badge.${phase.change}`, DATA.changes[phase.change]);
  return [badge, h("div.soft", remarks.filter(Boolean).join(", "))];
}

// Two lines in a cell, before above after. It sorts by the difference.
const pairColumn = (title, key, show) => ({
  title,
  value: (phase) => (phase.after[key] ?? NaN) - (phase.before[key] ?? NaN),
  show: (phase) => SIDES.map((side) => h(`div.${side}`, show(phase[side][key], phase[side]))),
});

function meanBars(phase) {
  const longest = Math.max(phase.before.mean_ms, phase.after.mean_ms);
  return SIDES.map((side) => {
    const { mean_by_cause_ms: parts, mean_ms: value } = phase[side];
    return h("div.paired", stackedBar(parts ? byPart(parts) : plainly("mean", value), longest));
  });
}

const comparedPhases = (jvm) =>
  jvm.phases.filter((phase) => phase.kind === "pause").length > 1 ? [jvm.pauses, ...jvm.phases] : jvm.phases;

function changesCard(jvm) {
  const p99 = (ms, side) => duration(ms) + (side.count > 0 && side.count < 100 ? "*" : "");
  const columns = [
    textColumn("Phase", (phase) => phase.name),
    textColumn("Change", (phase) => phase.change, changeBadge),
    textColumn("", null, () => SIDES.map((side) => h("div.soft", side))),
    pairColumn("Count", "count", count),
    pairColumn("A minute", "per_minute", (rate) => rate?.toFixed(1) ?? UNKNOWN),
    pairColumn("Median", "p50_ms", duration),
    pairColumn("p99", "p99_ms", p99),
    pairColumn("Longest", "max_ms", duration),
    pairColumn("Mean", "mean_ms", duration),
    barColumn("", meanBars),
  ];
  const seen = (part) =>
    jvm.phases.some((phase) => SIDES.some((side) => phase[side].mean_by_cause_ms?.[part.name]));
  return card(
    "Phases",
    "Phase by phase",
    new Table(columns, comparedPhases(jvm), { pageSize: 20 }).element,
    h("div.legend", DATA.parts.filter(seen).map((part) => tag(part))),
    remark(
      "A change is named when rank tests of the middle or the tail make chance unlikely, counting " +
        "every test made, and it is at least 5%. * With under 100 samples, p99 is just the longest.",
    ),
  );
}

function shiftsCard(jvm) {
  const shiftsOf = (phase) =>
    Object.entries(phase.shift_by_cause_ms ?? {}).map(([part, shift]) => ({ phase, part, shift }));
  const size = (row) => Math.abs(row.shift);
  const rows = comparedPhases(jvm).flatMap(shiftsOf).filter((row) => size(row) >= 0.001);
  if (!rows.length) return null;
  const mean = (side) => (row) => row.phase[side].mean_by_cause_ms[row.part] ?? 0;
  const columns = [
    textColumn("Phase", (row) => row.phase.name),
    textColumn("Cause", (row) => row.part, (row) => tag(CAUSES[row.part])),
    timeColumn("Before", mean("before")),
    timeColumn("After", mean("after")),
    { title: "Shift", value: size, show: (row) => h("b", row.shift > 0 ? "+" : "−", duration(size(row))) },
  ];
  return card("Causes", "Shift by cause, in the mean phase", new Table(columns, rows, { sortBy: "Shift" }).element);
}

function diffPage(jvm, index) {
  const [headline, ...rest] = jvm.summary.split(/(?<=\.) /);
  const sides = h("div.columns", SIDES.map((side) => sideColumn(jvm, side)));
  return [
    h("div.identity", h("h1", jvm.name ? `${jvm.name}, before and after` : "Before and after")),
    card("Harm", null, sides),
    leadCard("Result", h("h3", "Result for the phases"), h("p.summary", headline), h("p", rest.join(" "))),
    changesCard(jvm),
    flameCard(index, "Differential flame graph", remark(`${capital(jvm.scaling)}.`)),
    shiftsCard(jvm),
    DATA.diff.notes.length > 0 && card("", "Notes", bullets(DATA.diff.notes)),
  ];
}
