// The inbox page. Under the host's sign-in it needs no key. A key lives in this script's memory alone.

import { caseCard, caseName } from "./case.js";
import { button, fill, h, notice } from "../shared/dom.js";
import { home, request } from "../shared/http.js";
import { intro, main, nav, openPage, siteLanguages } from "../shared/site.js";

const spoken = h("div", { class: "unseen", role: "status" });

function showSignIn(front, t, refusal) {
  const state = refusal && { "aria-invalid": "true", "aria-describedby": "refusal" };
  const input = h("input", { id: "key", type: "password", autocomplete: "current-password", required: true, ...state });
  const onsubmit = (event) => {
    event.preventDefault();
    new Inbox(front, t, input.value.trim()).load();
  };
  const field = h(
    "div",
    { class: "field" },
    h("label", { for: "key" }, t("Your key")),
    h("div", { class: "box" }, input),
  );
  if (refusal) field.append(h("p", { class: "refusal", id: "refusal" }, refusal));
  const submit = h("div", { class: "actions" }, h("button", { class: "primary" }, t("Sign in")));
  fill(nav, siteLanguages(front, t));
  fill(
    main,
    intro(t("Inbox"), t("Sign in to see what waits for your decision.")),
    front.signIn.byKey && h("form", { class: "card form sign-in", onsubmit }, field, submit),
  );
  input.focus();
}

class Inbox {
  /** What was typed into each record, by session and step: a reload of the list must not lose it. */
  drafts = new Map();
  #front;
  #key;
  #news = h("div");
  #list = h("fieldset", { class: "stack cases" });
  #refresh;
  /** Counts reloads and decisions: a list that was asked for before the latest of them is not drawn. */
  #acts = 0;
  #isOpen = true;

  constructor(front, t, key) {
    [this.#front, this.t, this.#key] = [front, t, key];
    this.#refresh = button("quiet", t("Refresh"), () => this.load());
  }

  get #hasKey() {
    return this.#key !== undefined;
  }

  /** The response, or null if none came. */
  send(path, body) {
    const headers = this.#hasKey ? { Authorization: `Bearer ${encodeURIComponent(this.#key)}` } : {};
    return request(new URL(path, home), { body, headers }).catch(() => null);
  }

  /** While a decision is under way, the page says so and no other can be made. */
  async lockedDuring(decide) {
    this.#acts++;
    this.#list.disabled = this.#refresh.disabled = true;
    spoken.textContent = this.t("Your decision is being sent.");
    const sending = notice("", spoken.textContent);
    this.#list.querySelector(".case[open] > .stack").append(sending);
    try {
      return await decide();
    } finally {
      sending.remove();
      this.#list.disabled = this.#refresh.disabled = false;
    }
  }

  /** `news(items)` gives a notice for above the list. It may tell of a case that has `changed`. */
  async load(news, changed) {
    const [{ t }, act] = [this, ++this.#acts];
    const response = await this.send("web/inbox");
    const { items } = (await response?.json().catch(() => null)) ?? {};
    if (!this.#isOpen || act !== this.#acts) return;
    if ([401, 403].includes(response?.status))
      return showSignIn(this.#front, t, this.#hasKey && t("This is not a person's key for this service."));
    const failure = !items && notice("problem", t("We could not reach the service. Nothing that you entered is lost."));
    fill(this.#news, news?.(items), failure);
    if (items) {
      const opened = this.#stillOpen(items, changed);
      const cases = items.map((item) => caseCard(item, this, item === opened));
      fill(this.#list, cases.length ? cases : h("p", { class: "card muted" }, t("Nothing waits for you right now.")));
    }
    this.#show();
  }

  /** Only the person opens a case. It stays open while it is as they saw it, or if they are told that it changed. */
  #stillOpen(items, changed) {
    const open = this.#list.querySelector(".case[open]")?.dataset.case;
    return changed && caseName(changed) === open
      ? items.find((item) => item.sessionId === changed.sessionId && item.step === changed.step)
      : items.find((item) => caseName(item) === open);
  }

  #show() {
    const { t } = this;
    const signOut = () => {
      this.#isOpen = false;
      showSignIn(this.#front, t);
    };
    fill(nav, this.#refresh, this.#hasKey && button("quiet", t("Sign out"), signOut));
    this.#news.hidden = !this.#news.hasChildNodes();
    fill(
      main,
      intro(t("Inbox"), t("What waits for your decision, the oldest first.")),
      h("div", { class: "stack" }, this.#news, this.#list),
    );
    main.querySelector("h1").focus();
    spoken.textContent = this.#news.textContent;
  }
}

document.body.classList.add("inbox");
main.after(spoken);
openPage((front, t) => (front.signIn.byHost ? new Inbox(front, t).load() : showSignIn(front, t)));
