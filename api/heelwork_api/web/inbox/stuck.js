// The sessions whose next step has failed for good, each with its reason and a way to try again.

import { button, fill, h } from "../shared/dom.js";
import { relative } from "./words.js";

export class StuckList {
  #heading = h("summary");
  #list = h("ul", { class: "stack" });
  element = h("details", { class: "card stuck", hidden: true }, this.#heading, this.#list);
  #drawn;

  show({ total, sessions }, titles, t, retry) {
    if (this.#drawn === JSON.stringify([total, sessions])) return;
    this.#drawn = JSON.stringify([total, sessions]);
    const line = (each) =>
      h(
        "li",
        {},
        h(
          "p",
          {},
          h("span", { class: "reference" }, each.reference),
          ` ${titles[each.flow]} · `,
          relative(each.since, t),
        ),
        h("p", { class: "muted", lang: "en" }, each.reason),
        button("secondary", t("Try again"), () => retry(each), { "aria-label": t("Try again: {reference}", each) }),
      );
    this.element.hidden = !sessions.length;
    fill(this.#heading, t("Stuck: {total}", { total }));
    fill(this.#list, sessions.map(line));
  }
}
