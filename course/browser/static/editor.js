// CodeMirror, and the list of files that it can open. Loaded when the reader opens the code.
import { fetchPack } from "./pack.js";
import packs from "./packs.js";
import { python } from "./vendor/codemirror-lang-python.js";
import { indentUnit, syntaxHighlighting } from "./vendor/codemirror-language.js";
import { EditorView, basicSetup } from "./vendor/codemirror.js";
import { classHighlighter } from "./vendor/lezer-highlight.js";

const SAMPLE = "course/sample/";
const NOT_THE_AGENT = /\/(README\.md|exercise\.py|notebook\.py|openai_twin\.py|__init__\.py)$/;

export async function openEditor(options) {
  return new Editor(options, await fetchPack(packs.course));
}

class Editor {
  constructor({ parent, list, folder, files, onChange }, originals) {
    Object.assign(this, { parent, list, folder, files, onChange, originals });
    list.onchange = () => this.open(list.value);
    this.open(`${folder}main.py`);
  }

  original(name) {
    return this.originals.has(name) ? new TextDecoder().decode(this.originals.get(name)) : undefined;
  }

  text(name) {
    return this.files.all()[name] ?? this.original(name);
  }

  open(name) {
    this.name = this.text(name) === undefined ? `${this.folder}main.py` : name;
    this.view?.destroy();
    this.view = new EditorView({
      parent: this.parent,
      doc: this.text(this.name),
      extensions: [
        basicSetup,
        this.name.endsWith(".py") ? python() : [],
        indentUnit.of("    "),
        syntaxHighlighting(classHighlighter),
        EditorView.contentAttributes.of({ "aria-label": `The text of ${this.name}` }),
        EditorView.updateListener.of((update) => update.docChanged && this.save()),
      ],
    });
    this.listFiles();
  }

  save() {
    const text = this.view.state.doc.toString();
    this.files.set(this.name, text === this.original(this.name) ? null : text);
    this.listFiles();
    this.onChange();
  }

  // After a run, a reset or another tab may have changed the files.
  refresh() {
    if (this.text(this.name)?.replaceAll("\r\n", "\n") !== this.view.state.doc.toString()) this.open(this.name);
    this.listFiles();
  }

  listFiles() {
    const own = this.files.all();
    const names = [...new Set([...this.originals.keys(), ...Object.keys(own)])].sort();
    const groups = { "This chapter": this.folder, "The sample project": SAMPLE, "Your work": "work/" };
    this.list.replaceChildren();
    for (const [label, folder] of Object.entries(groups)) {
      const group = Object.assign(document.createElement("optgroup"), { label });
      for (const name of names) {
        if (!name.startsWith(folder) || (folder === this.folder && NOT_THE_AGENT.test(name))) continue;
        const mark = name in own && this.originals.has(name) ? " (edited)" : "";
        group.append(new Option(name.slice(folder.length) + mark, name));
      }
      if (group.children.length) this.list.append(group);
    }
    this.list.value = this.name;
  }
}
