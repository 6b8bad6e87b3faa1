// Draws the run that record.py made. Traced text only ever becomes text nodes.
"use strict";
const $ = (id) => document.getElementById(id);
const { pool, requests, notes } = JSON.parse($("run").textContent);
let current = 0;
let showRaw = false;

function make(tag, className, ...children) {
  const node = Object.assign(document.createElement(tag), { className });
  for (const child of children) node.append(child);
  return node;
}

const places = (runs) => [runs ?? []].flat().flatMap((run) =>
  Array.isArray(run) ? Array.from({ length: run[1] - run[0] }, (_, i) => run[0] + i) : []);
const unpack = (packed) => Object.fromEntries(Object.entries(packed).map(([key, value]) =>
  [key, Array.isArray(value) ? places(value).map((place) => pool[place]) : pool[value]]));
const blocks = (content) => typeof content === "string" ? [{ type: "text", text: content }] : content ?? [];
const words = (content) => blocks(content).map((block) => block.text ?? `[${block.type}]`).join("\n");
const pretty = (value) => JSON.stringify(value, null, 2);
const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
const cached = ({ usage }) => usage.cache_read_input_tokens ?? 0;
const sent = (r) => cached(r) + (r.usage.input_tokens ?? 0) + (r.usage.cache_creation_input_tokens ?? 0);
const hue = (r) => !r.stop ? "bad" : { Agent: "agent", "Side request": "side" }[r.lane] ?? "child";

// A tool's note belongs to the request that called it; any other, to the last one sent before it.
const callers = new Map(requests.flatMap((r, index) => pool[r.reply].content.map((b) => [b.id, index])));
for (const note of notes) {
  const before = Math.max(0, requests.findLastIndex((r) => r.start < note.start));
  note.index = (note.id && callers.get(note.id)) ?? before;
}
const noteText = (note) =>
  `${note.kind}: ${[note.reason, note.error, note.text, note.detail].filter(Boolean).join(" · ")}`;

function fold(label, text, whole = text) {
  const node = make("details", "", make("summary", "", make("code", "", label), text.slice(0, 200)));
  node.addEventListener("toggle", () => node.append(make("pre", "", whole)), { once: true });
  return node;
}

function drawBlock(block) {
  const id = `#${String(block.id ?? block.tool_use_id).slice(-4)}`;
  switch (block.type) {
    case "tool_use":
      return fold(`tool_use ${id}`, `${block.name} ${JSON.stringify(block.input)}`, pretty(block));
    case "tool_result":
      return fold(`tool_result ${id}${block.is_error ? " error" : ""}`, words(block.content));
    case "text":
      return fold("text", block.text);
    default:
      return fold(block.type, block.thinking ?? "", pretty(block));
  }
}

function drawMessage(message, heading, badge, className) {
  const content = blocks(message.content);
  const kind = content[0]?.type === "tool_result" ? "tool" : message.role === "user" ? "user" : "assistant";
  return make("div", `message ${kind} ${className}`,
    make("span", "badge", badge), make("b", "", heading), ...content.map(drawBlock));
}

function drawList(request) {
  const { system, tools = [], messages = [] } = unpack(request.request);
  const now = places(request.request.messages);
  const previous = hue(request) === "side" ? null :
    requests.findLast((r, index) => index < current && r.lane === request.lane);
  const before = places(previous?.request.messages);
  const known = new Set(before);
  const changed = before.findIndex((place, index) => place !== now[index]);
  const setup = make("div", "message setup");
  if (system) setup.append(fold("system", words(system)));
  setup.append(fold(count(tools.length, "tool"), tools.map((tool) => tool.name).join(", "), pretty(tools)));
  const list = make("div", "", make("h2", "", `Sent to the model: ${count(now.length, "message")}`), setup);
  if (changed >= 0) {
    const verb = now.length < before.length ? "shrank" : "was rewritten";
    list.append(make("p", "note shrunk", `The list ${verb}: ${count(before.length, "message")} before, ` +
      `${now.length} now. The change starts at message ${changed + 1}.`));
  }
  messages.forEach((message, index) => {
    const fresh = changed < 0 ? index >= before.length : !known.has(now[index]);
    list.append(drawMessage(message, `${index + 1} ${message.role}`, fresh ? "new" : "", fresh ? "new" : ""));
  });
  list.append(make("h2", "", "The model's reply"));
  if (pool[request.reply].content.length) {
    list.append(drawMessage(pool[request.reply], "assistant", request.stop ?? "cut off", "reply"));
  }
  if (!request.stop) list.append(make("p", "note bad", request.error ?? "The stream broke off."));
  for (const note of notes.filter((each) => each.index === current && each.kind !== "tool")) {
    list.append(make("p", "note side", noteText(note)));
  }
  return list;
}

function link(node, index, title) {
  Object.assign(node, { title, tabIndex: -1, onclick: () => show(index) }); // the arrow keys reach them all
  node.dataset.index = index;
  return node;
}

function drawChart() {
  const most = requests.reduce((top, r) => Math.max(top, sent(r)), 1);
  requests.forEach((request, index) => {
    const bar = make("button", hue(request), make("i", "fresh"), make("i", "cached"));
    bar.firstChild.style.height = `${(100 * (sent(request) - cached(request))) / most}%`;
    bar.lastChild.style.height = `${(100 * cached(request)) / most}%`;
    $("chart").append(link(bar, index, `${index + 1}. ${request.lane}: ${count(sent(request), "token")}`));
  });
}

function drawTimeline() {
  const rows = [
    ...requests.map((r, index) => ({ ...r, index, label: `${index + 1}. ${r.lane}`, look: hue(r) })),
    ...notes.filter((note) => note.reason !== "tool_results").map((note) => note.kind === "tool"
      ? { ...note, label: note.title, look: `minor ${note.failed ? "bad" : "tool"}` }
      : { ...note, end: note.start, label: noteText(note), look: "minor user" }),
  ].sort((a, b) => a.start - b.start);
  const length = rows.reduce((last, row) => Math.max(last, row.end), 1);
  $("timeline").append(make("h2", "", `Replies and tools over ${(length / 1000).toFixed(2)} s`));
  for (const { start, end, index, label, look } of rows) {
    const bar = make("i", "");
    Object.assign(bar.style, { left: `${(100 * start) / length}%`, width: `${(100 * (end - start)) / length}%` });
    const row = make("button", `row ${look}`, make("span", "", label), make("span", "track", bar));
    $("timeline").append(link(row, index, `${label} (${end - start} ms)`));
  }
}

// Not scrollIntoView, which would also scroll the page that the viewer is embedded in.
function reveal(box, node) {
  box.scrollTo(node ? node.offsetLeft - box.clientWidth / 2 : 0, node ? node.offsetTop - box.clientHeight / 3 : 0);
}

function show(index) {
  current = Math.max(0, Math.min(requests.length - 1, index));
  const request = requests[current];
  $("title").textContent = `Request ${current + 1} of ${requests.length} · ${request.lane}`;
  $("tokens").replaceChildren(make("b", "", `${count(sent(request), "token")} in`),
    `, ${cached(request).toLocaleString("en")} of them from the cache; ${request.usage.output_tokens ?? 0} out. `,
    "Each bar is a request, faded where it was cached.");
  $("list").replaceChildren(showRaw ? make("pre", "", pretty(unpack(request.raw ?? request.request))) : drawList(request));
  $("raw").ariaPressed = showRaw;
  $("back").ariaDisabled = current === 0;
  $("next").ariaDisabled = current === requests.length - 1;
  for (const node of document.querySelectorAll("[data-index]")) node.ariaCurrent = +node.dataset.index === current;
  reveal($("list"), $("list").querySelector(".shrunk, .new, .reply"));
  for (const box of [$("chart"), $("timeline")]) reveal(box, box.querySelector("[aria-current=true]"));
}

const actions = {
  ArrowLeft: () => show(current - 1),
  ArrowRight: () => show(current + 1),
  Home: () => show(0),
  End: () => show(Infinity),
  r: () => { showRaw = !showRaw; show(current); },
};
if (requests.length) {
  [$("back").onclick, $("next").onclick, $("raw").onclick] = [actions.ArrowLeft, actions.ArrowRight, actions.r];
  addEventListener("keydown", (event) => {
    const action = actions[event.key === "R" ? "r" : event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  });
  drawChart();
  drawTimeline();
  show(0);
}
