// The top of the report: which JVM, what happened, who did it and what to do.

function jvmHeading(jvm, index) {
  const quota = jvm.quota_millicpus;
  const workers = [
    known(jvm.parallel_workers) && `${jvm.parallel_workers} pause`,
    known(jvm.concurrent_workers) && `${jvm.concurrent_workers} concurrent`,
  ].filter(Boolean);
  const evidence = isTraced(jvm) ? "traced" : jvm.is_past ? "log before the trace" : "log only";
  const setting = facts(
    runtimeName(jvm),
    known(jvm.cpus) && plural(jvm.cpus, "CPU"),
    known(quota) && (quota ? `quota of ${plural(quota / 1000, "CPU")}` : "no quota"),
    workers.length && `${workers.join(" + ")} workers`,
    jvm.owner,
    known(jvm.span_ms) ? `${evidence}, ${duration(jvm.span_ms)}` : evidence,
    known(DATA.report.gc_id) && `GC(${DATA.report.gc_id}) only`,
  );
  return h("div.identity", h("h1", jvmName(jvm, index)), setting);
}

function culpritList(finding, culprits) {
  const name = (one) => (one.count > 1 ? `${one.name} ×${one.count}` : culpritName(one));
  const place = (one) => one.owner ?? (one.cgroup !== "/" && one.cgroup);
  const { colour, title } = PARTS[finding.cause];
  const fraction = (share) => h("i", { style: { background: colour, width: `${100 * share}%` } });
  const row = (one) => {
    const caption = h("div", name(one), " ", h("span.soft", place(one)));
    return [h("b", percent(one.share)), h("div", caption, h("div.bar.thin", { title }, fraction(one.share)))];
  };
  const rest = culprits.slice(5);
  return [
    h("div.culprits", culprits.slice(0, 5).map(row)),
    rest.length > 0 && remark(`and ${rest.length} more, with ${percent(sum(rest.map((one) => one.share)))}`),
  ];
}

function findingBody(finding, culprits) {
  const column = (title, items, content = bullets(items)) => items.length > 0 && h("div", h("h3", title), content);
  const who = column("Who", culprits, culpritList(finding, culprits));
  return h("div.columns", who, column("Evidence", finding.evidence), column("Do now", finding.advice));
}

function causeList(title, causes) {
  const names = causes.map((cause) => PARTS[cause].label);
  return names.length > 0 && h("span", h("b", title), " ", names.join(", "));
}

function verdictCard({ verdict, evidence, culprit_groups: [culprits, ...otherCulprits] }) {
  const basis = evidence === "log" ? "the log" : "samples";
  const other = (finding, at) => {
    const summary = h("summary", "Also: ", tag(PARTS[finding.cause], finding.summary));
    return h("details", summary, findingBody(finding, otherCulprits[at]));
  };
  const element = leadCard(
    "Verdict",
    h("h3", verdict.inferred ? `Verdict, inferred from ${basis}` : "Verdict"),
    h("p.summary", verdict.summary),
    findingBody(verdict, culprits),
    verdict.damage.length > 0 && [h("h3", "What followed"), bullets(verdict.damage)],
    verdict.other_findings.map(other),
    h(
      "p.excluded",
      causeList("Could also be", verdict.alternatives),
      causeList("Ruled out", verdict.ruled_out),
      causeList("Not measurable", verdict.not_measurable),
    ),
  );
  element.style.borderLeftColor = PARTS[verdict.cause].colour;
  return element;
}

// Where the time of some kinds of phase went, in all.
function totalBreakdown(title, groups) {
  const total = (part) => sum(groups.map((group) => group.wall_by_cause_ms?.[part.name]));
  const segments = DATA.parts.map((part) => ({ ...part, value: total(part) }));
  return totalOf(segments) > 0 && h("div", h("h3", `${title}: ${duration(totalOf(segments))}`), breakdown(segments));
}

function totalsCard({ pauses, groups, span_ms: span }) {
  const tiles = [
    tile("Pauses", count(pauses.count)),
    tile("Paused in all", duration(pauses.total_ms)),
    tile("Share of the time", known(DATA.report.gc_id) ? UNKNOWN : percent(pauses.total_ms / span)),
    tile("Median", duration(pauses.p50_ms)),
    tile("99th percentile", duration(pauses.p99_ms)),
    tile("Longest", duration(pauses.max_ms)),
  ];
  const breakdowns = [
    totalBreakdown("Stopped time", groups.filter((group) => DATA.stops[group.kind])),
    totalBreakdown("Threads stalled", groups.filter((group) => group.kind === "stall")),
    totalBreakdown("Concurrent time", groups.filter((group) => group.kind === "concurrent")),
  ];
  return card("", null, h("div.tiles", tiles), h("div.columns", breakdowns));
}
