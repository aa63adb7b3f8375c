// One item of the inbox: what the step shows, the record that it takes, and the decision.

import { button, fill, h, icon, notice } from "../shared/dom.js";
import { inputField, readInputs } from "../shared/form.js";
import { rowList } from "../shared/rows.js";

const AGREED = ["done", "changed", "not_needed"];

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
  return h("details", { class: "card case", name: "case", open }, summary, new Case(item, inbox).body);
}

/** The `desk` of one decision. */
class Case {
  refusals = new Map();
  body = h("div", { class: "stack" });
  #item;
  #inbox;
  #isBusy = false;

  constructor(item, inbox) {
    [this.#item, this.#inbox, this.t] = [item, inbox, inbox.t];
    const name = `${item.sessionId} ${item.step}`;
    this.drafts = inbox.drafts.get(name) ?? inbox.drafts.set(name, new Map()).get(name);
    this.#draw();
  }

  keep(input, draft) {
    this.drafts.set(input.field, draft);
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
    return h(
      "div",
      { class: "actions", role: "group", "aria-label": t("Your decision") },
      button("primary", t("Approve"), decide("done")),
      button("secondary", t("Done with changes"), decide("changed")),
      button("secondary", t("Not needed"), decide("not_needed")),
      button("secondary", t("Hold"), decide("held")),
      button("secondary", t("Refuse"), () => this.#askToRefuse()),
    );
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
    this.body.lastChild.firstChild.focus();
  }

  async #decide(outcome) {
    const [{ sessionId, view }, { t }] = [this.#item, this];
    const answers = AGREED.includes(outcome) ? readInputs(view.inputs, this) : { stateUpdates: {} };
    if (!answers || this.#isBusy) return;
    const [record] = Object.values(answers.stateUpdates);
    this.#isBusy = true;
    const response = await this.#inbox.send(`v1/sessions/${sessionId}/decisions`, {
      pauseId: view.pauseId,
      outcome,
      record,
    });
    const reply = await response?.json().catch(() => null);
    this.#isBusy = false;
    const reload = (kind, message) => this.#inbox.load(notice(kind, message), sessionId);
    if (reply?.code === "invalid_call") return this.#tell(reply.error);
    if (["conflict", "unknown_session", "unauthorized", "forbidden"].includes(reply?.code)) {
      return reload("problem", t("This has changed in the meantime. Please look again."));
    }
    if (["backend_failed", "flow_failed"].includes(reply?.code)) {
      return reload("problem", t("Your decision is recorded, but the next step failed."));
    }
    if (!response?.ok) return this.#tell(t("We could not reach the service. Nothing that you entered is lost."));
    return reload(
      "good",
      outcome === "held" ? t("It is on hold, and stays in the inbox.") : t("Your decision is recorded."),
    );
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
