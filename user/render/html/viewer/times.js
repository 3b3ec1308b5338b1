// The tables that set CPU time against real time: for phases, functions and threads.

const stateTime = (states, name) => states?.[`${name}_ms`];

// A column for each of these states in which some row spent more than a trace of its time.
function stateColumns(rows, statesOf, states) {
  const value = (state) => (row) => stateTime(statesOf(row), state.name);
  const matters = (state) => (row) =>
    value(state)(row) > Math.max(totalOf(byState(statesOf(row))) / 1000, 0.05);
  return states
    .filter((state) => state.name === "on_cpu" || rows.some(matters(state)))
    .map((state) => timeColumn(capital(state.title), value(state)));
}

const WAITING_STATES = DATA.states.filter((state) => state.name !== "on_cpu");

// A phase's exclusive time is what its sub-phases leave.
function phaseTimes(group) {
  const steps = (group.steps ?? []).map((step) => {
    const cpu = stateTime(step.crew, "on_cpu");
    return { ...step, real: step.wall_ms, ownReal: step.wall_ms, cpu, ownCpu: cpu, isStep: true };
  });
  const cpu = stateTime(group.crew, "on_cpu");
  const placed = known(cpu) && steps.every((step) => known(step.cpu));
  return {
    ...group,
    steps,
    real: group.total_ms,
    ownReal: Math.max(group.total_ms - sum(steps.map((step) => step.real)), 0),
    cpu,
    ownCpu: placed ? Math.max(cpu - sum(steps.map((step) => step.cpu)), 0) : null,
  };
}

function cpuAgainstReal(groups, single) {
  const rows = groups.map(phaseTimes).flatMap((row) => [row, ...row.steps]);
  const traced = rows.some((row) => row.crew);
  const blankForSteps = (column) => ({ ...column, show: (row) => !row.isStep && column.show(row) });
  const spread = [
    countColumn("Count", (row) => row.count),
    !traced && timeColumn("Median", (row) => row.p50_ms),
    !traced && timeColumn("p99", (row) => row.p99_ms),
    timeColumn("Longest", (row) => row.max_ms),
  ].filter(Boolean);
  const longest = largest(rows.map((row) => row.real));
  const plain = (row) => [{ title: "real", colour: "var(--accent)", value: row.real }];
  const columns = [
    { title: "Phase", text: true, show: (row) => h(row.isStep ? "span.step" : "span", row.name) },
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
      : barColumn("", (row) => stackedBar(plain(row), longest)),
  ];
  // Sorting would part the sub-phases from their phase.
  const unsorted = columns.flat(2).map((column) => ({ ...column, value: null }));
  return new Table(unsorted, rows, { pageSize: 30 }).element;
}

function groupsCard({ groups, evidence }) {
  if (!groups.length) return null;
  const traced = evidence === "trace";
  return card(
    "Totals",
    traced ? "CPU against real time, by phase and sub-phase" : "Time by phase and sub-phase",
    cpuAgainstReal(groups),
    remark(
      "Real and CPU include sub-phases; own time leaves them out. ",
      traced
        ? "CPU and the other states are summed over the phase's workers and their coordinator: " +
            "parallel work puts CPU above real time, and waiting puts it below."
        : "A log does not say how much CPU the GC's own threads had: gcwhy trace measures it.",
    ),
  );
}

function functionsCard({ profile, functions_left_out: leftOut }) {
  if (!profile) return null;
  const rows = profile.functions;
  const columns = [
    { ...textColumn("Function", (row) => row.name), show: (row) => h("code", row.name) },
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
    tiles([
      ["On CPU in user code", duration(profile.user_ms)],
      ["On CPU in the kernel", duration(profile.kernel_ms)],
      ["Of it, spinning to terminate", duration(profile.spinning_ms)],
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
