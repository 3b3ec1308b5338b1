// The page's data, and figures as text. Times are in milliseconds; null is unknown, never zero.

const DATA = JSON.parse(document.getElementById("data").textContent);
const hex = (rgb) => `#${rgb.toString(16).padStart(6, "0")}`;
const byName = (terms) => Object.fromEntries(terms.map((term) => [term.name, term]));
const CAUSES = byName([...DATA.parts, ...DATA.own_causes]);
const SEVERITIES = byName(DATA.severities);
for (const term of [...Object.values(CAUSES), ...DATA.states, ...DATA.severities]) term.colour = hex(term.rgb);
CAUSES.none = CAUSES.work;
const UNKNOWN = "–";

const known = (value) => value !== null && value !== undefined && !Number.isNaN(value);
const sum = (values) => values.reduce((total, value) => total + (value ?? 0), 0);
const largest = (values) => values.reduce((most, value) => Math.max(most, value ?? 0), 0);
const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
const count = (value) => (known(value) ? value.toLocaleString("en-US") : UNKNOWN);
const plural = (value, noun) => `${count(value)} ${noun}${value === 1 ? "" : "s"}`;

function duration(ms) {
  if (!known(ms)) return UNKNOWN;
  const size = Math.abs(ms);
  if (size >= 7200e3) return `${(ms / 3600e3).toFixed(1)} h`;
  if (size >= 2000) return `${(ms / 1000).toFixed(size < 100e3 ? 1 : 0)} s`;
  if (size >= 10 || size === 0) return `${ms.toFixed(0)} ms`;
  return `${ms.toFixed(size >= 1 ? 1 : size >= 0.1 ? 2 : 3)} ms`;
}

function percent(share) {
  if (!Number.isFinite(share)) return UNKNOWN;
  if (share > 0 && share < 0.001) return "<0.1%";
  return `${(100 * share).toFixed(share > 0 && share < 0.01 ? 1 : 0)}%`;
}

function kilobytes(kb) {
  if (!known(kb)) return UNKNOWN;
  if (kb >= 10 * 2 ** 20) return `${(kb / 2 ** 20).toFixed(1)} GB`;
  return kb >= 1024 ? `${(kb / 1024).toFixed(kb < 10240 ? 1 : 0)} MB` : `${kb.toFixed(0)} KB`;
}

const byteSize = (bytes) => kilobytes(known(bytes) ? bytes / 1024 : null);

// "2025-03-21 07:34:04.978" in the JVM's own zone, as its log has it.
function dateTime(epochMs, jvm) {
  const date = new Date(epochMs + 1000 * (jvm.utc_offset_s ?? 0));
  return known(date.getTime()) ? date.toISOString().replace("T", " ").slice(0, -1) : UNKNOWN;
}

const withPid = (name, pid) => (known(pid) ? `${name} (pid ${pid})` : name);
const culpritName = ({ name, cgroup, pid }) => withPid(name ?? cgroup ?? "unknown", pid);
const jvmName = ({ name, pid }, index) => withPid(name ?? (known(pid) ? "JVM" : `Run ${index + 1}`), pid);
const runtimeName = ({ jdk, collector }) => [jdk && `JDK ${jdk} `, DATA.collectors[collector]];
const severityOf = ({ severity }) => SEVERITIES[severity ?? "unknown"];
const withGc = (name, gc) => (known(gc) ? `GC(${gc}) ${name}` : name);
const isTraced = (jvm) => jvm.evidence === "trace";

// A round step that gives about `wanted` ticks over `range`.
function tickStep(range, wanted) {
  const power = 10 ** Math.floor(Math.log10(range / wanted));
  return power * ([1, 2, 5].find((factor) => power * factor * wanted >= range) ?? 10);
}

const tickLabel = (ms, step) =>
  step >= 500 ? `${+(ms / 1000).toFixed(3)} s` : `${+ms.toFixed(4)} ms`;
