// The desk of one signed-in person: it keeps the list current, sends decisions, and says what became of each case.

import { REMARK, caseName } from "./case.js";
import { Filters } from "./filters.js";
import { CaseList } from "./list.js";
import { StuckList } from "./stuck.js";
import { outcomeLabel, setServerTime } from "./words.js";
import { button, fill, h, notice } from "../shared/dom.js";
import { home, request } from "../shared/http.js";
import { intro, main, nav } from "../shared/site.js";

const PAGE = 25;
const NEWS_EVERY = 5_000;

export class Desk {
  /** What was typed into each record, by session and step: it outlasts a change to the case. */
  drafts = new Map();
  #front;
  #key;
  #signOut;
  #person;
  #list = new CaseList(this);
  #stuck = new StuckList();
  #filters;
  #refresh;
  #count = h("p", { class: "muted count", tabindex: -1 });
  #outage = h("div", { role: "status" });
  #news = h("div", { class: "news-bar", role: "status" });
  /** Counts reloads and decisions: a list that was asked for before the latest of them is not drawn. */
  #acts = 0;
  #timer;

  /** `key` is undefined under the host's sign-in. `signOut(isRefused)` leaves the desk. */
  constructor(front, t, key, signOut) {
    [this.#front, this.t, this.#key] = [front, t, key];
    this.#signOut = (isRefused) => {
      this.#interrupt();
      signOut(isRefused);
    };
    this.#filters = new Filters(t, (how) => this.load({ ...how, isNewQuery: true }));
    this.#refresh = button("quiet", t("Refresh"), () => this.load());
  }

  async load({ isNewQuery = false, hasTurned = false } = {}) {
    const act = this.#interrupt();
    const page = await this.#read(act);
    if (act !== this.#acts) return;
    const isRefused = ["unauthorized", "forbidden"].includes(page?.code);
    // The host's sign-in can be renewed in another tab, so the desk and its drafts stay.
    if (isRefused && !(this.#person && this.#key === undefined)) return this.#signOut(true);
    if (page?.items?.length === 0 && this.#filters.stepBack()) return this.load({ isNewQuery, hasTurned });
    this.#mount();
    this.#showOutage(page?.items ? "" : this.#whyFailed(page));
    // A search through many cases is not made again unasked.
    if (!page?.wasLong) this.#timer = setTimeout(() => this.#lookForNews(), NEWS_EVERY);
    if (!page?.items) return;
    const opened = isNewQuery ? null : this.#list.opened;
    this.#show(page, opened);
    if (hasTurned) this.#count.focus();
    if (opened && !page.items.some((item) => caseName(item) === caseName(opened.item))) await this.#follow(opened, act);
  }

  async decide(shown, choice, more) {
    const [{ item }, { t }] = [shown, this];
    const decision = { pauseId: item.pauseId, outcome: choice.outcome, ...more };
    const [reply, fate] = await this.#lockedDuring(shown, async () => [
      await this.#ask(`v1/sessions/${item.sessionId}/decisions`, decision),
      await this.#fate(item),
    ]);
    const [decided, hasFailed] = [fate?.decided, ["backend_failed", "flow_failed"].includes(reply?.code)];
    // A failure may have come before the decision was stored, and a lost reply after: the case itself says which.
    const isStored =
      decided?.person === this.#person && decided?.outcome === choice.outcome && decided.time !== item.hold?.time;
    if ((reply?.status && reply.status !== "error") || (isStored && reply?.code !== "conflict")) {
      const told = t("{reference}: your decision “{outcome}” is recorded.", {
        ...item,
        outcome: outcomeLabel(choice, t),
      });
      this.#say(hasFailed ? "problem" : "good", hasFailed ? `${told} ${t("The next step failed.")}` : told);
      shown.drafts.delete(REMARK);
      this.#moveOn(shown, fate?.item);
    } else if (reply?.code === "invalid_call") shown.tell(reply.error);
    else if (!this.#tellFate(shown, fate)) shown.tell(this.#whyFailed(reply));
    return this.load();
  }

  async download(shown, name) {
    const { sessionId, pauseId } = shown.item;
    const response = await this.#send(
      `v1/sessions/${sessionId}/sheets/${encodeURIComponent(name)}.csv?pauseId=${pauseId}`,
    );
    if (!response?.ok) {
      if (!this.#tellFate(shown, await this.#fate(shown.item)))
        shown.tell(this.t("The download failed. Refresh, and try again."));
      return;
    }
    const href = URL.createObjectURL(await response.blob());
    h("a", { href, download: `${name}.csv` }).click();
    URL.revokeObjectURL(href);
  }

  /** That one case's decision is recorded must not stand under the buttons of the next. */
  dismissReceipt() {
    this.#news.querySelector(".good")?.remove();
  }

  #whyFailed(reply) {
    const { t } = this;
    if (reply?.code === "rate_limited") return t("That was a lot at once. Wait a moment, then try again.");
    if (["unauthorized", "forbidden"].includes(reply?.code))
      return t("You are no longer signed in. Sign in, then try again.");
    return t("We could not reach the service. Nothing that you entered is lost.");
  }

  /** The same text is not put there again, or a screen reader would repeat it. */
  #showOutage(text) {
    if (this.#outage.textContent !== text) fill(this.#outage, text && notice("problem", text));
  }

  /** Whatever was asked for before this is out of date. */
  #interrupt() {
    clearTimeout(this.#timer);
    return ++this.#acts;
  }

  #lookForNews() {
    if (document.hidden) this.#timer = setTimeout(() => this.#lookForNews(), NEWS_EVERY);
    else this.load();
  }

  /** The server reads only so many cases at a time, so a narrow search takes several requests to fill a page. */
  async #read(act) {
    const [query, items] = [this.#filters.query(), []];
    for (let asked = 1; act === this.#acts; asked++) {
      const page = await this.#ask(`web/inbox?${new URLSearchParams({ ...query, limit: PAGE - items.length })}`);
      if (!page?.items) return page;
      items.push(...page.items);
      if (!page.next || items.length === PAGE) return { ...page, items, wasLong: asked > 1 };
      query.after = page.next;
      fill(this.#count, this.t("Searching…"));
    }
  }

  #mount() {
    const { t } = this;
    if (this.#count.isConnected) return;
    fill(nav, this.#refresh, this.#key !== undefined && button("quiet", t("Sign out"), () => this.#signOut(false)));
    const parts = [this.#stuck.element, this.#filters.element, this.#count, this.#list.element, this.#filters.pager];
    const heading = intro(t("Inbox"), t("What waits for your decision, the most urgent first."));
    fill(main, heading, h("div", { class: "stack desk" }, this.#outage, parts), this.#news);
    main.querySelector("h1").focus();
  }

  #show({ items, total, next, flows, stuck, person, now }, kept) {
    const { t } = this;
    const titles = Object.fromEntries(
      flows.map((id) => [id, this.#front.flows.find((each) => each.id === id)?.title ?? id]),
    );
    const counts = { count: items.length, total: total.toLocaleString(t.language) };
    const none = this.#filters.isNarrowed ? t("No case matches.") : t("Nothing waits for you right now.");
    this.#person = person;
    setServerTime(now);
    this.#filters.offer(titles);
    this.#filters.showPager(next);
    this.#stuck.show(stuck, titles, t, (session) => this.#retry(session));
    this.#list.show(items, kept);
    fill(this.#count, items.length ? t("Showing {count} of {total}", counts) : none);
    document.title = total ? `(${counts.total}) ${t("Inbox")}` : t("Inbox");
  }

  /** The open case has left the page. If it only lost its place there, it stays as it is. */
  async #follow(shown, act) {
    const fate = await this.#fate(shown.item);
    if (act === this.#acts) this.#tellFate(shown, fate);
  }

  /** False if the case still waits as it was shown, or if nothing could be learnt. */
  #tellFate(shown, fate) {
    const [{ item }, { t }] = [shown, this];
    if (!fate || fate.item?.pauseId === item.pauseId) return false;
    const decided = fate.decided?.outcome !== "held" && fate.decided;
    if (decided) {
      const values = { ...item, ...decided, outcome: outcomeLabel(decided, t) };
      this.#say("news", t("{reference}: {person} has already chosen “{outcome}”.", values));
    } else if (fate.item) this.#say("problem", t("{reference} has changed. Open it to look again.", item));
    else this.#say("news", t("{reference} no longer waits for a decision.", item));
    this.#moveOn(shown, fate.item);
    return true;
  }

  /** The focus stays at the case's place. Only the person opens a case, so that no press meets one that is unread. */
  #moveOn(shown, item) {
    const hadFocus = [document.body, shown.element].includes(document.activeElement.closest(".case, body"));
    const there = this.#list.replace(shown, item) ?? this.#count;
    if (hadFocus) there.focus();
  }

  async #retry({ sessionId, reference }) {
    const { t } = this;
    this.#say("news", t("{reference} is being tried again.", { reference }));
    const reply = await this.#ask(`web/inbox/${sessionId}/retry`, {});
    if (!reply?.status || reply.code === "unauthorized") this.#say("problem", this.#whyFailed(reply));
    else if (reply.status === "error" && reply.code !== "conflict")
      this.#say("problem", t("{reference} failed again.", { reference }));
    else this.#say("good", t("{reference} is no longer stuck.", { reference }));
    await this.load();
    if (document.activeElement === document.body || this.#stuck.element.hidden) this.#count.focus();
  }

  #say(kind, text) {
    const close = button("link", this.t("Close"), () => fill(this.#news));
    fill(this.#news, notice(kind, text)).firstChild.append(close);
  }

  /** While a decision is under way, the page says so and no other can be made. */
  async #lockedDuring(shown, decide) {
    this.#interrupt();
    this.#list.element.disabled = this.#refresh.disabled = true;
    this.#say("news", this.t("{reference}: your decision is being sent.", shown.item));
    try {
      return await decide();
    } finally {
      fill(this.#news);
      this.#list.element.disabled = this.#refresh.disabled = false;
    }
  }

  async #fate({ sessionId, pauseId }) {
    const fate = await this.#ask(`web/inbox/${sessionId}/${pauseId}`);
    return fate?.status === "error" ? null : fate;
  }

  /** The reply, or nothing if none came. */
  async #ask(path, body) {
    return (await this.#send(path, body))?.json().catch(() => null);
  }

  #send(path, body) {
    const headers = this.#key === undefined ? {} : { Authorization: `Bearer ${encodeURIComponent(this.#key)}` };
    return request(new URL(path, home), { body, headers }).catch(() => null);
  }
}
