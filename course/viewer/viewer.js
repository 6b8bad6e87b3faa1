// Draws the run that record.py made. Traced text only ever becomes text nodes.
"use strict";
const $ = (id) => document.getElementById(id);
const { pool, requests, notes, freshStarts } = JSON.parse($("run").textContent);
let current = 0;
let showRaw = false;
let zoomedIn = false;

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
const duration = (ms) => ms < 1000 ? `${ms.toFixed(ms < 10 ? 1 : 0)} ms` : `${(ms / 1000).toFixed(2)} s`;
const messagesOf = (request) => places(request?.request.messages);

const notesOf = requests.map(() => []);
for (const note of notes) notesOf[note.request].push(note);
const startedEarly = (note) => note.kind === "tool" && note.start < requests[note.request].end;
const noteText = (note) =>
  `${note.kind}: ${[note.reason, note.error, note.text, note.detail].filter(Boolean).join(" · ")}`;

// What each edited message lost, by its place in the pool, so that later requests can still show it.
const losses = new Map();
requests.forEach((request, index) => {
  if (!request.edited) return;
  const [before, now] = [messagesOf(requests[request.previous]), messagesOf(request)];
  for (const edit of request.edited.filter((each) => each.lost.length)) {
    const old = blocks(pool[before[edit.was]].content);
    const lost = [...losses.get(before[edit.was])?.lost ?? [], ...edit.lost.map((place) => old[place])];
    losses.set(now[edit.index], { how: edit.how, at: index, lost });
  }
});

// The messages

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

function drawMessage(message, heading, badge = "") {
  const content = blocks(message.content);
  let kind = message.role === "user" ? "user" : "assistant";
  if (content[0]?.type === "tool_result") kind = "tool";
  return make("div", `message ${kind}`, make("span", "badge", badge), make("b", "", heading), ...content.map(drawBlock));
}

function drawSent(place, index) {
  const node = drawMessage(pool[place], `${index + 1} ${pool[place].role}`);
  for (const block of losses.get(place)?.lost ?? []) {
    const gone = drawBlock(block);
    gone.className = "gone";
    gone.querySelector("code").prepend("removed: ");
    node.append(gone);
  }
  return node;
}

// From one request to the next most messages are the same, so they stay, with whatever the reader opened.
const drawn = [];

function updateMessages(request) {
  const now = showRaw ? [] : messagesOf(request);
  const marks = new Map((request.added ?? []).map((index) => [index, "new"]));
  for (const edit of request.edited ?? []) marks.set(edit.index, edit.how);
  for (const { node } of drawn.splice(now.length)) node.remove();
  now.forEach((place, index) => {
    if (drawn[index]?.place !== place) {
      const node = drawSent(place, index);
      if (drawn[index]) drawn[index].node.replaceWith(node);
      else $("messages").append(node);
      drawn[index] = { place, node, badge: "" };
    }
    const loss = losses.get(place);
    const badge = marks.get(index) ?? (loss ? `${loss.how} in request ${loss.at + 1}` : "");
    if (badge === drawn[index].badge) return;
    const { node } = Object.assign(drawn[index], { badge });
    node.firstChild.textContent = badge;
    node.classList.toggle("new", badge === "new");
    node.classList.toggle("edited", marks.has(index) && badge !== "new");
  });
}

function drawRemoved({ previous, removed }) {
  const before = messagesOf(requests[previous]);
  const node = make("details", "removed", make("summary", "", `Removed: ${count(removed.length, "message")}`));
  const fill = () => node.append(...removed.map((index) => drawSent(before[index], index)));
  node.addEventListener("toggle", fill, { once: true });
  return node;
}

function drawChanges(request) {
  const say = (text) => make("p", "note change", text);
  if (freshStarts.includes(current)) return [say("A new conversation. It has none of the earlier messages.")];
  const parts = [];
  if (request.removed) {
    const [before, now] = [messagesOf(requests[request.previous]).length, messagesOf(request).length];
    const verb = now < before ? "shrank" : "was rewritten";
    parts.push(say(`The list ${verb}: ${count(before, "message")} before, ${now} now.`), drawRemoved(request));
  }
  for (const how of ["cleared", "changed"]) {
    const { length } = (request.edited ?? []).filter((edit) => edit.how === how);
    if (length) parts.push(say(`Something was ${how} in ${count(length, "message")}. What went is in red.`));
  }
  return parts;
}

const drawNotes = (list) =>
  list.filter((note) => note.kind !== "tool").map((note) => make("p", "note side", noteText(note)));

function drawOpening(request) {
  const { system, tools = [], messages = [] } = unpack(request.request);
  const setup = make("div", "message setup");
  if (system) setup.append(fold("system", words(system)));
  setup.append(fold(count(tools.length, "tool"), tools.map((tool) => tool.name).join(", "), pretty(tools)));
  return [
    make("h2", "", `Sent to the model: ${count(messages.length, "message")}`),
    setup,
    ...drawNotes(notesOf[current].filter((note) => note.start < request.start)),
    ...drawChanges(request),
  ];
}

function drawOverlap(request, early) {
  const lead = request.end - Math.min(...early.map((note) => note.start));
  const zoom = Object.assign(make("button", "", "Zoom in"), { onclick: () => setZoom(true) });
  return make("p", "note user",
    `${count(early.length, "tool")} started during this reply, from ${duration(lead)} before its end. `, zoom);
}

function drawClosing(request) {
  const parts = [make("h2", "", "The model's reply")];
  if (pool[request.reply].content.length) {
    const reply = drawMessage(pool[request.reply], "assistant", request.stop ?? "cut off");
    reply.classList.add("reply");
    parts.push(reply);
  }
  if (!request.stop) parts.push(make("p", "note bad", request.error ?? "The stream broke off."));
  const early = notesOf[current].filter(startedEarly);
  if (early.length) parts.push(drawOverlap(request, early));
  return [...parts, ...drawNotes(notesOf[current].filter((note) => note.start >= request.start))];
}

// The chart and the timeline

const nodesOf = requests.map(() => []); // each request's bar and rows, to light up when it is shown

function remember(node, index) {
  nodesOf[index].push(node);
  return node;
}

function link(node, index, title) {
  return Object.assign(node, { title, tabIndex: -1, onclick: () => show(index) }); // the arrow keys reach them all
}

function drawChart() {
  const most = requests.reduce((top, r) => Math.max(top, sent(r)), 1);
  requests.forEach((request, index) => {
    const bar = make("button", hue(request), make("i", "fresh"), make("i", "cached"));
    bar.firstChild.style.height = `${(100 * (sent(request) - cached(request))) / most}%`;
    bar.lastChild.style.height = `${(100 * cached(request)) / most}%`;
    $("chart").append(link(remember(bar, index), index, `${index + 1}. ${request.lane}: ${count(sent(request), "token")}`));
  });
}

function rowFor(note) {
  const row = { start: note.start, end: note.end, index: note.request };
  const { lane } = requests[note.request];
  const who = lane === "Agent" ? "" : `${lane} `;
  if (note.kind !== "tool") return { ...row, label: who + noteText(note), look: "minor user", instant: true };
  return { ...row, label: note.title, look: `minor ${note.failed ? "bad" : "tool"}`, early: startedEarly(note) };
}

const rows = [
  ...requests.map((r, index) =>
    ({ start: r.start, end: r.end, index, label: `${index + 1}. ${r.lane}`, look: hue(r) })),
  ...notes.filter((note) => note.reason !== "tool_results").map(rowFor),
].sort((a, b) => a.start - b.start);

function drawRow(row, percent) {
  function bar(className, start, end) {
    const node = make("i", className);
    Object.assign(node.style, { left: `${percent(start)}%`, width: `${percent(end) - percent(start)}%` });
    return node;
  }
  const label = make("span", "", row.label);
  const track = make("span", "track", bar("", row.start, row.end));
  if (row.early) {
    const reply = requests[row.index];
    label.prepend(make("mark", "", "early"));
    track.prepend(bar("stream", reply.start, reply.end));
    track.append(bar("overlap", row.start, Math.min(row.end, reply.end)));
  }
  const took = make("span", "took", row.instant ? "" : duration(row.end - row.start));
  return link(make("button", `row ${row.look}`, label, track, took), row.index, row.label);
}

// The long stretches in which neither a reply nor a tool ran: a wait to retry, a restart, a user who is typing.
function idleStretches() {
  const gaps = [];
  let reached = rows[0].start;
  for (const row of rows) {
    if (row.start > reached) gaps.push({ start: reached, length: row.start - reached, next: row });
    reached = Math.max(reached, row.end);
  }
  const busy = gaps.reduce((left, gap) => left - gap.length, reached - rows[0].start);
  return { end: reached, idle: gaps.filter((gap) => gap.length > Math.min(1000, Math.max(250, busy / 20))) };
}

function drawTimeline() {
  const { end, idle } = idleStretches();
  const waits = new Map(idle.map((gap) => [gap.next, gap.length]));
  const cut = idle.reduce((sum, gap) => sum + gap.length, 0);
  const length = Math.max(end - rows[0].start - cut, 1);
  const unannounced = new Set(freshStarts);
  let origin = rows[0].start;
  for (const row of rows) {
    if (waits.has(row)) {
      origin += waits.get(row);
      $("timeline").append(make("p", "break", `${duration(waits.get(row))} idle, left out`));
    }
    if (unannounced.delete(row.index)) $("timeline").append(make("p", "break", "a new conversation"));
    $("timeline").append(remember(drawRow(row, (time) => (100 * (time - origin)) / length), row.index));
  }
  return `${notes.length ? "Replies and tools" : "Replies"} over ${duration(end - rows[0].start)}`;
}

function drawZoomed() {
  const reply = requests[current];
  const own = rows.filter((row) => row.index === current && !row.instant);
  let [start, end] = [reply.start, Math.max(...own.map((row) => row.end))];
  const firstEarly = own.find((row) => row.early);
  if (firstEarly) { // a long reply or a slow tool runs off the edge, or it would squeeze the overlap
    const margin = (reply.end - firstEarly.start) / 2;
    start = Math.max(start, firstEarly.start - margin);
    end = Math.min(end, reply.end + margin);
  }
  const percent = (time) => 100 * Math.max(0, Math.min(1, (time - start) / Math.max(end - start, 0.1)));
  $("zoomed").replaceChildren(...own.map((row) => drawRow(row, percent)));
  return `Request ${current + 1}, from ${duration(start - reply.start)} to ${duration(end - reply.start)}`;
}

// Stepping

let wholeSpan = "";

// Not scrollIntoView, which would also scroll the page that the viewer is embedded in.
function reveal(box, node) {
  box.scrollTo(node ? node.offsetLeft - box.clientWidth / 2 : 0, node ? node.offsetTop - box.clientHeight / 3 : 0);
}

function setZoom(wanted) {
  zoomedIn = wanted;
  $("zoom").ariaPressed = zoomedIn;
  $("timeline").hidden = zoomedIn;
  $("zoomed").hidden = !zoomedIn;
  $("span").textContent = zoomedIn ? drawZoomed() : wholeSpan;
  if (!zoomedIn) reveal($("timeline"), nodesOf[current][1]);
}

function draw(index) {
  for (const node of nodesOf[current]) node.ariaCurrent = false;
  current = Math.max(0, Math.min(requests.length - 1, index));
  for (const node of nodesOf[current]) node.ariaCurrent = true;
  const request = requests[current];
  $("title").textContent = `Request ${current + 1} of ${requests.length} · ${request.lane}`;
  $("title").href = `#request-${current + 1}`;
  $("tokens").replaceChildren(make("b", "", `${count(sent(request), "token")} in`),
    `, ${cached(request).toLocaleString("en")} of them from the cache; ${request.usage.output_tokens ?? 0} out. `,
    "Each bar is a request, faded where it was cached.");
  if (showRaw) $("opening").replaceChildren(make("pre", "", pretty(unpack(request.raw ?? request.request))));
  else $("opening").replaceChildren(...drawOpening(request));
  updateMessages(request);
  $("closing").replaceChildren(...showRaw ? [] : drawClosing(request));
  $("raw").ariaPressed = showRaw;
  $("back").ariaDisabled = current === 0;
  $("next").ariaDisabled = current === requests.length - 1;
  setZoom(zoomedIn);
  reveal($("list"), $("list").querySelector(".change, .edited, .new, .reply"));
  reveal($("chart"), nodesOf[current][0]);
}

let addressTimer;

function show(index) {
  draw(index);
  clearTimeout(addressTimer); // browsers limit how often the address may change, and an arrow key repeats
  addressTimer = setTimeout(() => history.replaceState(null, "", $("title").hash), 150);
}

function followAddress() {
  clearTimeout(addressTimer);
  const number = location.hash.match(/^#request-(\d+)$/)?.[1] ?? 1;
  draw(number - 1);
}

const actions = {
  arrowleft: () => show(current - 1),
  arrowright: () => show(current + 1),
  home: () => show(0),
  end: () => show(Infinity),
  r: () => { showRaw = !showRaw; draw(current); },
  z: () => setZoom(!zoomedIn),
};
if (requests.length) {
  $("back").onclick = actions.arrowleft;
  $("next").onclick = actions.arrowright;
  $("raw").onclick = actions.r;
  $("zoom").onclick = actions.z;
  addEventListener("keydown", (event) => {
    const action = actions[event.key.toLowerCase()];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  });
  addEventListener("hashchange", followAddress);
  drawChart();
  wholeSpan = drawTimeline();
  followAddress();
}
