// One item of the inbox: what the step shows, the record that it takes, and the decision.

import { button, fill, h, icon, newId, notice } from "../shared/dom.js";
import { inputField, readInputs } from "../shared/form.js";
import { rowList } from "../shared/rows.js";

const AGREED = ["done", "changed", "not_needed"];

/** Names a case as it was shown: the name changes whenever what is to be decided does. */
export const caseName = (item) => `${item.sessionId} ${item.step} ${item.pauseId}`;

export function caseCard(item, inbox, open) {
  const [{ view }, { t }] = [item, inbox];
  const since = new Date(item.since).toLocaleString(t.language, { dateStyle: "medium", timeStyle: "short" });
  const name = h(
    "span",
    {},
    h("h2", { class: "lead", lang: view.language }, view.heading),
    h("span", { class: "muted" }, `${view.title} · `, h("time", {}, since)),
  );
  const summary = h(
    "summary",
    {},
    name,
    h("span", { class: "overdue" }, item.overdue && t("Overdue")),
    icon("chevron"),
  );
  const attributes = { class: "card case", name: "case", "data-case": caseName(item), open };
  return h("details", attributes, summary, new Case(item, inbox).body);
}

/** The `desk` of one decision. */
class Case {
  refusals = new Map();
  body = h("div", { class: "stack" });
  #item;
  #inbox;

  constructor(item, inbox) {
    [this.#item, this.#inbox, this.t] = [item, inbox, inbox.t];
    const name = `${item.sessionId} ${item.step}`;
    this.drafts = inbox.drafts.get(name) ?? inbox.drafts.set(name, new Map()).get(name);
    this.#draw();
  }

  keep(input, draft) {
    this.drafts.set(input.key, draft);
  }

  redraw() {
    this.#draw();
    this.body.querySelector(".field :is(input, select, textarea)").focus();
  }

  #draw(...ending) {
    const [{ view, sheets }, { t }] = [this.#item, this];
    const shown = h(
      "div",
      { class: "stack", lang: view.language },
      view.text && h("p", {}, view.text),
      rowList(view.rows, this),
    );
    const downloads = sheets.map((name) =>
      button("link", t("Download {name}.csv", { name }), () => this.#download(name)),
    );
    const fields = view.inputs.map((input) => inputField({ ...input, question: "" }, this));
    fill(
      this.body,
      shown,
      sheets.length > 0 && h("div", { class: "actions" }, downloads),
      fields,
      ending.length ? ending : this.#outcomes(),
    );
  }

  #outcomes() {
    const { t } = this;
    const decide = (outcome) => () => this.#decide(outcome);
    const hint = newId();
    const goesOn = { "aria-describedby": hint };
    const buttons = h(
      "div",
      { class: "actions", role: "group", "aria-label": t("Your decision") },
      button("primary", t("Approve"), decide("done")),
      button("secondary", t("Done with changes"), decide("changed"), goesOn),
      button("secondary", t("Not needed"), decide("not_needed"), goesOn),
      button("secondary", t("Hold"), decide("held")),
      button("secondary", t("Refuse"), () => this.#askToRefuse()),
    );
    const meaning = t("With “Done with changes” or “Not needed”, the flow goes on as if you had approved.");
    return [buttons, h("p", { class: "muted", id: hint }, meaning)];
  }

  #askToRefuse() {
    const { t } = this;
    const stay = button("secondary", t("Cancel"), () => this.#tell());
    this.#draw(
      notice(
        "problem",
        t("A refusal cannot be undone."),
        button("primary", t("Refuse"), () => this.#decide("refused")),
        stay,
      ),
    );
    stay.focus();
  }

  #tell(problem) {
    this.#draw(problem && h("div", { role: "alert" }, notice("problem", problem)), this.#outcomes());
    this.body.querySelector(":scope > [role=group].actions > button").focus();
  }

  async #decide(outcome) {
    const [item, inbox] = [this.#item, this.#inbox];
    const answers = AGREED.includes(outcome) ? readInputs(item.view.inputs, this) : { stateUpdates: {} };
    if (!answers) return;
    const [record] = Object.values(answers.stateUpdates);
    const problem = await inbox.lockedDuring(() => this.#send({ pauseId: item.view.pauseId, outcome, record }));
    if (problem) this.#tell(problem);
  }

  /** Gives the problem to show on this card, or else reloads the list with the news. */
  async #send(decision) {
    const [item, inbox, { t }] = [this.#item, this.#inbox, this];
    const unreached = t("We could not reach the service. Nothing that you entered is lost.");
    const response = await inbox.send(`v1/sessions/${item.sessionId}/decisions`, decision);
    const reply = await response?.json().catch(() => null);
    if (reply?.code === "invalid_call") return reply.error;
    if (["conflict", "unknown_session", "unauthorized", "forbidden"].includes(reply?.code)) {
      return inbox.load(() => notice("problem", t("This has changed in the meantime. Please look again.")), item);
    }
    if (["backend_failed", "flow_failed"].includes(reply?.code)) {
      // The failure may have come before the decision was stored. Then the case still waits.
      const isRecorded = (items) => items.every((each) => caseName(each) !== caseName(item));
      const recorded = t("Your decision is recorded, but the next step failed.");
      return inbox.load((items) => items && notice("problem", isRecorded(items) ? recorded : unreached));
    }
    if (!response?.ok) return unreached;
    const isHeld = decision.outcome === "held";
    const news = isHeld ? t("It is on hold, and stays in the inbox.") : t("Your decision is recorded.");
    return inbox.load(() => notice("good", news));
  }

  async #download(name) {
    const response = await this.#inbox.send(
      `v1/sessions/${this.#item.sessionId}/sheets/${encodeURIComponent(name)}.csv`,
    );
    if (!response?.ok) return this.#tell(this.t("The download failed. Refresh, and try again."));
    const href = URL.createObjectURL(await response.blob());
    h("a", { href, download: `${name}.csv` }).click();
    URL.revokeObjectURL(href);
  }
}
