// Starts Python, and passes messages between it and the page. The Python side is in ../inside/.
import { ROOT, walk, write } from "./disk.js";
import { fetchPack } from "./pack.js";
import packs from "./packs.js";
import { runShell } from "./shell.js";
import createPyodideModule from "./vendor/pyodide.asm.js";
import { loadPyodide } from "./vendor/pyodide.js";

const SIGALRM = 14;
const BUSY_MS = 50;
const OUTPUT_MS = 30;
const MAX_UNSENT = 200_000;
const BYTECODE = "/lib/bytecode";
const BYTECODE_URL = new URL(`bytecode?${packs.python.url}`, import.meta.url);

let pyodide, FS, originals, bytecode, kernel, terminalModule, terminal;
let applied = {}; // the reader's files, as the disk has them

// Output goes in batches, or an endless print would leave the page no time for Stop.
let unsent = "";
let sentAt = 0;

function flush() {
  if (unsent) postMessage({ kind: "output", text: unsent.slice(-MAX_UNSENT) });
  unsent = "";
  sentAt = performance.now();
}

// What Python imports as `host`.
const host = {
  show(text) {
    if (!unsent) setTimeout(flush, OUTPUT_MS);
    unsent += text;
    if (performance.now() - sentAt > OUTPUT_MS) flush();
  },

  ask() {
    flush();
    postMessage({ kind: "question" });
  },

  newStack() {
    queueMicrotask(() => kernel.run_next.callPromising().catch(fail));
  },

  alarm(seconds) {
    const { promise, resolve } = Promise.withResolvers();
    const timer = seconds === undefined ? undefined : setTimeout(resolve, Math.min(seconds * 1000, 2 ** 31 - 1));
    return {
      rung: promise,
      ring() {
        clearTimeout(timer);
        resolve();
      },
    };
  },

  shell(request) {
    const job = { done: false };
    runShell(JSON.parse(request), FS, terminalModule).then((result) => {
      Object.assign(job, result, { done: true });
      kernel.wake();
    });
    return job;
  },
};

// Python reads this now and then, to learn of signals. A real timer could not fire while Python is busy.
let looks = 0;
let alarmAt = 0;
const signals = {
  get 0() {
    if (++looks % 64 || performance.now() < alarmAt) return 0;
    alarmAt = performance.now() + BUSY_MS;
    return SIGALRM;
  },
  set 0(handled) {},
};

function fail(error) {
  flush();
  postMessage({ kind: "failed", text: String(error.message ?? error) });
}

// A browser may refuse to store anything. The next page then compiles again.
async function withCache(action) {
  try {
    return await action(await caches.open(`minicoder ${new URL(".", import.meta.url).pathname}`));
  } catch {
    return undefined;
  }
}

async function keepBytecode(cache) {
  if (!bytecode.save()) return;
  for (const old of await cache.keys()) await cache.delete(old);
  await cache.put(BYTECODE_URL, new Response(FS.readFile(BYTECODE)));
}

async function start() {
  const total = packs.python.bytes + packs.course.bytes;
  let loaded = 0;
  function onBytes(count) {
    loaded += count;
    postMessage({ kind: "progress", loaded, total });
  }
  const [python, course] = await Promise.all([fetchPack(packs.python, onBytes), fetchPack(packs.course, onBytes)]);
  originals = course;
  postMessage({ kind: "starting" });

  // Pyodide fetches its own parts. They are in the pack, and from here on nothing else may be fetched.
  self.fetch = async (url) => {
    const name = String(url).split("/").pop();
    if (!python.has(name)) throw new Error(`${url} is not part of the book.`);
    return new Response(python.get(name), { headers: { "content-type": "application/wasm" } });
  };
  pyodide = await loadPyodide({
    indexURL: new URL("vendor/", import.meta.url).href,
    createPyodideModule,
    env: { PYDANTIC_DISABLE_PLUGINS: "__all__" },
  });
  FS = pyodide.FS;
  for (const [name, content] of python) if (name.startsWith("lib/")) write(FS, `/${name}`, content);
  for (const [name, content] of course) write(FS, `${ROOT}/${name}`, content);
  python.clear();
  const kept = await withCache(async (cache) => (await cache.match(BYTECODE_URL))?.bytes());
  if (kept) FS.writeFile(BYTECODE, kept);

  pyodide.registerJsModule("host", host);
  pyodide.runPython(`import sys; sys.path.insert(0, "${ROOT}")`);
  bytecode = pyodide.pyimport("course.browser.inside.start").start(BYTECODE);
  kernel = pyodide.pyimport("course.browser.inside.kernel").kernel;
  terminalModule = pyodide.pyimport("course.browser.inside.terminal");
  terminal = terminalModule.Terminal();
  pyodide.setInterruptBuffer(signals);
}

function apply(files) {
  for (const name of Object.keys(applied)) {
    const path = `${ROOT}/${name}`;
    if (name in files) continue;
    if (originals.has(name)) write(FS, path, originals.get(name));
    else if (FS.analyzePath(path).exists) FS.unlink(path);
  }
  for (const [name, text] of Object.entries(files)) write(FS, `${ROOT}/${name}`, text);
  applied = { ...files };
  removeEmptyFolders();
}

// Or `--dir` would take an emptied folder for a project that the reader wants kept as it is.
function removeEmptyFolders() {
  for (const path of pathsInWork().reverse()) {
    if (FS.isDir(FS.lstat(path).mode) && FS.readdir(path).length === 2) FS.rmdir(path);
  }
}

function textOf(path) {
  try {
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(FS.readFile(path));
  } catch {
    return undefined;
  }
}

function pathsInWork() {
  FS.mkdirTree(`${ROOT}/work`);
  return [...walk(FS, `${ROOT}/work`)];
}

function isTrace(path) {
  return path.endsWith(".html") && Boolean(textOf(path)?.includes('id="run">'));
}

function traceSince(began) {
  const atTheTop = FS.readdir(ROOT).map((name) => `${ROOT}/${name}`);
  const path = [...atTheTop, ...pathsInWork()].find((path) => FS.lstat(path).mtime >= began && isTrace(path));
  return path && textOf(path);
}

// Each text file under work/ that the run changed, or null if it is gone. Traces are too large to keep.
function changedWork() {
  const changes = {};
  for (const name of Object.keys(applied)) if (name.startsWith("work/")) changes[name] = null;
  for (const path of pathsInWork()) {
    const name = path.slice(ROOT.length + 1);
    const text = FS.isFile(FS.lstat(path).mode) ? textOf(path) : undefined;
    if (text === undefined || isTrace(path)) continue;
    if (text === applied[name]) delete changes[name];
    else changes[name] = applied[name] = text;
  }
  return changes;
}

const handlers = {
  run({ line, files }) {
    apply(files);
    const began = Date.now();
    postMessage({ kind: "running" });
    terminal.run(line, (code) => {
      flush();
      postMessage({ kind: "ended", code, changes: changedWork(), trace: traceSince(began) });
      setTimeout(() => withCache(keepBytecode));
    });
  },
  type: ({ line }) => terminal.enter(line),
  interrupt: () => terminal.press_ctrl_c(),
  stop: () => terminal.stop(),
  zip({ files }) {
    apply(files);
    const archive = terminalModule.as_zip();
    postMessage({ kind: "zipped", bytes: archive.toJs() });
    archive.destroy();
  },
};

const started = start();
self.onmessage = ({ data }) => started.then(() => handlers[data.kind](data)).catch(fail);
