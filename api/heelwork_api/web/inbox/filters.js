// Which cases are shown: the search, the filters and the page.

import { button, fill, h } from "../shared/dom.js";

const TYPING_PAUSE = 300;

export class Filters {
  element;
  pager = h("div", { class: "actions pager" });
  #values = { search: "", flow: "", state: "", ...history.state?.filters };
  /** The cursor of each page up to this one. */
  #pages = [""];
  #next;
  #flows;
  #t;
  #changed;
  #timer;

  constructor(t, changed) {
    [this.#t, this.#changed] = [t, changed];
    const set = (name, delay) => (event) => {
      [this.#values[name], this.#pages] = [event.target.value, [""]];
      // They outlast a reload. A search may be for a customer's name, so it is not kept.
      history.replaceState({ filters: { ...this.#values, search: "" } }, "");
      clearTimeout(this.#timer);
      this.#timer = setTimeout(changed, delay);
    };
    const [label, states] = [t("Search by reference or value"), { overdue: t("Overdue"), held: t("On hold") }];
    const search = { type: "search", maxlength: 200, placeholder: label, "aria-label": label };
    this.#flows = h("select", { "aria-label": t("Service"), hidden: true, onchange: set("flow", 0) });
    this.element = h(
      "div",
      { class: "box filters", role: "search" },
      h("input", { ...search, oninput: set("search", TYPING_PAUSE) }),
      this.#flows,
      h(
        "select",
        { "aria-label": t("Show"), onchange: set("state", 0) },
        options({ "": t("All cases"), ...states }, this.#values.state),
      ),
    );
  }

  get isNarrowed() {
    return Object.values(this.#values).some(Boolean);
  }

  query() {
    const { search, flow, state } = this.#values;
    return { search, flow, after: this.#pages.at(-1), ...(state && { [state]: true }) };
  }

  /** `titles` are by the flows' ids. */
  offer(titles) {
    if (this.#flows.length) return;
    const { flow } = this.#values;
    fill(this.#flows, options({ "": this.#t("All services"), ...(flow && { [flow]: flow }), ...titles }, flow));
    this.#flows.hidden = this.#flows.length < 3 && !flow;
  }

  /** For a page whose cases are all gone. False on the first. */
  stepBack() {
    return this.#pages.length > 1 && Boolean(this.#pages.pop());
  }

  showPager(next) {
    const [t, number] = [this.#t, this.#pages.length];
    const turn = (label, pages) => button("secondary", label, () => this.#turnTo(pages()));
    const shape = `${number} ${Boolean(next)}`;
    this.#next = next;
    // Buttons that stay the same stay in place, so that news does not take the focus from them.
    if (this.pager.dataset.shape === shape) return;
    Object.assign(this.pager, { hidden: number === 1 && !next }).dataset.shape = shape;
    fill(
      this.pager,
      number > 1 && turn(t("Previous"), () => this.#pages.slice(0, number - 1)),
      h("span", { class: "muted" }, t("Page {number}", { number })),
      next && turn(t("Next"), () => [...this.#pages.slice(0, number), this.#next]),
    );
  }

  #turnTo(pages) {
    this.#pages = pages;
    this.#changed({ hasTurned: true });
  }
}

const options = (labels, chosen) =>
  Object.entries(labels).map(([value, label]) => h("option", { value, selected: value === chosen }, label));
