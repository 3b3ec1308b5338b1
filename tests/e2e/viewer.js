// What formats.bats does in a page or an SVG file once it has loaded. It calls check(NAME, VALUE).
/* exported check */

const $ = (selector) => document.querySelector(selector);
const $$ = (selector) => Array.from(document.querySelectorAll(selector));
const press = (element, key) =>
  element.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
const click = (element) => element.dispatchEvent(new MouseEvent("click", { bubbles: true }));
const named = (selector, text) => $$(selector).find((one) => one.textContent.startsWith(text));

function type(input, text) {
  input.value = text;
  input.dispatchEvent(new Event("input"));
}

function expect(truth, what) {
  if (!truth) throw new Error(`expected ${what}`);
}

// Whether a canvas has a pixel of the cause's colour.
function shows(canvas, cause) {
  canvas.redraw();
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  const rgb = CAUSES[cause].colour.match(/\w\w/g).map((hex) => parseInt(hex, 16));
  return data.some((_, i) => i % 4 === 0 && rgb.every((value, at) => data[i + at] === value));
}

const CHECKS = {
  flame() {
    const frame = named(".frames > svg", "Pause Young");
    click(frame);
    expect(frame.getAttribute("width") === "100%", "a click to zoom");
    press($(".flame"), "Escape");
    expect(frame.getAttribute("width") !== "100%", "Escape to zoom out");
    type($(".flame input"), "^all$");
    expect($(".flame-tools span").textContent === "100.0% matched", "a search to match");
    type($(".flame input"), "nothing (");
    expect($(".flame-tools span").textContent === "0.0% matched", "a search to miss");
  },
  traced(worstGc) {
    const gc = $("#Detail h2").textContent.match(/^GC\(\d+\)/)?.[0] ?? "";
    expect(gc === worstGc, "the stop that the text opens on");
    expect($("#Verdict").textContent.includes("<b>;"), "the culprit's name as text");
    const { severity } = DATA.report.jvms[0].verdict;
    expect($("#Verdict .severity").textContent === severity.toUpperCase(), "the severity");
    expect(shows($("#Timeline canvas"), "other_process"), "pauses stacked by cause");
    expect(shows($("#Detail canvas"), "other_process"), "lanes for the worst pause");
    const worst = $("#Detail h2").textContent;
    press($("#Timeline canvas"), "ArrowLeft");
    expect($("#Detail h2").textContent !== worst, "an arrow key to pick another phase");
    type($("#Phases input"), "pause young");
    click(named("#Phases th button", "Wall"));
    press($("#Phases tbody tr"), "Enter");
    expect($("#Phases tbody tr").matches(".picked"), "Enter to pick a row");
    expect($("#Detail h2").textContent !== worst, "the shortest pause to come first");
    expect($("#Functions tbody").textContent.includes("G1"), "HotSpot's functions");
    const background = getComputedStyle(document.body).backgroundColor;
    click($("#theme"));
    expect(getComputedStyle(document.body).backgroundColor !== background, "another theme");
    CHECKS.flame();
    click(named("#Flames button", "Stacks"));
    expect($(".frames").textContent.includes("G1"), "native frames");
  },
  sampled() {
    expect($("#Verdict h3").textContent === "Verdict, inferred from samples", "no word of a log");
  },
  stalls() {
    const group = (kind, work) => ({ kind, wall_by_cause_ms: { work } });
    const groups = [group("pause", 10), group("safepoint", 20), group("stall", 400)];
    const totals = totalsCard({ ...DATA.report.jvms[0], groups }).textContent;
    expect(totals.includes("Stopped time: 30 ms"), "no stall in the stopped time");
    expect(totals.includes("Threads stalled: 400 ms"), "the stalls apart");
    expect($("#Detail h2").textContent === "Allocation Stall: took 900 ms", "the stall as the worst");
    expect($("#Verdict h3").textContent === "Verdict, inferred from the log", "the log's heading");
  },
  // Verdicts that no short trace gives, made from the page's own.
  findings() {
    const [jvm] = DATA.report.jvms;
    const name = `<b>${"pool-".repeat(40)}[search]`;
    const pools = [{ name, threads: 64, denied_ms: 7100, on_cpu_ms: 1, throttled_ms: 9e4 }];
    const other = (cause) => ({ ...jvm.verdict, cause, advice: [`Cure ${cause}.`], pools });
    const others = DATA.own_causes.map((cause) => other(cause.name));
    const verdict = { ...jvm.verdict, severity: null, other_findings: others };
    const groups = [verdict, ...others].map(() => []);
    $("#Verdict").replaceWith(verdictCard({ ...jvm, verdict, culprit_groups: groups }));
    expect($("#Verdict .severity").textContent === "UNKNOWN", "null as an unknown severity");
    expect($("#Verdict").innerText.includes("Cure heap_full."), "a lesser finding's advice, unfolded");
    expect(named(".harm div", "Denied").textContent.includes("not measured"), "no denied time from a log");
    const cell = $(".pools td");
    expect(cell.textContent === name && cell.scrollWidth <= cell.clientWidth, "a pool's whole name, as text");
    const race = h("div", raceFacts({ awaited: "<i>Mark", margin: 300, cells: { awaited_gc: 7 } })).textContent;
    expect(race.includes("GC(7) <i>Mark") && race.includes("300 ms to spare"), "what a stall waited for");
  },
  large() {
    expect($("#Phases .pager").textContent.includes("of 100,000"), "every phase in the table");
    expect($("#Detail h2").textContent.startsWith("GC(777) "), "the worst pause");
    type($("#Phases input"), "GC(99999)");
    expect($$("#Phases tbody tr").length === 1, "the filter to find one phase");
  },
  diff() {
    expect($("#Result").textContent.includes("got faster"), "the result");
    expect($$("#Harm .severity").length === 2, "a severity for each side");
    expect($("#Phases .badge.faster"), "a faster phase");
    expect($(".frames").textContent.includes("-50%"), "a differential flame graph");
  },
};

function check(name, value) {
  setTimeout(() => {
    CHECKS[name](value);
    console.log(`passed ${name}`);
  });
}
