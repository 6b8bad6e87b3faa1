// The page's handle on the worker, which is started when first needed and then kept warm.
const PATIENCE_MS = 1000;

export class Machine {
  #worker;
  #stopping;

  constructor(onMessage) {
    this.onMessage = onMessage;
  }

  send(message) {
    if (!this.#worker) {
      this.#worker = new Worker(new URL("worker.js", import.meta.url), { type: "module" });
      this.#worker.onmessage = ({ data }) => this.#receive(data);
      this.#worker.onerror = (error) => this.#receive({ kind: "failed", text: error.message ?? "Its files could not be fetched." });
    }
    this.#worker.postMessage(message);
  }

  // A worker that is still starting, or stuck where Python cannot be interrupted, is thrown away.
  stop() {
    this.send({ kind: "stop" });
    this.#stopping ??= setTimeout(() => {
      this.#discard();
      this.#receive({ kind: "ended", code: -9, changes: {} });
    }, PATIENCE_MS);
  }

  #discard() {
    this.#worker?.terminate();
    this.#worker = undefined;
  }

  #receive(message) {
    if (message.kind === "failed") this.#discard();
    if (["failed", "ended", "zipped"].includes(message.kind)) {
      clearTimeout(this.#stopping);
      this.#stopping = undefined;
    }
    this.onMessage(message);
  }
}
