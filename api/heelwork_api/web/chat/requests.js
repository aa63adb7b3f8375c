// The requests that were left waiting, kept beyond the tab until their end has been seen.
//
// The server gives a signed-in customer's session to nobody else, so its id is kept as it is. A visitor's id is all
// that it takes to open theirs, so it is sealed with the case number, which only they were shown.

import { seal, unseal } from "./seal.js";
import { recalled, store } from "./storage.js";

const MOST_WAITING = 5;
const ROUNDS = 600_000;

export class Requests {
  #name;
  /** Sealing takes a while, and changes must be made in their order. */
  #changes = Promise.resolve();

  constructor(name) {
    this.#name = name;
  }

  /** Those of signed-in customers, the newest first. Each is {flow, sessionId}. */
  get signedIn() {
    return this.#all.filter((each) => each.sessionId);
  }

  get hasSealed() {
    return this.#all.some((each) => each.sealed);
  }

  /** The {flow, sessionId} of a visitor's request, by its case number as they may type it. */
  async find(reference) {
    const tries = this.#all.map(({ sealed }) => sealed && unseal(sealed, plainly(reference), ROUNDS));
    return (await Promise.all(tries)).find(Boolean);
  }

  follow(view) {
    if (view.kind === "waiting") this.#changes = this.#changes.then(() => this.#add(view));
    if (view.kind === "complete") this.#changes = this.#changes.then(() => this.remove(view.sessionId));
  }

  remove(sessionId) {
    this.#keep(this.#all.filter(({ tag }) => tag !== tagOf(sessionId)));
  }

  async #add({ flow, sessionId, reference, personal }) {
    const [tag, request] = [tagOf(sessionId), { flow, sessionId }];
    if (this.#all.some((each) => each.tag === tag)) return;
    const kept = personal ? request : { sealed: await seal(request, plainly(reference), ROUNDS) };
    if (kept.sealed !== null) this.#keep([{ tag, ...kept }, ...this.#all]);
  }

  get #all() {
    return recalled("localStorage", this.#name) ?? [];
  }

  #keep(requests) {
    store("localStorage", this.#name, requests.length ? requests.slice(0, MOST_WAITING) : null);
  }
}

/** Enough of an id to tell five apart, and far too little to guess the rest. */
const tagOf = (sessionId) => sessionId.slice(0, 4);
const plainly = (reference) => reference.toUpperCase().replace(/[^0-9A-Z]/g, "");
