// What a person has typed and not yet had taken. It goes by each input's `key`, which follows a list's item as it moves.

import { draftOf } from "../shared/drafts.js";

/** The input for a message in the user's own words. No field has a space in its name. */
export const MESSAGE = { key: "a message" };

export class Typing {
  drafts;
  /** Which row is being corrected. */
  editing;
  /** The private inputs whose drafts a reload has lost. */
  unkept;
  /** The key of each path in the last view, where the two differ. */
  #keys;
  #secrets = new Set();

  constructor({ drafts = [], editing = null, unkept = [], keys = {} } = {}) {
    [this.drafts, this.editing, this.unkept, this.#keys] = [new Map(drafts), editing, new Set(unkept), keys];
  }

  /** What may be stored: of a private draft, only that there was one. */
  toJSON() {
    const drafts = [...this.drafts].filter(([key]) => !this.#secrets.has(key));
    const secret = [...this.#secrets].filter((key) => this.drafts.get(key));
    return { drafts, editing: this.editing, unkept: [...this.unkept, ...secret], keys: this.#keys };
  }

  isSecret(path) {
    return this.#secrets.has(this.#keyOf(path));
  }

  keep({ key }, draft) {
    this.unkept.delete(key);
    if (draft === undefined) this.drafts.delete(key);
    else this.drafts.set(key, draft);
  }

  clear() {
    [this.drafts, this.editing, this.unkept] = [new Map(), null, new Set()];
  }

  taken(paths) {
    for (const path of paths) this.keep({ key: this.#keyOf(path) }, undefined);
  }

  follow(view) {
    const inputs = inputsOf(view);
    const isOpen = (key) => view.inputs.some((input) => input.key === key) || this.editing?.endsWith(`:${key}`);
    this.#keys = Object.fromEntries(inputs.map(({ field, key }) => [field, key]).filter(([path, key]) => path !== key));
    this.unkept = new Set([...this.unkept].filter(isOpen));
    for (const input of inputs) if (input.private) this.#secrets.add(input.key);
  }

  /** An answer that a later step has refused comes back as a draft, to be mended and not typed anew. */
  recall(before, view, t) {
    const isRefused = (path) => view.refusals.some(({ field }) => `${path}.`.startsWith(`${field}.`));
    for (const input of view.inputs.filter(({ field, key }) => isRefused(field) && !this.drafts.has(key))) {
      const earlier = inputsOf(before).find(({ key, kind }) => key === input.key && kind === input.kind);
      this.keep(input, draftOf(input, earlier?.value, t));
    }
  }

  /** In a new session no item has been removed, so each key is its path again. */
  renumber() {
    const paths = new Map(Object.entries(this.#keys).map(([path, key]) => [key, path]));
    const moved = (key) => paths.get(key) ?? key;
    const left = [...this.drafts].filter(([key]) => paths.has(key) || !(key in this.#keys));
    this.drafts = new Map(left.map(([key, draft]) => [moved(key), draft]));
    this.#secrets = new Set([...this.#secrets].map(moved));
    if (paths.size) [this.editing, this.#keys] = [null, {}];
  }

  #keyOf(path) {
    return this.#keys[path] ?? path;
  }
}

const inputsOf = ({ inputs, rows, answers }) => [...inputs, ...[...rows, ...answers].flatMap((row) => row.input ?? [])];
