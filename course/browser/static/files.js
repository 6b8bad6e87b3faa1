// The reader's own files: edits to the book's, and all under work/. They are kept in localStorage.
const PREFIX = `minicoder 1 ${new URL("../..", import.meta.url).pathname} `;

export class Files {
  #unsaved = new Map(); // what the browser would not store; null for a file that is gone

  get areSaved() {
    return this.#unsaved.size === 0;
  }

  // Read anew each time, since another tab may have written.
  all() {
    const files = {};
    try {
      for (const key of Object.keys(localStorage)) {
        if (key.startsWith(PREFIX)) files[key.slice(PREFIX.length)] = localStorage.getItem(key);
      }
    } catch {
      // Storage is switched off, and `set` will find that out too.
    }
    for (const [name, text] of this.#unsaved) {
      if (text === null) delete files[name];
      else files[name] = text;
    }
    return files;
  }

  set(name, text) {
    try {
      if (text === null) localStorage.removeItem(PREFIX + name);
      else localStorage.setItem(PREFIX + name, text);
      this.#unsaved.delete(name);
    } catch {
      this.#unsaved.set(name, text);
    }
  }
}
