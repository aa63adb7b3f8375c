// The inbox page. The person's key lives in this script's memory alone, and is gone with the page.

import { caseCard } from "./case.js";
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
    h("form", { class: "card form sign-in", onsubmit }, field, submit),
  );
  input.focus();
}

class Inbox {
  /** What was typed into each record, by session and step: a reload of the list must not lose it. */
  drafts = new Map();
  #front;
  #key;
  #news = h("div");
  #list = h("div", { class: "stack" });
  #isOpen = true;

  constructor(front, t, key) {
    [this.#front, this.t, this.#key] = [front, t, key];
  }

  /** The response, or null if none came. */
  send(path, body) {
    const headers = { Authorization: `Bearer ${encodeURIComponent(this.#key)}` };
    return request(new URL(path, home), { body, headers }).catch(() => null);
  }

  /** `news` is a notice for above the list. The case of `sessionId` is opened, if it has one. */
  async load(news, sessionId) {
    const { t } = this;
    const response = await this.send("web/inbox");
    const { items } = (await response?.json().catch(() => null)) ?? {};
    if (!this.#isOpen) return;
    if ([401, 403].includes(response?.status))
      return showSignIn(this.#front, t, t("This is not a person's key for this service."));
    const failure = !items && notice("problem", t("We could not reach the service. Nothing that you entered is lost."));
    fill(this.#news, news, failure);
    if (items) {
      const opened = items.find((item) => item.sessionId === sessionId) ?? (items.length === 1 && items[0]);
      const cases = items.map((item) => caseCard(item, this, item === opened));
      fill(this.#list, cases.length ? cases : h("p", { class: "card muted" }, t("Nothing waits for you right now.")));
    }
    this.#show();
  }

  #show() {
    const { t } = this;
    const signOut = () => {
      this.#isOpen = false;
      showSignIn(this.#front, t);
    };
    fill(
      nav,
      button("quiet", t("Refresh"), () => this.load()),
      button("quiet", t("Sign out"), signOut),
    );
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
openPage(showSignIn);
