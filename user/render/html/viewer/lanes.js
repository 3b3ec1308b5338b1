// One phase's threads as lanes, from the numbers that html/lanes.c wrote.

const LANE_HEIGHT = 22;
const LANE_LEFT = 150;
const LANE_AXIS = 20;
const MAX_LANES = 256;
const ROLE_ORDER = ["vm", "gc_control", "gc_worker", "gc_concurrent", "gc_other", "jit", "service", "app"];

function readSpans(numbers, culprits) {
  const spans = [];
  for (let i = 0; i < numbers.length; i += 6) {
    const [start, length, stateIndex, causeIndex, culprit, cpu] = numbers.slice(i, i + 6);
    const state = DATA.states[stateIndex];
    const cause = causeIndex ? DATA.parts[causeIndex] : null;
    const repeats = !cause || cause.title.startsWith(state.title);
    const title = repeats ? (cause ?? state).title : `${state.title}: ${cause.title}`;
    spans.push({ ...(cause ?? state), start, length, title, who: culprits[culprit], cpu });
  }
  return spans;
}

function drawLane(context, theme, lane, top, x, wall) {
  const middle = top + LANE_HEIGHT / 2;
  label(context, theme.ink, lane.thread.name.slice(0, 22), LANE_LEFT - 10, middle, "right");
  box(context, theme.well, x(0), top + 2, x(wall) - x(0), LANE_HEIGHT - 4);
  for (const span of lane.spans) {
    const left = x(Math.max(span.start, 0));
    const width = x(Math.min(span.start + span.length, wall)) - left;
    box(context, span.colour, left, top + 2, Math.max(width, 0.5), LANE_HEIGHT - 4);
    if (span.who?.name && context.measureText(span.who.name).width + 8 < width) {
      label(context, hex(span.ink), span.who.name, left + 4, middle, "left");
    }
  }
}

function spanTip(lane, span) {
  const { name, tid, role } = lane.thread;
  return [
    h("b", `${name} (tid ${tid}, ${role})`),
    h("div", span ? timeTag(span, span.length) : "asleep"),
    span?.who && h("div", culpritName(span.who), " ", h("span.soft", span.who.owner ?? span.who.cgroup)),
    span?.cpu >= 0 && h("div.soft", `CPU ${span.cpu}`),
  ];
}

function laneChart(jvm, detail) {
  const { threads, culprits, slice_ms: slice } = detail.lanes;
  const rank = (lane) => ROLE_ORDER.indexOf(lane.thread.role);
  const all = threads
    .map((lane) => ({ thread: jvm.threads[lane.thread], spans: readSpans(lane.spans, culprits) }))
    .sort((a, b) => rank(a) - rank(b) || a.thread.tid - b.thread.tid);
  const lanes = all.slice(0, MAX_LANES);
  const wall = detail.wall_ms || 0.001;
  const height = LANE_AXIS + lanes.length * LANE_HEIGHT;
  const x = (ms) => LANE_LEFT + (ms / wall) * (canvas.clientWidth - LANE_LEFT - PLOT_RIGHT);
  const text = "The phase's threads over time. The table of threads has the same in figures.";
  const canvas = drawing(height, text, (context, width, theme) => {
    const step = tickStep(wall, Math.max(width / 130, 2));
    for (let tick = 0; tick <= wall; tick += step) {
      box(context, theme.line, Math.round(x(tick)), LANE_AXIS - 4, 1, height);
      label(context, theme.soft, tickLabel(tick, step), x(tick), 7, x(tick) > width - 30 ? "right" : "center");
    }
    lanes.forEach((lane, at) => drawLane(context, theme, lane, LANE_AXIS + at * LANE_HEIGHT, x, wall));
  });
  canvas.onmousemove = (event) => {
    const lane = lanes[Math.floor((event.offsetY - LANE_AXIS) / LANE_HEIGHT)];
    const under = (span) => x(span.start) <= event.offsetX && event.offsetX <= x(span.start + span.length) + 1;
    showTip(event, lane && event.offsetX >= LANE_LEFT && spanTip(lane, lane.spans.find(under)));
  };
  const kinds = new Map(lanes.flatMap((lane) => lane.spans).map((span) => [span.title, span]));
  return [
    h("div.lanes", canvas),
    h("div.legend", Array.from(kinds.values(), (span) => tag(span)), tag({ colour: "var(--well)" }, "asleep")),
    slice > 0 && remark(`Too many switches to draw: each ${duration(slice)} shows its states in proportion.`),
    all.length > lanes.length && remark(`${plural(all.length - lanes.length, "more thread")} are in the table only.`),
  ];
}
