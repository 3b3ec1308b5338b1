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
  const { colour, title } = CAUSES[finding.cause];
  const fraction = (share) => h("i", { style: { background: colour, width: `${100 * share}%` } });
  const row = (one) => {
    const caption = h("div", name(one), " ", h("span.soft", place(one)));
    return [h("b", percent(one.share)), h("div", caption, h("div.bar.thin", { title }, fraction(one.share)))];
  };
  const shown = culprits.slice(0, 5).filter((one, at) => at === 0 || one.share >= 0.01);
  const rest = culprits.slice(shown.length);
  return [
    h("div.culprits", shown.map(row)),
    rest.length > 0 && remark(`and ${rest.length} more, with ${percent(sum(rest.map((one) => one.share)))}`),
  ];
}

function poolTable(allPools) {
  // A pool's idle threads are blocked, and would dwarf the rest.
  const pools = allPools.map((pool) => ({ ...pool, blocked_ms: null }));
  const columns = [
    { title: "Pool", value: (pool) => pool.name, kind: "words.whole" },
    countColumn("Threads", (pool) => pool.threads),
    timeColumn("Denied", (pool) => pool.denied_ms),
    ...stateColumns(pools, (pool) => pool, DATA.states),
    barColumn("By state", (pool) => stackedBar(byState(pool))),
  ];
  return h(
    "div.pools",
    h("h3", "Pools that suffered"),
    new Table(columns, pools, { sortBy: "Denied", pageSize: 6 }).element,
    remark("Denied is a pool's part of the application's wall time. The states are summed over its threads."),
  );
}

function findingBody(finding, culprits, adviceLabel) {
  const column = (title, items, content = bullets(items)) => items.length > 0 && h("div", h("h3", title), content);
  const who = column("Who", culprits, culpritList(finding, culprits));
  return [
    h("div.columns", column(adviceLabel, finding.advice), column("Evidence", finding.evidence), who),
    finding.pools.length > 0 && poolTable(finding.pools),
  ];
}

function heapTiles({ live_bytes: live, limit_bytes: limit, ...heap }) {
  const rate = (label, bytes) => known(bytes) && tile(label, `${byteSize(bytes)}/s`);
  return [
    (known(live) || known(limit)) && tile("Live heap", byteSize(live), known(limit) && `of ${byteSize(limit)}`),
    rate("Allocated", heap.allocated_bytes_per_s),
    rate("Promoted", heap.promoted_bytes_per_s),
  ];
}

function causeList(title, causes) {
  const names = causes.map((cause) => CAUSES[cause].label);
  return names.length > 0 && h("span", h("b", title), " ", names.join(", "));
}

function verdictCard({ verdict, evidence, harm, heap, span_ms: span, culprit_groups: culprits }) {
  const basis = evidence === "log" ? "the log" : "samples";
  const { label: adviceLabel, colour } = severityOf(verdict);
  const other = (finding, at) =>
    h(
      "div.also",
      h("p", "Also: ", tag(CAUSES[finding.cause], finding.summary)),
      findingBody(finding, culprits[at + 1], verdict.advice.length ? "Then" : adviceLabel),
    );
  const element = leadCard(
    "Verdict",
    h("h3", verdict.inferred ? `Verdict, inferred from ${basis}` : "Verdict"),
    h("p.summary", severityBadge(verdict), " ", verdict.summary),
    h("div.tiles.harm", harmTiles(harm, known(DATA.report.gc_id) ? null : span), heapTiles(heap)),
    findingBody(verdict, culprits[0], adviceLabel),
    verdict.damage.length > 0 && [h("h3", "What followed"), bullets(verdict.damage)],
    verdict.other_findings.map(other),
    h("p", verdict.saturation),
    h(
      "p.excluded",
      causeList("Could also be", verdict.alternatives),
      causeList("Ruled out", verdict.ruled_out),
      causeList("Not measurable", verdict.not_measurable),
    ),
  );
  element.style.borderLeftColor = colour;
  return element;
}

// Where the time of some kinds of phase went, in all.
function totalBreakdown(title, groups) {
  const total = (part) => sum(groups.map((group) => group.wall_by_cause_ms?.[part.name]));
  const segments = DATA.parts.map((part) => ({ ...part, value: total(part) }));
  return totalOf(segments) > 0 && h("div", h("h3", `${title}: ${duration(totalOf(segments))}`), breakdown(segments));
}

function totalsCard({ pauses, groups }) {
  const tiles = [
    tile("Pauses", count(pauses.count)),
    tile("Paused in all", duration(pauses.total_ms)),
    tile("Median", duration(pauses.p50_ms)),
    tile("99th percentile", duration(pauses.p99_ms)),
    tile("Longest pause", duration(pauses.max_ms)),
  ];
  const breakdowns = [
    totalBreakdown("Stopped time", groups.filter((group) => DATA.stops[group.kind])),
    totalBreakdown("Threads stalled", groups.filter((group) => group.kind === "stall")),
    totalBreakdown("Concurrent time", groups.filter((group) => group.kind === "concurrent")),
  ];
  return card("", null, h("div.tiles", tiles), h("div.columns", breakdowns));
}
