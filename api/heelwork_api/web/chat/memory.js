// What the tab keeps of a conversation.
//
// The next customer may sign in on the same tab. So a signed-in customer's answers and drafts are sealed with the
// view's `storageKey`, which the server gives only to them.

import { Requests } from "./requests.js";
import { seal, unseal } from "./seal.js";
import { recalled, store } from "./storage.js";

export class Memory {
  requests;
  #name;
  /** Undefined for a visitor's session. */
  #storageKey;
  /** What an earlier page sealed, until a view brings its key. */
  #unopened;
  #saves = 0;

  constructor(name) {
    [this.#name, this.requests] = [name, new Requests(name)];
  }

  /** Of a signed-in customer's state, only {flow, sessionId}: `unseal` gives the rest. */
  load() {
    const state = recalled("sessionStorage", this.#name);
    this.#unopened = state?.sealed;
    return state;
  }

  async unseal(view) {
    return this.#unopened && unseal(this.#unopened, view.storageKey);
  }

  async save(state) {
    const [{ flow, sessionId }, turn] = [state, ++this.#saves];
    if (this.#storageKey === undefined && !this.#unopened) return store("sessionStorage", this.#name, state);
    const sealed = this.#unopened ?? (await seal(state, this.#storageKey));
    if (turn === this.#saves) store("sessionStorage", this.#name, { flow, sessionId, sealed });
  }

  follow(view) {
    [this.#storageKey, this.#unopened] = [view.storageKey, null];
    this.requests.follow(view);
  }

  /** Whether the page asks for another language than when this tab last opened it. */
  isNewLanguage(language) {
    const last = recalled("sessionStorage", `${this.#name}:language`);
    store("sessionStorage", `${this.#name}:language`, language);
    return Boolean(language) && language !== last;
  }
}
