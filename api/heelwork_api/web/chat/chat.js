// The renderer: draws a conversation into a shadow root. It is the `desk` that cards, rows and forms work on.

import themeSheet from "../shared/theme.css" with { type: "css" };
import controlsSheet from "../shared/controls.css" with { type: "css" };
import cardsSheet from "../shared/cards.css" with { type: "css" };
import chatSheet from "./chat.css" with { type: "css" };
import { card, exits, widgetChanges } from "./cards.js";
import { button, fill, h, icon, notice } from "../shared/dom.js";
import { problemNotice } from "./problems.js";
import { transcript } from "./transcript.js";
import { languageMenu, translator } from "../shared/words.js";

export class Chat {
  /** The key of the row that is being corrected. */
  editing = null;
  unfolded = false;
  refusals = new Map();
  #root;
  #conversation;
  #options;
  #news = {};
  #adjustments = {};
  #askingToRestart = false;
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
    root.adoptedStyleSheets = [themeSheet, controlsSheet, cardsSheet, chatSheet];
    fill(root, this.frame);
    conversation.addEventListener("busy", () => this.frame.classList.add("busy"));
    conversation.addEventListener("reply", ({ detail }) => this.#replied(detail));
    widgetChanges.addEventListener("change", () => this.#draw(), { signal });
    this.#draw();
  }

  get t() {
    return translator(this.#conversation.view ?? this.#options.front);
  }

  get drafts() {
    return this.#conversation.drafts;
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

  /** A live option. Those that are moved while a call is under way go together after it. */
  adjust(field, value) {
    this.#adjustments[field] = value;
    if (!this.#conversation.busy) this.#sendAdjustments();
  }

  /** Opens a row's editor, or closes the one of `abandoned`. */
  edit(key, abandoned) {
    const closed = this.editing;
    if (abandoned) this.keep(abandoned, undefined);
    this.editing = key;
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

  #replied({ call, reply, view }) {
    const { problem } = this.#conversation;
    if (problem) this.#adjustments = {};
    if (Object.keys(this.#adjustments).length) return this.#sendAdjustments();
    const [before, edited] = [this.#news, this.editing];
    this.#news = view ?? { ...before, cleared: [], refusals: [] };
    this.refusals = new Map(this.#news.refusals.map(({ field, message }) => [field, message]));
    const isSaved = view && call?.action !== "start" && !this.drafts.has(edited?.replace(/^\w+:/, ""));
    if (isSaved || view?.inputs.some((input) => edited?.endsWith(`:${input.field}`))) this.editing = null;
    this.#askingToRestart = false;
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
    this.#draw(...(isAttended ? targets : []));
    if (!isAttended) this.#scrollToCard();
    this.#parts.spoken.textContent = this.#spoken(stayed || !isAttended);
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
    fill(past, view && transcript(view, this, this.#options.compact || view.kind !== "questions"));
    const placeholder = !this.#conversation.problem && h("div", { class: "card placeholder" });
    fill(present, view ? [card(view, this), exits(view, this)] : placeholder);
    if (this.editing && !this.#root.querySelector(".editor")) {
      this.editing = null;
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
        button("quiet", restart, () => this.#askToRestart(true), { "data-key": "restart" }),
      progress,
    ];
  }

  #askToRestart(asking) {
    const { view } = this.#conversation;
    if (asking && (view.kind === "complete" || !view.answers.length)) return this.#restart();
    this.#askingToRestart = asking;
    this.#draw(byKey(asking ? "stay" : "restart"));
  }

  #restart() {
    [this.editing, this.unfolded] = [null, false];
    this.#conversation.restart();
  }

  #notices(view) {
    const [{ t }, { problem }] = [this, this.#conversation];
    if (this.#askingToRestart) {
      const stay = button("secondary", t("Cancel"), () => this.#askToRestart(false), { "data-key": "stay" });
      return notice(
        "news",
        t("Start over without your answers?"),
        button("primary", t("Start over"), () => this.#restart()),
        stay,
      );
    }
    const { cleared = [], refusals = [] } = this.#news;
    const beside = new Set(
      [...this.#root.querySelectorAll(".field:has(> .refusal)")].map((each) => each.dataset.field),
    );
    const labels = new Intl.ListFormat(t.language).format(cleared);
    const cardSaysIt = view?.kind === "stalled" && ["backend_failed", "flow_failed"].includes(problem?.code);
    return [
      problem && !cardSaysIt && problemNotice(problem, this.#conversation, t),
      refusals
        .filter(({ field }) => !beside.has(field))
        .map((refusal) => notice("problem", refusal.label ? t("{label}: {message}", refusal) : refusal.message)),
      view?.notice && notice("news", view.notice),
      labels && notice("news", t("Your change cleared these answers: {labels}.", { labels })),
    ];
  }
}

const byKey = (key) => key && `[data-key="${CSS.escape(key)}"]`;
const pauseOf = ({ sessionId, kind, tool, inputs = [] }) =>
  [sessionId, kind, tool, ...inputs.map((each) => each.field)].join();
