// The cases on the screen. One that is still there keeps its element, and so its focus and what is typed in it.

import { Case, caseName } from "./case.js";
import { h } from "../shared/dom.js";

export class CaseList {
  element = h("fieldset", { class: "stack cases" });
  #cases = [];
  #inbox;

  constructor(inbox) {
    this.#inbox = inbox;
  }

  get opened() {
    return this.#cases.find((each) => each.element.open);
  }

  /** `kept` stays in its place even if it is not among the items: nothing is taken from under a reader's eyes. */
  show(items, kept) {
    const known = new Map(this.#cases.map((each) => [caseName(each.item), each]));
    const cases = items.map((item) => {
      const each = known.get(caseName(item));
      each?.update(item);
      return each ?? new Case(item, this.#inbox);
    });
    if (kept && !cases.includes(kept)) cases.splice(this.#cases.indexOf(kept), 0, kept);
    this.#place(cases);
  }

  /** Puts the case as it now stands, if it does, in the place of the old one. Gives whatever is there then. */
  replace(old, item) {
    const others = this.#cases.filter((each) => each === old || each.item.sessionId !== item?.sessionId);
    const index = others.indexOf(old);
    if (index < 0) return null;
    this.#place(others.toSpliced(index, 1, ...(item ? [new Case(item, this.#inbox)] : [])));
    return this.#cases[index] ?? this.#cases.at(-1);
  }

  #place(cases) {
    for (const gone of this.#cases.filter((each) => !cases.includes(each))) gone.element.remove();
    // An element that is moved loses its focus, so only those out of place are.
    for (const [index, { element }] of cases.entries()) {
      const there = this.element.children[index] ?? null;
      if (there !== element) this.element.insertBefore(element, there);
    }
    this.#cases = cases;
  }
}
