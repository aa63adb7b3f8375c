// One case: its row in the list and, once it is opened, what the step shows, the record and the decision.

import { button, fill, h, icon, newId, notice } from "../shared/dom.js";
import { form, inputField, readInputs } from "../shared/form.js";
import { rowList } from "../shared/rows.js";
import { eventText, fromNow, outcomeLabel, relative } from "./words.js";

const AGREED = ["done", "changed", "not_needed"];
/** The key of a remark among the drafts. No field has a space in its name. */
export const REMARK = "a remark";

/** Names a case as it was shown: the name changes whenever what is to be decided does. */
export const caseName = (item) => `${item.sessionId} ${item.pauseId}`;

/** It is the `desk` of its record's form. */
export class Case {
  refusals = new Map();
  item;
  element;
  #inbox;
  #summary = h("summary");
  #body = h("div", { class: "stack" });
  #past = h("div", { class: "stack" });

  constructor(item, inbox) {
    [this.#inbox, this.t] = [inbox, inbox.t];
    const name = `${item.sessionId} ${item.step}`;
    this.drafts = inbox.drafts.get(name) ?? inbox.drafts.set(name, new Map()).get(name);
    this.element = h("details", { class: "card case", name: "case" }, this.#summary, this.#body);
    this.#summary.addEventListener("click", () => this.element.open || this.#open());
    this.update(item);
  }

  /** Takes news of the same case, such as a hold. The form is left alone: the person may be typing. */
  update(item) {
    this.item = item;
    fill(this.#summary, row(item, this.t));
    if (this.element.open) fill(this.#past, past(item, this.t));
  }

  focus() {
    this.#summary.focus();
  }

  keep(input, draft) {
    this.drafts.set(input.key, draft);
  }

  redraw() {
    this.#draw();
    this.#body.querySelector(".field :is(input, select, textarea)").focus();
  }

  /** Back to the outcomes, with a problem above them if there is one. */
  tell(problem) {
    this.#draw(problem && h("div", { role: "alert" }, notice("problem", problem)), this.#outcomes());
    (this.#body.querySelector(":scope > [role=group].actions > button") ?? this.#summary).focus();
  }

  #open() {
    this.#inbox.dismissReceipt();
    this.#draw();
  }

  #draw(...ending) {
    const [{ view, sheets }, { t }] = [this.item, this];
    const shown = h(
      "div",
      { class: "stack", lang: view.language },
      view.text && h("p", {}, view.text),
      view.figure &&
        h("p", { class: "figure" }, h("span", {}, view.figure.label), " ", h("strong", {}, view.figure.text)),
      rowList(view.rows, this),
    );
    const downloads = sheets.map((name) =>
      button("link", t("Download {name}.csv", { name }), () => this.#inbox.download(this, name)),
    );
    fill(
      this.#body,
      shown,
      sheets.length > 0 && h("div", { class: "actions" }, downloads),
      fill(this.#past, past(this.item, t)),
      view.inputs.map((input) => inputField({ ...input, question: "" }, this)),
      ending.length ? ending : this.#outcomes(),
    );
  }

  #outcomes() {
    const [{ outcomes }, { t }, hint] = [this.item.view, this, newId()];
    const first = outcomes.find(({ outcome }) => AGREED.includes(outcome));
    const isUnclear = ({ outcome, label }) => !label && ["changed", "not_needed"].includes(outcome);
    const buttons = outcomes.map((each) =>
      button(each === first ? "primary" : "secondary", outcomeLabel(each, t), () => this.#choose(each), {
        "aria-describedby": isUnclear(each) && hint,
      }),
    );
    const meaning = t("With “Done with changes” or “Not needed”, the flow goes on as if you had approved.");
    return [
      h("div", { class: "actions", role: "group", "aria-label": t("Your decision") }, buttons),
      outcomes.some(isUnclear) && h("p", { class: "muted", id: hint }, meaning),
    ];
  }

  #choose(choice) {
    if (!AGREED.includes(choice.outcome)) return this.#askForRemark(choice);
    const answers = readInputs(this.item.view.inputs, this);
    if (!answers) return;
    const [record] = Object.values(answers.stateUpdates);
    const stated = this.item.view.repeatsOutcome ? { ...record, outcome: choice.outcome } : record;
    this.#inbox.decide(this, choice, { record: stated });
  }

  /** A hold and a refusal take no record, so a remark that was typed into the record is offered here. */
  #askForRemark(choice) {
    const { t } = this;
    const value = this.drafts.get(this.item.view.inputs[0]?.key)?.remark;
    const input = { field: REMARK, key: REMARK, kind: "text", optional: true, value };
    const send = ({ stateUpdates }) => this.#inbox.decide(this, choice, { remark: stateUpdates[REMARK] });
    const cancel = button("secondary", t("Cancel"), () => this.tell());
    const asked = form([{ ...input, label: t("Remark for colleagues") }], this, outcomeLabel(choice, t), send, cancel);
    this.#draw(choice.outcome === "refused" && notice("problem", t("A refusal cannot be undone.")), asked);
    asked.querySelector("input").focus();
  }
}

function row({ reference, since, deadline, overdue, hold, view }, t) {
  const due = deadline && t("Due {when}", { when: fromNow(deadline, t) });
  return [
    h("h2", {}, h("span", { class: "reference" }, reference), " ", h("span", { lang: view.language }, view.heading)),
    h("strong", { class: "sum" }, view.figure?.text),
    icon("chevron"),
    h(
      "span",
      { class: "main", lang: view.language },
      view.main.map((each) => t("{label}: {message}", { ...each, message: each.text })).join(" · "),
    ),
    h(
      "span",
      { class: "facts muted" },
      h("span", { lang: view.language }, view.title),
      relative(since, t),
      due && h("span", {}, due),
      overdue && h("span", { class: "mark overdue" }, t("Overdue")),
      hold && h("span", { class: "mark" }, t("On hold")),
    ),
  ];
}

function past({ hold, view }, t) {
  const held = hold && [t("{person} put this on hold.", hold), " ", hold.remark];
  const event = (each) => h("li", {}, relative(each.time, t), h("span", {}, eventText(each, t), " ", each.remark));
  return [
    held && notice("news", held),
    view.history.length > 0 && h("ol", { class: "history", "aria-label": t("History") }, view.history.map(event)),
  ];
}
