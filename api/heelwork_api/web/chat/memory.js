// What the browser keeps. The tab has the conversation; beyond the tab there are only the ids of requests that wait.

const MOST_WAITING = 5;

export class Memory {
  #name;
  #isSignedIn;

  /** Under a site's sign-in, the next customer may sign in on this tab: then only the server may hold the answers. */
  constructor(name, isSignedIn) {
    [this.#name, this.#isSignedIn] = [name, isSignedIn];
  }

  load() {
    const state = recalled("sessionStorage", this.#name);
    return state && this.#kept(state);
  }

  save(state) {
    store("sessionStorage", this.#name, this.#kept(state));
  }

  /** Whether the page asks for another language than when this tab last opened it. */
  isNewLanguage(language) {
    const last = recalled("sessionStorage", `${this.#name}:language`);
    store("sessionStorage", `${this.#name}:language`, language);
    return Boolean(language) && language !== last;
  }

  /** Each is {flow, sessionId}, the newest first. */
  waiting() {
    return recalled("localStorage", this.#name) ?? [];
  }

  follow({ kind, flow, sessionId }) {
    if (kind === "waiting") this.#list([{ flow, sessionId }, ...this.#others(sessionId)]);
    if (kind === "complete") this.#list(this.#others(sessionId));
  }

  /** The server does not know the session. Under a sign-in, it may only be another customer's. */
  lost(sessionId) {
    if (!this.#isSignedIn) this.#list(this.#others(sessionId));
  }

  #others(sessionId) {
    return this.waiting().filter((each) => each.sessionId !== sessionId);
  }

  #list(waiting) {
    store("localStorage", this.#name, waiting.length ? waiting.slice(0, MOST_WAITING) : null);
  }

  #kept(state) {
    return this.#isSignedIn ? { flow: state.flow, sessionId: state.sessionId } : state;
  }
}

// Where storage is forbidden, even naming it throws. Only resuming is lost then.

function recalled(storage, name) {
  try {
    return JSON.parse(globalThis[storage].getItem(name));
  } catch {
    return null;
  }
}

function store(storage, name, value) {
  try {
    if (value) globalThis[storage].setItem(name, JSON.stringify(value));
    else globalThis[storage].removeItem(name);
  } catch {}
}
