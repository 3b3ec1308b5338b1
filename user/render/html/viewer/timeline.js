// Pauses, concurrent phases and the heap over one time axis. Drag to zoom, click to pick.

const PLOT_LEFT = 68;
const PLOT_RIGHT = 10;
const BAR_WIDTH = 3; // the least; phases that share a bar's place show their longest
const CLOCK_STEPS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200];
const DAY = 86400e3;

class Timeline {
  constructor(jvm, phases, onPick) {
    Object.assign(this, { jvm, phases, onPick });
    this.waits = phases.filter((phase) => phase.kind !== "concurrent");
    this.concurrent = phases.filter((phase) => phase.kind === "concurrent");
    this.heaps = phases.filter((phase) => known(phase.cells.after_kb));
    let top = 22;
    const band = (wanted, height) => wanted && { top, height, bottom: (top += height + 32) - 32 };
    this.pauseBand = band(this.waits.length, 160);
    this.concurrentBand = band(this.concurrent.length, 14);
    this.heapBand = band(this.heaps.length, 72);
    this.axisTop = top - 32;
    const length = Math.max(largest(phases.map((phase) => phase.end)), 0.001);
    this.whole = this.range = [-0.01 * length, 1.01 * length];
    const text = "Pauses over time. Arrow keys pick a phase, plus and minus zoom, Escape resets.";
    this.canvas = drawing(top, text, (...parts) => this.draw(...parts));
    this.reset = button("Reset zoom", () => this.zoom(this.whole));
    this.reset.disabled = true;
    this.listen();
  }

  x(time) {
    const [from, to] = this.range;
    return PLOT_LEFT + ((time - from) / (to - from)) * (this.right - PLOT_LEFT);
  }

  time(x) {
    const [from, to] = this.range;
    return from + ((x - PLOT_LEFT) / (this.right - PLOT_LEFT)) * (to - from);
  }

  zoom([from, to]) {
    const length = Math.min(Math.max(to - from, 0.05), this.whole[1] - this.whole[0]);
    const start = Math.min(Math.max(from, this.whole[0]), this.whole[1] - length);
    this.range = [start, start + length];
    this.reset.disabled = length >= this.whole[1] - this.whole[0];
    this.canvas.redraw();
  }

  // Zooms by `factor` with `time` in the middle.
  centre(time, factor) {
    const half = (factor * (this.range[1] - this.range[0])) / 2;
    this.zoom([time - half, time + half]);
  }

  mark(phase) {
    this.marked = phase;
    if (this.isVisible(phase)) this.canvas.redraw();
    else this.centre(phase.start, 1);
  }

  isVisible(phase) {
    return phase.end >= this.range[0] && phase.start <= this.range[1];
  }

  // The bars to draw: { phase, left, width }.
  bars(phases) {
    const places = new Map();
    for (const phase of phases) {
      if (!this.isVisible(phase)) continue;
      const place = Math.floor(this.x(phase.start) / BAR_WIDTH);
      if (!places.has(place) || phase.wall > places.get(place).wall) places.set(place, phase);
    }
    const least = places.size < 60 ? 2 * BAR_WIDTH : BAR_WIDTH - 0.5;
    const longestLast = Array.from(places).sort((a, b) => a[1].wall - b[1].wall);
    return longestLast.map(([place, phase]) => {
      const left = Math.max(place * BAR_WIDTH, PLOT_LEFT);
      const right = Math.min(this.x(phase.end), this.right);
      return { phase, left, width: Math.max(right - left - 0.5, least) };
    });
  }

  draw(context, width, theme) {
    Object.assign(this, { context, theme, right: width - PLOT_RIGHT });
    this.pauseBars = this.bars(this.waits);
    this.concurrentBars = this.bars(this.concurrent);
    this.drawTimeAxis();
    if (this.marked && this.isVisible(this.marked)) this.drawMark();
    if (this.pauseBand) this.drawPauses(this.pauseBand);
    if (this.concurrentBand) this.drawConcurrent(this.concurrentBand);
    if (this.heapBand) this.drawHeap(this.heapBand);
    if (!this.drag) return;
    context.globalAlpha = 0.2;
    box(context, theme.accent, this.drag.from, 0, this.drag.to - this.drag.from, this.axisTop);
  }

  drawMark() {
    const { context, theme, marked } = this;
    const left = Math.max(this.x(marked.start), PLOT_LEFT) - 6;
    const right = Math.max(Math.min(this.x(marked.end), this.right), left + 10) + 4;
    context.globalAlpha = 0.16;
    box(context, theme.accent, left, 20, right - left, this.axisTop - 20);
    context.globalAlpha = 1;
    box(context, theme.accent, left, this.axisTop + 1, right - left, 3);
  }

  drawTimeAxis() {
    const { context, theme, jvm } = this;
    const [from, to] = this.range;
    const dated = this.phases.find((phase) => phase.end >= from && known(phase.cells.epoch_offset_ms));
    const zone = 1000 * (jvm.utc_offset_s ?? 0);
    const uptime = jvm.rows.clock === "uptime" ? jvm.rows.origin_ms : 0;
    const shift = dated ? dated.cells.epoch_offset_ms + zone : uptime;
    const wanted = Math.max((this.right - PLOT_LEFT) / 110, 2);
    let step = tickStep(to - from, wanted);
    if (dated && step > 1000) {
      const seconds = CLOCK_STEPS.find((one) => 1000 * one * wanted >= to - from);
      step = seconds ? 1000 * seconds : DAY * Math.ceil((to - from) / wanted / DAY);
    }
    if (dated) step = Math.max(step, 1);
    const cut = step >= DAY ? [0, 10] : step >= 3600e3 ? [5, 16] : [11, step >= 1000 ? 19 : 23];
    const first = Math.ceil((from + shift) / step) * step;
    for (let i = 0; i <= 2 * wanted && first + i * step <= to + shift; i++) {
      const tick = first + i * step;
      const x = Math.round(this.x(tick - shift));
      const text = dated ? dateTime(tick - zone, jvm).slice(...cut) : tickLabel(tick, step);
      box(context, theme.line, x, this.axisTop, 1, 6);
      label(context, theme.soft, text, x, this.axisTop + 16, x > this.right - 30 ? "right" : "center");
    }
  }

  // Draws a band's title and grid, and returns the function from a value to its y.
  drawScale(band, title, most, step, text) {
    const { context, theme } = this;
    const y = (value) => band.bottom - (value / most) * band.height;
    label(context, theme.soft, title, PLOT_LEFT, band.top - 11, "left");
    for (let value = 0; value <= most; value += step) {
      box(context, theme.line, PLOT_LEFT, Math.round(y(value)), this.right - PLOT_LEFT, 1);
      label(context, theme.soft, value ? text(value, step) : "0", PLOT_LEFT - 8, y(value), "right");
    }
    return y;
  }

  drawPauses(band) {
    const most = 1.04 * largest(this.pauseBars.map((bar) => bar.phase.wall)) || 1;
    const stalls = this.pauseBars.some((bar) => !DATA.stops[bar.phase.kind]);
    const title = stalls ? "Application stopped, or one thread stalled" : "Application stopped";
    const y = this.drawScale(band, title, most, tickStep(most, 5), tickLabel);
    for (const { phase, left, width } of this.pauseBars) {
      const stretch = Math.max(1, most / band.height / phase.wall); // so that none vanishes
      let below = 0;
      for (const { colour, value } of present(phase.segments)) {
        const above = below + value * stretch;
        box(this.context, colour, left, y(above), width, y(below) - y(above));
        below = above;
      }
    }
  }

  drawConcurrent(band) {
    const { context, theme } = this;
    label(context, theme.soft, "Concurrent phases", PLOT_LEFT, band.top - 11, "left");
    box(context, theme.well, PLOT_LEFT, band.top, this.right - PLOT_LEFT, band.height);
    for (const { phase, left, width } of this.concurrentBars) {
      let y = band.bottom;
      for (const { colour, value } of present(phase.segments)) {
        const height = (band.height * value) / phase.wall;
        box(context, colour, left, (y -= height), width, height);
      }
    }
  }

  drawHeap(band) {
    const { context, theme } = this;
    const shown = this.heaps.filter((phase) => this.isVisible(phase));
    const most = largest(shown.flatMap(({ cells }) => [cells.capacity_kb, cells.before_kb, cells.after_kb])) || 1;
    const step = 2 ** Math.ceil(Math.log2(most / 3));
    const y = this.drawScale(band, "Heap used, and committed (dashed)", most, step, kilobytes);
    const used = [];
    const committed = [];
    for (const { start, end, cells } of shown) {
      if (known(cells.before_kb)) used.push([this.x(start), y(cells.before_kb)]);
      used.push([this.x(end), y(cells.after_kb)]);
      if (known(cells.capacity_kb)) committed.push([this.x(end), y(cells.capacity_kb)]);
    }
    context.save();
    context.beginPath();
    context.rect(PLOT_LEFT, band.top - 2, this.right - PLOT_LEFT, band.height + 2);
    context.clip();
    strokeOutline(context, used, theme.accent, []);
    strokeOutline(context, committed, theme.soft, [4, 3]);
    context.restore();
  }

  phaseAt({ offsetX: x, offsetY: y }) {
    const band = this.concurrentBand;
    const inBand = band && (!this.pauseBand || (y > band.top - 8 && y < band.bottom + 8));
    const distance = (bar) => Math.max(bar.left - x, x - bar.left - bar.width, 0);
    const near = (inBand ? this.concurrentBars : this.pauseBars).filter((bar) => distance(bar) < 12);
    const reach = (bar) => Math.floor(distance(bar) / BAR_WIDTH);
    return near.sort((a, b) => reach(a) - reach(b) || b.phase.wall - a.phase.wall)[0]?.phase;
  }

  listen() {
    const { canvas } = this;
    canvas.tabIndex = 0;
    canvas.onpointerdown = (event) => {
      this.drag = { from: event.offsetX, to: event.offsetX };
      canvas.setPointerCapture(event.pointerId);
    };
    canvas.onpointermove = (event) => {
      const phase = !this.drag && this.phaseAt(event);
      showTip(event, phase && phaseTip(phase));
      if (!this.drag) return;
      this.drag.to = event.offsetX;
      canvas.redraw();
    };
    canvas.onpointercancel = () => (this.drag = null);
    canvas.onpointerup = (event) => {
      const ends = [this.drag?.from ?? event.offsetX, event.offsetX].sort((a, b) => a - b);
      this.drag = null;
      if (ends[1] - ends[0] > 5) this.zoom(ends.map((x) => this.time(x)));
      else this.onPick(this.phaseAt(event) ?? this.marked);
    };
    canvas.onkeydown = (event) => this.press(event);
  }

  press(event) {
    const step = (by) => this.onPick(this.phases[this.phases.indexOf(this.marked) + by] ?? this.marked);
    const action = {
      ArrowLeft: () => step(-1),
      ArrowRight: () => step(1),
      "+": () => this.centre(this.marked.start, 0.5),
      "=": () => this.centre(this.marked.start, 0.5),
      "-": () => this.centre(this.marked.start, 2),
      Escape: () => this.zoom(this.whole),
    }[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  }
}

// A line through the points, or through the highest and lowest of those that share a pixel.
function strokeOutline(context, points, colour, dashes) {
  context.beginPath();
  for (let first = 0, next; first < points.length; first = next) {
    const [x, y] = points[first];
    let [low, high] = [y, y];
    for (next = first + 1; next < points.length && Math.abs(points[next][0] - x) < 1; next++) {
      low = Math.max(low, points[next][1]);
      high = Math.min(high, points[next][1]);
    }
    for (const turn of [y, high, low, points[next - 1][1]]) context.lineTo(x, turn);
  }
  context.strokeStyle = colour;
  context.lineJoin = "round";
  context.setLineDash(dashes);
  context.stroke();
}

function phaseTip(phase) {
  const parts = present(phase.segments).map((segment) => h("div", timeTag(segment, segment.value)));
  return [h("b", `${phase.title}, ${duration(phase.wall)}`), h("div.soft", phase.when), parts];
}

function timelineCard(timeline) {
  const { jvm, phases } = timeline;
  const leftOut = jvm.rows.left_out + jvm.phases_left_out;
  const traced = isTraced(jvm);
  const parts = traced ? partsOf(jvm) : new Set(jvm.rows.labels.map((one) => CAUSES[one.cause]));
  return card(
    "Timeline",
    [traced ? "Pauses over time, by cause" : "Pauses over time, by inferred cause", timeline.reset],
    timeline.canvas,
    h("div.legend", Array.from(parts, (part) => tag(part))),
    remark(
      "Click a bar for its detail; drag to zoom. Where phases share a bar, it shows the longest. ",
      jvm.rows.clock === "none" && "The log has no time stamps, so phases are laid end to end. ",
      leftOut > 0 &&
        `The charts and the table of phases hold ${count(phases.length)} of ` +
          `${plural(phases.length + leftOut, "phase")}: the longest overall and in each stretch of ` +
          "time. Totals and flame graphs count them all.",
    ),
  );
}
