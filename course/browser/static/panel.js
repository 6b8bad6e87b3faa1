// The panel that opens under a Run button. All that it does is a command line, which it shows.
import { Files } from "./files.js";
import { Machine } from "./machine.js";

const MAX_SHOWN = 200_000;
const KILLED = -9;
const NO_STACK_SWITCHING =
  "This browser cannot run the chapters, as it lacks WebAssembly's stack switching (JSPI). " +
  "A recent Chrome, Edge or Firefox has it.";

function quoted(words) {
  return /["$`\\!]/.test(words) ? `'${words.replaceAll("'", `'"'"'`)}'` : `"${words}"`;
}

export class Panel {
  files = new Files();
  machine = new Machine((message) => this[message.kind](message));
  isBusy = false;
  unfinishedLine = "";

  constructor(element) {
    this.element = element;
    this.chapter = element.dataset.chapter;
    for (const part of element.querySelectorAll("[data-part]")) this[part.dataset.part] = part;
    for (const button of element.querySelectorAll("[data-action]")) {
      button.onclick = () => this[button.dataset.action](button);
    }
    this.form.onsubmit = (event) => {
      event.preventDefault();
      this.run(this.commandLine());
    };
    this.answerForm.onsubmit = (event) => {
      event.preventDefault();
      this.sendAnswer();
    };
    this.code.ontoggle = () => this.code.open && this.showCode();
    addEventListener("storage", () => this.filesChanged());
    this.filesChanged();
  }

  // What a button on the page asks for.
  open({ command, section }) {
    if (section) {
      this[section].open = true;
      this[section].querySelector("summary").focus();
      return;
    }
    if (this.isBusy) return;
    const demo = `python run.py ${this.chapter}`;
    if (/ --trace$/.test(command)) this.traced.checked = true; // so that the viewer opens too
    command = command.replace(/ --trace$/, "");
    this.before.checked = command === `${demo} --before`;
    this.prompt.value = command === demo || this.before.checked ? "" : command;
    this.run(this.commandLine());
    this.log.focus({ preventScroll: true });
  }

  commandLine() {
    const typed = this.prompt.value.trim();
    let line = `python run.py ${this.chapter}`;
    let agents = []; // the agent's own options, which must stay last
    if (typed.startsWith("python run.py")) [line, ...agents] = typed.split(" -- ");
    else if (typed) line += ` ${quoted(typed)}`;
    if (this.before.checked) line += " --before";
    if (this.traced.checked && /^python run\.py \d/.test(line)) line += " --trace work/trace.html";
    return [line, ...agents].join(" -- ");
  }

  begin() {
    if (this.isBusy) return false;
    if (!WebAssembly.Suspending) {
      this.status.textContent = NO_STACK_SWITCHING;
      return false;
    }
    this.setBusy(true);
    this.status.textContent = "Starting…";
    return true;
  }

  setBusy(isBusy) {
    this.isBusy = isBusy;
    this.element.dataset.state = isBusy ? "busy" : "idle";
    // Not `disabled`, which would drop the keyboard's place on the page.
    for (const button of this.element.querySelectorAll("[data-when]")) {
      button.ariaDisabled = button.dataset.when !== this.element.dataset.state;
    }
    this.hideAnswer();
    this.bar.hidden = true;
  }

  run(line) {
    if (!this.begin()) return;
    this.line = line;
    this.log.hidden = false;
    this.log.replaceChildren();
    this.viewer.replaceChildren();
    this.unfinishedLine = "";
    this.output({ text: `$ ${line}\n` });
    this.log.scrollIntoView({ block: "nearest" });
    this.machine.send({ kind: "run", line, files: this.files.all() });
  }

  // The buttons.

  stop() {
    if (this.isBusy) this.machine.stop();
  }

  interrupt() {
    if (!this.isBusy) return;
    this.output({ text: "^C\n" });
    this.hideAnswer();
    this.machine.send({ kind: "interrupt" });
  }

  sendAnswer() {
    this.output({ text: `${this.answer.value}\n` });
    this.machine.send({ kind: "type", line: this.answer.value });
    this.hideAnswer();
  }

  hideAnswer() {
    if (this.answerForm.contains(document.activeElement)) this.log.focus({ preventScroll: true });
    this.answerForm.hidden = true;
  }

  runAgain() {
    this.run(this.commandLine());
  }

  exerciseCommand(button) {
    const [name, ...options] = button.value.split(" ");
    if (this.stretch.checked) options.push("--stretch");
    this.run(["python run.py", name, this.chapter, ...options].join(" "));
  }

  async showCode() {
    const options = {
      parent: this.page, list: this.list, folder: this.element.dataset.folder, files: this.files,
      onChange: () => this.showEdits(),
    };
    this.opening ??= import("./editor.js").then(({ openEditor }) => openEditor(options));
    try {
      this.editor = await this.opening;
    } catch (error) {
      this.opening = undefined;
      this.status.textContent = `The editor could not be loaded: ${error.message}`;
    }
  }

  async showExercise(file) {
    const copy = `work/exercises/${this.element.dataset.folder.slice("steps/".length)}`;
    this.stretch.checked = file.startsWith("broken/");
    this.exercise.open = this.code.open = true;
    await this.showCode();
    this.editor?.open(copy + file);
  }

  resetFile() {
    const name = this.editor?.name;
    if (name in this.files.all() && confirm(`Throw away your version of ${name}?`)) this.forget([name]);
  }

  resetAll() {
    const question = "Throw away all your edits and exercises, in every chapter?";
    if (confirm(question)) this.forget(Object.keys(this.files.all()));
  }

  forget(names) {
    for (const name of names) this.files.set(name, null);
    this.filesChanged();
  }

  download() {
    if (this.begin()) this.machine.send({ kind: "zip", files: this.files.all() });
  }

  filesChanged() {
    this.editor?.refresh();
    this.showEdits();
  }

  // An edit that was forgotten would make a demo fail for no visible reason.
  showEdits() {
    const edited = Object.keys(this.files.all()).filter((name) => !name.startsWith("work/")).sort();
    const notes = edited.length ? [`You have edited ${edited.join(", ")}.`] : [];
    if (!this.files.areSaved) notes.push("This browser will not store your files. Download them before you leave.");
    this.edits.textContent = notes.join(" ");
  }

  // The worker's messages.

  progress({ loaded, total }) {
    Object.assign(this.bar, { hidden: false, max: total, value: loaded });
    const words = `Fetching Python, ${Math.round(total / 1e6)} MB…`;
    if (this.status.textContent !== words) this.status.textContent = words;
  }

  starting() {
    this.bar.removeAttribute("value");
    this.status.textContent = "Starting Python…";
  }

  running() {
    this.bar.hidden = true;
    this.status.textContent = "Running…";
  }

  output({ text }) {
    const log = this.log;
    const follows = log.scrollHeight - log.scrollTop - log.clientHeight < 40;
    if (this.unfinishedLine) log.lastChild.remove();
    const all = (this.unfinishedLine + text).slice(-MAX_SHOWN);
    const end = all.lastIndexOf("\n") + 1;
    // The odd pieces are the lines that get a colour.
    all.slice(0, end).split(/^((?:ok {4}|FAIL {2}|\$ python |> |\* ).*\n)/m).forEach((piece, index) => {
      const span = Object.assign(document.createElement("span"), { textContent: piece });
      if (index % 2) span.className = { o: "holds", F: "fails", "*": "call" }[piece[0]] ?? "typed";
      if (piece) log.append(span);
    });
    this.unfinishedLine = all.slice(end);
    if (this.unfinishedLine) log.append(this.unfinishedLine);
    for (let extra = log.textContent.length - MAX_SHOWN; extra > 0 && log.childNodes.length > 1; ) {
      extra -= log.firstChild.textContent.length;
      log.firstChild.remove();
    }
    if (follows) log.scrollTop = log.scrollHeight;
  }

  question() {
    this.answerForm.hidden = false;
    this.answer.value = "";
    this.answer.focus();
    this.log.scrollTop = this.log.scrollHeight;
  }

  ended({ code, changes, trace }) {
    for (const [name, text] of Object.entries(changes)) this.files.set(name, text);
    this.filesChanged();
    if (trace) {
      const frame = Object.assign(document.createElement("iframe"), { title: "Trace viewer", srcdoc: trace });
      frame.sandbox = "allow-scripts";
      this.viewer.replaceChildren(frame);
    }
    const start = `python run.py exercise ${this.chapter}`;
    if (code === 0 && this.line === start) this.showExercise("extend/extension.py");
    if (code === 0 && this.line === `${start} --stretch`) this.showExercise("broken/main.py");
    this.status.textContent = code === KILLED ? "Stopped." : `Ended with exit code ${code}.`;
    this.setBusy(false);
  }

  zipped({ bytes }) {
    const url = URL.createObjectURL(new Blob([bytes], { type: "application/zip" }));
    Object.assign(document.createElement("a"), { href: url, download: "minicoder.zip" }).click();
    this.status.textContent = `Unpack minicoder.zip, and in its folder run: python run.py ${this.chapter}`;
    this.setBusy(false);
  }

  failed({ text }) {
    this.status.textContent = `Python has stopped: ${text} Run starts it again.`;
    this.setBusy(false);
  }
}
