// JSON-RPC with the MCP host that frames this document.

const PATIENCE = 120_000;

export class McpHost {
  #waiting = new Map();
  #lastId = 0;

  /** `handlers` answers the host's requests and notifications, by method. */
  constructor(handlers) {
    addEventListener("message", ({ source, data }) => {
      if (source === parent && data?.jsonrpc === "2.0") this.#receive(data, handlers);
    });
  }

  request(method, params) {
    const id = ++this.#lastId;
    return new Promise((resolve, reject) => {
      this.#waiting.set(id, { resolve, reject });
      setTimeout(() => this.#waiting.delete(id) && reject(new Error("The host did not answer.")), PATIENCE);
      this.#post({ id, method, params });
    });
  }

  notify(method, params = {}) {
    this.#post({ method, params });
  }

  #receive({ id, method, params, result, error }, handlers) {
    if (!method) {
      const waiter = this.#waiting.get(id);
      this.#waiting.delete(id);
      return error ? waiter?.reject(new Error(error.message)) : waiter?.resolve(result);
    }
    const isKnown = Object.hasOwn(handlers, method);
    if (isKnown) handlers[method](params ?? {});
    if (id !== undefined)
      this.#post(isKnown ? { id, result: {} } : { id, error: { code: -32601, message: "Method not found" } });
  }

  #post(message) {
    // The host's origin is not known to a sandboxed frame.
    parent.postMessage({ jsonrpc: "2.0", ...message }, "*");
  }
}
