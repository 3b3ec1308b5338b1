// The report on one JVM: its sections, and the picked phase that ties three of them together.

function phaseCards(jvm) {
  const phases = readPhases(jvm);
  if (!phases.length) return card("Phases", "Phases", remark("There was no GC in this time."));
  const worst = phases[jvm.details[0].row];
  phases.sort((a, b) => a.start - b.start);
  const detail = card("Detail", null);
  const pick = (phase) => {
    fill(detail, phaseDetail(phase));
    timeline.mark(phase);
    table.mark(phase);
  };
  const timeline = new Timeline(jvm, phases, pick);
  const onPick = (phase) => {
    pick(phase);
    detail.scrollIntoView({ block: "nearest" });
  };
  const table = new Table(phaseColumns(jvm), phases, { sortBy: "Wall", onPick });
  const text = (phase) => `${phase.title} ${phase.kind} ${phase.trigger ?? ""} ${CAUSES[phase.cause].title}`;
  const filter = filterBox(table, phases, "Filter by name, GC(id), kind or cause", text);
  pick(worst);
  return [timelineCard(timeline), detail, card("Phases", ["Phases", filter], table.element)];
}

function aboutCard(jvm) {
  const { report } = DATA;
  const origin = facts(
    `gcwhy ${report.version}`,
    jvm.source && `phases from ${jvm.source}`,
    report.kernel && `Linux ${report.kernel}`,
    known(report.events) && plural(report.events, "event"),
    known(report.lost_events) && `${count(report.lost_events)} lost`,
    known(report.own_cpu_ms) && `gcwhy used ${duration(report.own_cpu_ms)} of CPU`,
    hasColumn(jvm, "epoch_offset_ms") && !known(jvm.utc_offset_s) && "times are UTC",
  );
  return card("", "About this report", origin, bullets([...report.notes, ...jvm.notes]));
}

function warning() {
  const { lost_events: lost, sampled } = DATA.report;
  if (lost > 0) return h("p.warning", `${plural(lost, "event")} lost: the time they touch is shown as unknown.`);
  return sampled && h("p.warning", "Sampled from /proc, without BPF: the figures are coarse.");
}

function reportPage(jvm, index) {
  return [
    jvmHeading(jvm, index),
    warning(),
    verdictCard(jvm),
    totalsCard(jvm),
    phaseCards(jvm),
    flameCard(index, "Flame graph"),
    groupsCard(jvm),
    functionsCard(jvm),
    threadsCard(jvm),
    aboutCard(jvm),
  ];
}

function reportChoice(jvm, index) {
  const name = jvmName(jvm, index) + (jvm.is_past ? ", log before the trace" : "");
  const { verdict } = jvm;
  const cause = verdict.cause === "none" ? "" : `, ${CAUSES[verdict.cause].label}`;
  return `${name}: ${severityOf(verdict).title}${cause}, ${plural(jvm.pauses.count, "pause")}`;
}
