"use strict";
// Zoom, search and keys for a flame graph that svg.c drew. It runs in the page and in an SVG file.
/* exported animateFlame */

const FLAME_HINT = "Click to zoom. Arrow keys move, Enter zooms, Esc resets.";

// The frames come parents first, so the last one seen a row higher is the parent.
function readFrames(svg) {
  const path = [];
  return Array.from(svg.querySelector(".frames").children, (node) => {
    const depth = node.getAttribute("y") / node.getAttribute("height");
    const [left, width] = ["x", "width"].map((key) => parseFloat(node.getAttribute(key)));
    const name = node.lastChild.firstChild.textContent;
    const frame = { node, name, left, width, parent: path[depth - 1], children: [] };
    frame.parent?.children.push(frame);
    path[depth] = frame;
    return frame;
  });
}

function addFlameTools(svg) {
  const make = (tag, properties) =>
    Object.assign(document.createElementNS("http://www.w3.org/1999/xhtml", tag), properties);
  const holder = document.createElementNS(svg.namespaceURI, "foreignObject");
  const tools = {
    search: make("input", { type: "search", placeholder: "Search frames", ariaLabel: "Search" }),
    reset: make("button", { type: "button", textContent: "Reset zoom" }),
    status: make("span", { role: "status", textContent: FLAME_HINT }),
  };
  holder.setAttribute("width", "100%");
  holder.setAttribute("height", "34");
  holder.appendChild(make("div", { className: "flame-tools" })).append(...Object.values(tools));
  svg.prepend(holder);
  return tools;
}

function placeFrames(frames, focus, pixels) {
  const above = new Set();
  for (let frame = focus.parent; frame; frame = frame.parent) above.add(frame);
  for (const frame of frames) {
    frame.inside = frame === focus || Boolean(frame.parent?.inside);
    const { classList } = frame.node;
    classList.toggle("above", above.has(frame));
    if (classList.toggle("outside", !frame.inside && !above.has(frame))) continue;
    const share = frame.inside ? frame.width / focus.width : 1;
    const left = frame.inside ? (frame.left - focus.left) / focus.width : 0;
    frame.node.setAttribute("x", `${100 * left}%`);
    frame.node.setAttribute("width", `${100 * share}%`);
    // Half a number would mislead, so the figures show whole or not at all.
    classList.toggle("tight", share * pixels < 7 * frame.node.lastChild.textContent.length + 14);
    classList.toggle("narrow", share * pixels < 26);
    classList.toggle("sliver", share * pixels < 3);
  }
}

// Marks the frames that match, and returns their share of the graph, counting nested ones once.
function searchFrames(frames, query) {
  let pattern = null;
  try {
    pattern = new RegExp(query, "i");
  } catch {
    // Names such as "Concurrent Mark (" are still found as plain text.
  }
  let matched = 0;
  for (const frame of frames) {
    const plain = frame.name.toLowerCase().includes(query.toLowerCase());
    const hit = query !== "" && (plain || Boolean(pattern?.test(frame.name)));
    frame.node.classList.toggle("match", hit);
    frame.counted = hit || frame.parent?.counted;
    if (hit && !frame.parent?.counted) matched += frame.width;
  }
  return matched;
}

function neighbourFrame(frame, key) {
  const siblings = frame.parent?.children ?? [];
  const at = siblings.indexOf(frame);
  return {
    ArrowUp: frame.parent,
    ArrowDown: frame.children[0],
    ArrowLeft: siblings[at - 1],
    ArrowRight: siblings[at + 1],
  }[key];
}

function animateFlame(svg) {
  const frames = readFrames(svg);
  if (!frames.length) return;
  const { search, reset, status } = addFlameTools(svg);
  const byNode = new Map(frames.map((frame) => [frame.node, frame]));
  const frameAt = (event) => byNode.get(event.target.closest("svg"));
  let current = frames[0];
  let resting = FLAME_HINT;

  const describe = (frame) => (status.textContent = frame?.node.firstChild.textContent ?? resting);
  const zoom = (frame) => {
    placeFrames(frames, frame, svg.width.baseVal.value || innerWidth);
    reset.disabled = frame === frames[0];
    point(frame);
  };
  const point = (frame) => {
    current.node.classList.remove("current");
    current = frame;
    current.node.classList.add("current");
  };

  svg.setAttribute("tabindex", "0");
  svg.addEventListener("click", (event) => frameAt(event) && zoom(frameAt(event)));
  svg.addEventListener("mouseover", (event) => describe(frameAt(event)));
  svg.addEventListener("mouseleave", () => describe());
  reset.addEventListener("click", () => zoom(frames[0]));
  search.addEventListener("input", () => {
    const matched = searchFrames(frames, search.value);
    svg.classList.toggle("searching", search.value !== "");
    resting = search.value ? `${matched.toFixed(1)}% matched` : FLAME_HINT;
    describe();
  });
  svg.addEventListener("keydown", (event) => {
    if (event.target !== svg) return;
    const next = neighbourFrame(current, event.key);
    if (next) (next.inside ? point : zoom)(next);
    else if (event.key === "Enter") zoom(current);
    else if (event.key === "Escape") zoom(frames[0]);
    else if (event.key === "/") search.focus();
    else if (!event.key.startsWith("Arrow")) return;
    describe(current);
    event.preventDefault();
  });
  zoom(frames[0]);
}
