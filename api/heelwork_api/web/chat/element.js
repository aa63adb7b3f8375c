// <heelwork-chat flow="...">: the renderer on any page, talking to the server that this script came from.

import { registerWidget } from "./cards.js";
import { Chat } from "./chat.js";
import { Conversation } from "./conversation.js";
import { Memory } from "./memory.js";
import { h } from "../shared/dom.js";
import { home, httpTransport, loadFront } from "../shared/http.js";

const POLL = { first: 2_000, slowest: 30_000 };
const loadedWidgets = new Set();

export class HeelworkChat extends HTMLElement {
  static observedAttributes = ["flow", "server", "lang"];
  #root = this.attachShadow({ mode: "open" });
  #conversation = null;
  #life = null;
  #timer = null;

  /** The view that is on the screen. */
  get view() {
    return this.#conversation?.view ?? null;
  }

  /** Reads the session again, and runs nothing. */
  refresh() {
    return this.#conversation?.refresh();
  }

  /** For the studio, which opens its page again after each save. */
  forgetFailedCall() {
    this.#conversation?.forgetFailedCall();
  }

  restart() {
    return this.#conversation?.restart();
  }

  connectedCallback() {
    this.#life = new AbortController();
    if (this.getAttribute("flow")) this.#open(this.getAttribute("flow"), this.#life.signal);
  }

  disconnectedCallback() {
    this.#life?.abort();
    this.#life = null;
    clearTimeout(this.#timer);
  }

  attributeChangedCallback() {
    if (!this.#life) return;
    this.disconnectedCallback();
    this.connectedCallback();
  }

  async #open(flow, signal) {
    const server = new URL(this.getAttribute("server")?.replace(/\/?$/, "/") ?? home, document.baseURI);
    const language = this.closest("[lang]")?.lang;
    // Without it the words are English, and the first call says what is wrong.
    const front = await loadFront(home, [language, ...navigator.languages]).catch(() => ({ flows: [] }));
    if (signal.aborted) return;
    const { title, locale, widgets } = front.flows.find((each) => each.id === flow) ?? {};
    if (widgets) loadWidgets(flow);
    const memory = new Memory(`heelwork:${server}:${flow}`);
    const conversation = new Conversation(httpTransport(server), { memory, flow, opening: locale ? { locale } : {} });
    new Chat(this.#root, conversation, { front: { ...front, title }, signal });
    for (const type of ["call", "message", "reply"]) {
      const pass = ({ detail }) =>
        this.dispatchEvent(
          new CustomEvent(`heelwork-${type}`, { detail: structuredClone(detail), bubbles: true, composed: true }),
        );
      conversation.addEventListener(type, pass, { signal });
    }
    conversation.addEventListener("reply", () => this.#watch(POLL.first, signal), { signal });
    addEventListener("online", () => conversation.problem?.code === "unreachable" && conversation.retry(), { signal });
    document.addEventListener("visibilitychange", () => document.hidden || this.#watch(0, signal), { signal });
    this.#conversation = conversation;
    await conversation.open();
    const offered = conversation.view?.languages.find(({ value }) => value === locale);
    if (offered && memory.isNewLanguage(language) && offered.tag !== conversation.view.language)
      conversation.send("reset", { stateUpdates: { locale } });
  }

  /** While the session waits for someone else, asks for news ever more seldom. */
  #watch(delay, signal) {
    clearTimeout(this.#timer);
    const { view, problem } = this.#conversation;
    if (view?.kind !== "waiting" || problem?.code === "unknown_session" || signal.aborted) return;
    this.#timer = setTimeout(async () => {
      if (!document.hidden) await this.#conversation.poll();
      this.#watch(Math.min(Math.max(delay * 1.5, POLL.first), POLL.slowest), signal);
    }, delay);
  }
}

function loadWidgets(flow) {
  if (!loadedWidgets.has(flow)) document.head.append(h("script", { src: new URL(`web/widgets/${flow}.js`, home) }));
  loadedWidgets.add(flow);
}

if (!customElements.get("heelwork-chat")) {
  globalThis.Heelwork = { registerWidget };
  customElements.define("heelwork-chat", HeelworkChat);
}
