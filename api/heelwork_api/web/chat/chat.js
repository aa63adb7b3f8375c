// The renderer: draws a conversation into a shadow root. It is the `desk` that cards, rows and forms work on.

import themeSheet from "../shared/theme.css" with { type: "css" };
import controlsSheet from "../shared/controls.css" with { type: "css" };
import cardsSheet from "../shared/cards.css" with { type: "css" };
import chatSheet from "./chat.css" with { type: "css" };
import { card, exits, widgetChanges } from "./cards.js";
import { Composer } from "./composer.js";
import { button, fill, h, icon, notice } from "../shared/dom.js";
import { finder } from "./finder.js";
import { leavingNotice, warning } from "./leaving.js";
import { problemNotice } from "./problems.js";
import { transcript } from "./transcript.js";
import { languageMenu, translator } from "../shared/words.js";

const SLOW = 3_000;

export class Chat {
  unfolded = false;
  refusals = new Map();
  #root;
  #conversation;
  #options;
  #composer;
  #news = {};
  #adjustments = {};
  /** The way out that the person is being asked about. */
  #leaving = null;
  #failures = 0;
  #slowTimer = null;
  #isSlow = false;
  /** Whether something was pressed while a call was under way. */
  #hasMissed = false;
  #parts = {
    header: h("div", { class: "header", part: "header" }),
    past: h("div", { class: "past" }),
    notices: h("div", { class: "notices" }),
    present: h("div"),
    spoken: h("div", { class: "unseen", role: "status" }),
  };

  /** `front` gives the words and title until a view does. `compact` is for a place inside another's conversation. */
  constructor(root, conversation, { front = {}, compact = false, signal } = {}) {
    [this.#root, this.#conversation, this.#options] = [root, conversation, { front, compact }];
    const { header, past, notices, present, spoken } = this.#parts;
    this.frame = h("div", { class: compact ? "chat compact" : "chat", part: "chat" }, header);
    this.frame.append(h("div", { class: "body" }, past, notices, present), spoken);
    this.#composer = conversation.canSay ? new Composer(conversation) : null;
    if (this.#composer) present.after(this.#composer.element);
    root.adoptedStyleSheets = [themeSheet, controlsSheet, cardsSheet, chatSheet];
    fill(root, this.frame);
    conversation.addEventListener("busy", () => this.#began());
    conversation.addEventListener("missed", ({ detail }) => this.#sayBusy(!detail.isRepeat));
    conversation.addEventListener("reply", ({ detail }) => this.#replied(detail));
    widgetChanges.addEventListener("change", () => this.#draw(), { signal });
    this.#draw();
  }

  get t() {
    return translator(this.#conversation.view ?? this.#options.front);
  }

  get drafts() {
    return this.#conversation.typing.drafts;
  }

  get editing() {
    return this.#conversation.typing.editing;
  }

  get isPast() {
    return this.#conversation.isPast;
  }

  get isKeptByNumber() {
    return this.#conversation.isKeptByNumber;
  }

  /** What to say beside an input, other than a refusal. */
  hint({ key }) {
    return this.#conversation.typing.unkept.has(key) && this.t("For your privacy, this was not kept. Enter it again.");
  }

  keep(input, draft) {
    this.#conversation.keep(input, draft);
  }

  answer(changes) {
    return this.#conversation.send("continue", changes);
  }

  correct(changes) {
    return this.#conversation.send("reset", changes);
  }

  retry() {
    return this.#conversation.retry();
  }

  follow(next) {
    return this.#conversation.follow(next);
  }

  /** Takes an exit, or with "restart" starts over. Where that would lose something, it asks first. */
  leave(way, isSure = false) {
    const asks = !isSure && ["restart", "cancel"].includes(way) && warning(way, this.#conversation, this.t);
    if (asks) {
      this.#leaving = way;
      return this.#draw(byKey("stay"));
    }
    this.unfolded = false;
    return way === "restart" ? this.#conversation.restart() : this.answer({ exit: way });
  }

  /** A live option. Those that are moved while a call is under way go together after it. */
  adjust(field, value) {
    this.#adjustments[field] = value;
    if (!this.#conversation.busy) this.#sendAdjustments();
  }

  /** Opens a row's editor, or closes the one of `abandoned`. */
  edit(key, abandoned) {
    const closed = this.editing;
    if (abandoned) this.keep(abandoned, undefined);
    this.#conversation.edit(key);
    this.refusals.clear();
    this.#draw(key ? ".editor" : byKey(closed));
  }

  redraw() {
    this.#draw(".field:has(> .refusal)");
  }

  #sendAdjustments() {
    const stateUpdates = this.#adjustments;
    this.#adjustments = {};
    this.correct({ stateUpdates });
  }

  #began() {
    this.frame.classList.add("busy");
    this.#hasMissed = false;
    this.#slowTimer ??= setTimeout(() => this.#sayBusy(false), SLOW);
  }

  /** Only the notices are drawn again: the person may be typing. */
  #sayBusy(hasMissed) {
    const { notices, spoken } = this.#parts;
    [this.#isSlow, this.#hasMissed] = [true, this.#hasMissed || hasMissed];
    fill(notices, this.#notices(this.#conversation.view));
    if (hasMissed) notices.scrollIntoView({ block: "nearest" });
    spoken.textContent = this.#spoken(false);
  }

  #replied({ call, view }) {
    const { problem } = this.#conversation;
    if (Object.keys(this.#adjustments).length) {
      if (!problem) return this.#sendAdjustments();
      [this.#adjustments, this.#hasMissed] = [{}, true];
    }
    const [before, edited] = [this.#news, this.editing];
    this.#news = view ?? { ...before, news: [], refusals: [] };
    this.refusals = new Map(this.#news.refusals.map(({ field, message }) => [field, message]));
    const isSaved = view && call && call.action !== "start" && !this.drafts.has(edited?.replace(/^\w+:/, ""));
    if (isSaved || view?.inputs.some((input) => edited?.endsWith(`:${input.key}`))) this.#conversation.edit(null);
    if (view && (view.tone === "failure") !== (before.tone === "failure"))
      this.unfolded = view.tone === "failure" && view.answers.some((row) => row.input);
    clearTimeout(this.#slowTimer);
    [this.#leaving, this.#slowTimer, this.#isSlow] = [null, null, false];
    this.#failures = problem ? this.#failures + 1 : 0;
    this.frame.classList.remove("busy");
    const stayed = view && pauseOf(view) === pauseOf(before);
    // Opening a page moves no focus: the chat may be one part of it among many.
    const isAttended = (before.sessionId && call) || this.#root.activeElement;
    const kept = stayed ? [byKey(edited), byKey(this.#root.activeElement?.dataset.key)] : [];
    const targets = [
      ".notice.problem .actions",
      ".field:has(> .refusal)",
      ".editor",
      ...kept,
      ".card.questions",
      byKey("card"),
    ];
    const isWriting = this.#composer?.hasFocus && view?.kind !== "complete";
    const movesFocus = isAttended && !isWriting;
    this.#draw(...(movesFocus ? targets : []));
    if (isWriting) this.#composer.element.scrollIntoView({ block: "nearest" });
    else if (!isAttended) this.#scrollToCard();
    this.#parts.spoken.textContent = this.#spoken(stayed || !movesFocus);
  }

  /** With a height of its own, a resumed chat would open on its oldest answers. The page around it stays put. */
  #scrollToCard() {
    const { past } = this.#parts;
    past.parentElement.scrollTop = past.offsetTop + past.offsetHeight;
  }

  /** What a screen reader would otherwise miss, because focus is elsewhere. */
  #spoken(stayed) {
    const shown = this.#root.querySelectorAll(`.notice p, .refusal${stayed ? ", .figure, .status" : ""}`);
    return [...shown].map((each) => each.textContent).join(" ");
  }

  /** Focus goes to the first of `targets` that exists. Without any, it stays on the control that had it. */
  #draw(...targets) {
    const { view } = this.#conversation;
    const { header, past, notices, present } = this.#parts;
    const focused = byKey(this.#root.activeElement?.dataset.key);
    this.frame.lang = this.t.language;
    fill(header, this.#header(view));
    this.#composer?.draw(view, this.t);
    const wayBack = view && this.#conversation.canFind && finder(this, (number) => this.#conversation.find(number));
    fill(past, wayBack, view && transcript(view, this, this.#options.compact || view.kind !== "questions"));
    const placeholder = !this.#conversation.problem && h("div", { class: "card placeholder" });
    fill(present, view ? [card(view, this), exits(view, this)] : placeholder);
    if (view && this.editing && !this.#root.querySelector(".editor")) {
      // A row that has left the card is still among the answers, where its correction goes on.
      const [, key] = this.editing.match(/^row:(.*)/) ?? [];
      this.#conversation.edit(key ? `answer:${key}` : null);
      return this.#draw(...targets);
    }
    fill(notices, this.#notices(view));
    const target = [...targets, focused].map((each) => each && this.#root.querySelector(each)).find(Boolean);
    if (target) this.#focus(target, targets.length > 0);
  }

  #focus(target, reveal) {
    const isHolder = !target.matches("[data-key]") || target.matches(".questions");
    const inner =
      isHolder &&
      (target.querySelector(":checked:not(option)") ?? target.querySelector("input, select, textarea, button"));
    (inner || target).focus({ preventScroll: true });
    if (!reveal) return;
    target.scrollIntoView({ block: "nearest" });
    if (this.#parts.notices.hasChildNodes()) this.#parts.notices.scrollIntoView({ block: "nearest" });
  }

  #header(view) {
    const { t } = this;
    const setLanguage = (locale) => this.correct({ stateUpdates: { locale } });
    const restart = [icon("restart"), h("span", {}, t("Start over"))];
    const progress = h("div", { class: "progress" });
    progress.style.setProperty("--done", view?.progress ?? 0);
    const title = view?.title ?? this.#options.front.title;
    return [
      title && h("h2", {}, title),
      languageMenu(t, view?.languages, setLanguage),
      view &&
        !this.#options.compact &&
        button("quiet", restart, () => this.leave("restart"), { "data-key": "restart" }),
      progress,
    ];
  }

  #stay() {
    const way = this.#leaving;
    this.#leaving = null;
    this.#draw(byKey(way === "restart" ? way : `exit:${way}`));
  }

  #notices(view) {
    const [{ t }, { problem, busy }, way] = [this, this.#conversation, this.#leaving];
    if (way && !busy)
      return leavingNotice(way, this.#conversation, t, {
        leave: () => this.leave(way, true),
        stay: () => this.#stay(),
      });
    const missed = this.#hasMissed && notice("news", t("What you pressed while we were busy was not sent."));
    if (this.#isSlow) return [notice("news", t("One moment. We are still working on it.")), missed];
    const { news = [], refusals = [] } = this.#news;
    const beside = new Set(
      [...this.#root.querySelectorAll(".field:has(> .refusal)")].map((each) => each.dataset.field),
    );
    const cardSaysIt = view?.kind === "stalled" && ["backend_failed", "flow_failed"].includes(problem?.code);
    return [
      problem && !cardSaysIt && problemNotice(problem, this.#failures, this.#conversation, t),
      refusals
        .filter(({ field }) => !beside.has(field))
        .map((refusal) => notice("problem", refusal.label ? t("{label}: {message}", refusal) : refusal.message)),
      view?.notice && notice("news", view.notice),
      news.map((each) => notice("news", each)),
      missed,
    ];
  }
}

const byKey = (key) => key && `[data-key="${CSS.escape(key)}"]`;
const pauseOf = ({ sessionId, kind, tool, inputs = [] }) =>
  [sessionId, kind, tool, ...inputs.map((each) => each.field)].join();
