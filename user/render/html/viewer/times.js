// The tables that set CPU time against real time: for phases, functions and threads.

// A column for each of these states in which some row spent more than a trace of its time.
function stateColumns(rows, statesOf, states) {
  const value = (state) => (row) => statesOf(row)?.[`${state.name}_ms`];
  const matters = (state) => (row) =>
    value(state)(row) > Math.max(totalOf(byState(statesOf(row))) / 1000, 0.05);
  return states
    .filter((state) => state.name === "on_cpu" || rows.some(matters(state)))
    .map((state) => timeColumn(capital(state.title), value(state)));
}

const WAITING_STATES = DATA.states.filter((state) => state.name !== "on_cpu");

// The rows of a phase and its sub-phases. A phase's own time is what its sub-phases leave.
function phaseRows(group) {
  const steps = (group.steps ?? []).map((step) => {
    const cpu = step.crew?.on_cpu_ms;
    return { ...step, real: step.wall_ms, ownReal: step.wall_ms, cpu, ownCpu: cpu, isStep: true };
  });
  const cpu = group.crew?.on_cpu_ms;
  const own = (whole, key) => Math.max(whole - sum(steps.map((step) => step[key])), 0);
  const ownCpu = known(cpu) && steps.every((step) => known(step.cpu)) ? own(cpu, "cpu") : null;
  return [{ ...group, real: group.total_ms, ownReal: own(group.total_ms, "real"), cpu, ownCpu }, ...steps];
}

function cpuAgainstReal(groups, single) {
  const rows = groups.flatMap(phaseRows);
  const traced = rows.some((row) => row.crew);
  const blankForSteps = (column) => ({ ...column, show: (row) => !row.isStep && column.show(row) });
  const spread = [
    countColumn("Count", (row) => row.count),
    !traced && timeColumn("Median", (row) => row.p50_ms),
    !traced && timeColumn("p99", (row) => row.p99_ms),
    timeColumn("Longest", (row) => row.max_ms),
  ].filter(Boolean);
  const longest = largest(rows.map((row) => row.real));
  const columns = [
    textColumn("Phase", null, (row) => h(row.isStep ? "span.step" : "span", row.name)),
    single ? [] : spread.map(blankForSteps),
    timeColumn("Real", (row) => row.real),
    timeColumn("Own real", (row) => row.ownReal),
    traced
      ? [
          timeColumn("CPU", (row) => row.cpu),
          timeColumn("Own CPU", (row) => row.ownCpu),
          stateColumns(rows, (row) => row.crew, WAITING_STATES),
          barColumn("By state", (row) => row.crew && stackedBar(byState(row.crew))),
        ]
      : barColumn("", (row) => stackedBar(plainly("real", row.real), longest)),
  ];
  // Sorting would part the sub-phases from their phase.
  const unsorted = columns.flat(2).map((column) => ({ ...column, value: null }));
  return new Table(unsorted, rows, { pageSize: 30 }).element;
}

function groupsCard(jvm) {
  if (!jvm.groups.length) return null;
  const title = isTraced(jvm) ? "CPU against real time, by phase and sub-phase" : "Time by phase and sub-phase";
  const note = remark(
    "Real and CPU include sub-phases; own time leaves them out. ",
    isTraced(jvm)
      ? "CPU and the other states are summed over the phase's workers and their coordinator: " +
          "parallel work puts CPU above real time, and waiting puts it below."
      : "A log does not say how much CPU the GC's own threads had: gcwhy trace measures it.",
  );
  return card("Totals", title, cpuAgainstReal(jvm.groups), note);
}

function functionsCard({ profile, functions_left_out: leftOut }) {
  if (!profile) return null;
  const rows = profile.functions;
  const columns = [
    textColumn("Function", (row) => row.name, (row) => h("code", row.name)),
    timeColumn("CPU", (row) => row.inclusive.on_cpu_ms),
    timeColumn("Own CPU", (row) => row.exclusive.on_cpu_ms),
    timeColumn("Real", (row) => totalOf(byState(row.inclusive))),
    timeColumn("Own real", (row) => totalOf(byState(row.exclusive))),
    ...stateColumns(rows, (row) => row.inclusive, WAITING_STATES),
    barColumn("By state", (row) => stackedBar(byState(row.inclusive))),
  ];
  const table = new Table(columns, rows, { sortBy: "Own real" });
  return card(
    "Functions",
    ["CPU against real time, by function", filterBox(table, rows, "Filter functions", (row) => row.name)],
    h("div.tiles", [
      tile("On CPU in user code", duration(profile.user_ms)),
      tile("On CPU in the kernel", duration(profile.kernel_ms)),
      tile("Of it, spinning to terminate", duration(profile.spinning_ms)),
    ]),
    table.element,
    remark(
      "Summed over the GC and VM threads. Real and CPU include callees; own time leaves them out. ",
      leftOut > 0 && `${plural(leftOut, "smaller function")} are in the JSON report only.`,
    ),
  );
}

function threadTable(threads) {
  const columns = [
    textColumn("Thread", (thread) => thread.name),
    { title: "Tid", value: (thread) => thread.tid },
    textColumn("Role", (thread) => thread.role),
    ...stateColumns(threads, (thread) => thread, DATA.states),
    barColumn("By state", (thread) => stackedBar(byState(thread))),
  ];
  return new Table(columns, threads, { sortBy: "Running" });
}

function threadsCard({ threads }) {
  if (!threads.length) return null;
  const table = threadTable(threads);
  const filter = filterBox(table, threads, "Filter threads", (one) => `${one.name} ${one.tid} ${one.role}`);
  return card("Threads", ["Threads, over the whole trace", filter], table.element);
}
