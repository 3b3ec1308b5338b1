// Small pieces of the page. Text only ever goes in as text nodes, so no name can become markup.

// h("td.number", { title: "..." }, child, ...): children may be nested, null or false.
function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  if (rest[0]?.constructor === Object) {
    const { style, ...properties } = rest.shift();
    Object.assign(element, properties);
    Object.assign(element.style, style);
  }
  return fill(element, rest);
}

function fill(element, ...children) {
  element.replaceChildren(...children.flat(9).filter((child) => known(child) && child !== false));
  return element;
}

const button = (label, onclick) => h("button", { type: "button", onclick }, label);
const remark = (...text) => h("p.soft", text);
const swatch = (term) => h("i.swatch", { style: { background: term.colour } });
const tag = (term, text = term.title) => h("span.tag", swatch(term), text);
const timeTag = (term, ms, ...more) => tag(term, [term.title, h("b", duration(ms)), more]);
const facts = (...items) => h("p.facts", items.filter(Boolean).map((item) => h("span", item)));
const bullets = (items) => items?.length > 0 && h("ul", items.map((item) => h("li", item)));

// A section of the page; `id` also names it in the header.
const card = (id, title, ...content) => h("section.card", { id }, title && h("h2", title), content);
const leadCard = (id, ...content) => h("section.card.verdict", { id }, content);

// Segments are { title, colour, value }.
const byPart = (values) => DATA.parts.map((part) => ({ ...part, value: values?.[part.name] }));
const byState = (values) =>
  DATA.states.map((state) => ({ ...state, value: values?.[`${state.name}_ms`] }));
const plainly = (title, value) => [{ title, colour: "var(--accent)", value }];
const present = (segments) => segments.filter((segment) => segment.value > 0);
const totalOf = (segments) => sum(segments.map((segment) => segment.value));

function stackedBar(segments, whole = totalOf(segments)) {
  const pieces = present(segments).map(({ title, colour, value }) =>
    h("i", {
      title: `${title}: ${duration(value)}`,
      style: { background: colour, width: `${(100 * value) / whole}%` },
    }),
  );
  return h("div.bar", { role: "img", ariaLabel: pieces.map((i) => i.title).join(", ") }, pieces);
}

// A bar, and under it each segment's figures, largest first.
function breakdown(segments) {
  const whole = totalOf(segments);
  const items = present(segments)
    .filter((segment) => segment.value >= whole / 1000)
    .sort((a, b) => b.value - a.value)
    .map((segment) => timeTag(segment, segment.value, h("span.soft", percent(segment.value / whole))));
  return h("div.breakdown", stackedBar(segments), h("div.legend", items));
}

const tile = (label, value, note) => h("div", h("span", label), h("b", value), note && h("span", note));

function severityBadge(verdict) {
  const { title, colour, ink } = severityOf(verdict);
  return h("span.severity", { style: { background: colour, color: hex(ink) } }, title);
}

function harmTiles(harm, span) {
  const part = (label, ms) => {
    if (!known(ms)) return tile(label, UNKNOWN, "not measured");
    if (!(span > 0)) return tile(label, duration(ms));
    return tile(label, percent(Math.min(ms / span, 1)), `${duration(ms)} of ${duration(span)}`);
  };
  return [
    part("Stopped", harm.stopped_ms),
    part("Stalled", harm.stalled_ms),
    part("Denied a CPU", harm.denied_ms),
    tile("Longest wait", duration(harm.longest_ms)),
  ];
}

const tip = document.getElementById("tip");

function showTip(event, content) {
  tip.hidden = !content;
  if (!content) return;
  fill(tip, content);
  const fitsBelow = event.clientY + tip.offsetHeight + 24 < innerHeight;
  tip.style.left = `${Math.max(8, Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 24))}px`;
  tip.style.top = `${fitsBelow ? event.clientY + 16 : event.clientY - tip.offsetHeight - 8}px`;
}

// A canvas that calls draw(context, width, theme) whenever its size or the theme changes.
function drawing(height, label, draw) {
  const canvas = h("canvas", { role: "img", ariaLabel: label, style: { height: `${height}px` } });
  canvas.redraw = () => {
    const width = canvas.clientWidth;
    if (!width) return;
    const style = getComputedStyle(canvas);
    const colour = (name) => style.getPropertyValue(`--${name}`);
    const context = canvas.getContext("2d");
    canvas.width = width * devicePixelRatio;
    canvas.height = height * devicePixelRatio;
    context.scale(devicePixelRatio, devicePixelRatio);
    context.font = `11.5px ${style.fontFamily}`;
    context.textBaseline = "middle";
    const names = ["ink", "soft", "line", "well", "accent"];
    draw(context, width, Object.fromEntries(names.map((name) => [name, colour(name)])));
  };
  canvas.onmouseleave = (event) => showTip(event, null);
  new ResizeObserver(canvas.redraw).observe(canvas);
  return canvas;
}

function box(context, colour, x, y, width, height) {
  context.fillStyle = colour;
  context.fillRect(x, y, width, height);
}

function label(context, colour, text, x, y, align) {
  context.fillStyle = colour;
  context.textAlign = align;
  context.fillText(text, x, y);
}

// The flame graphs that html.c drew for one JVM, a tab for each view.
function flameCard(index, title, note) {
  const templates = Array.from(document.querySelectorAll(`template[data-jvm="${index}"]`));
  if (!templates.length) return null;
  const holder = h("div");
  const show = (template) => {
    tabs.forEach((tab, at) => (tab.ariaPressed = String(templates[at] === template)));
    animateFlame(fill(holder, template.content.cloneNode(true)).firstElementChild);
  };
  const tabs = templates.map((one) => button(capital(one.dataset.view), () => show(one)));
  const first = templates.find((one) => one.dataset.view === DATA.flame) ?? templates[0];
  queueMicrotask(() => show(first)); // once it is in the page, and has a width
  return card("Flames", [title, tabs.length > 1 && h("span.tabs", tabs)], holder, note);
}
