// All that the page holds about one phase.

function phaseFacts(phase) {
  const undisturbed = phase.detail?.undisturbed_ms;
  const { user_ms: user, sys_ms: sys, real_ms: real, after_kb: after } = phase.cells;
  return facts(
    phase.when,
    phase.trigger,
    phase.reason !== "none" && `reason: ${CAUSES[phase.reason].label}`,
    phase.detail?.traits?.join(", ").replaceAll("_", " "),
    known(undisturbed) && `about ${duration(undisturbed)} if undisturbed`,
    known(user) && `logged user ${duration(user)}, sys ${duration(sys)}, real ${duration(real)}`,
    known(after) && `heap ${phase.heap}`,
  );
}

// What a stall waited for, and how near a cycle came to causing one.
function raceFacts({ awaited, margin, cells }) {
  const spare = margin > 0 ? duration(margin) : "no time";
  return [
    awaited && h("p", "It waited for ", h("b", withGc(awaited, cells.awaited_gc)), "."),
    known(margin) && h("p", "Its cycle ended with ", h("b", spare), " to spare before the heap ran out."),
  ];
}

function blameTable(blames) {
  const columns = [
    textColumn("Culprit", culpritName),
    textColumn("Cgroup", (blame) => blame.owner ?? blame.cgroup ?? UNKNOWN),
    textColumn("Cause", (blame) => blame.cause, (blame) => tag(CAUSES[blame.cause])),
    timeColumn("Cost", (blame) => blame.wall_ms),
  ];
  return new Table(columns, blames, { sortBy: "Cost", pageSize: 6 }).element;
}

// The sections that are open stay so from one phase to the next.
const unfolded = new Set();

function folded(title, rows, make) {
  if (!rows?.length) return null;
  const ontoggle = (event) => unfolded[event.target.open ? "add" : "delete"](title);
  const summary = h("summary", title, " ", h("span.soft", count(rows.length)));
  return h("details", { open: unfolded.has(title), ontoggle }, summary, make(rows));
}

function missingDetail(phase) {
  const command = `gcwhy report ${DATA.report.input} --gc ${phase.gc} -o gc.html`;
  const traced = isTraced(phase.jvm);
  if (phase.detail && (phase.detail.lanes || !traced)) return null;
  return remark(
    `The page has the ${traced ? "threads' lanes" : "sub-phases"} of the longest phases only. `,
    known(phase.gc) && !phase.jvm.is_past && ["For this one: ", h("code", command)],
  );
}

function phaseDetail(phase) {
  const { detail, jvm } = phase;
  const stopped = DATA.stops[phase.kind] ? "stopped" : "took";
  const cause = CAUSES[phase.cause];
  return [
    h("h2", `${phase.title}: ${stopped} ${duration(phase.wall)}`),
    phaseFacts(phase),
    isTraced(jvm) ? breakdown(phase.segments) : h("p", tag(cause, `Inferred from the log: ${cause.title}`)),
    raceFacts(phase),
    detail?.reading && h("p", detail.reading),
    detail?.lanes && laneChart(jvm, detail),
    missingDetail(phase),
    folded("Culprits", detail?.blame, blameTable),
    folded("Threads", detail?.threads, (threads) => threadTable(threads).element),
    folded("Sub-phases", detail?.steps, () => cpuAgainstReal([{ ...detail, total_ms: detail.wall_ms }], true)),
  ];
}
