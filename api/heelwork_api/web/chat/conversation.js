// One session as a browser holds it: its calls, their retries, and what a reload or an outage must not lose.
//
// A transport has call(flow, arguments, idempotencyKey) and, if it can, read(flow, sessionId). Each gives a reply with
// its `view`, and throws if none came. One that takes messages has say(flow, {sessionId, pauseId, text}).
// For a memory, see memory.js.

import { sameValue } from "../shared/drafts.js";
import { translator } from "../shared/words.js";
import { canSeal } from "./seal.js";
import { MESSAGE, Typing } from "./typing.js";

const PASSING = ["unreachable", "rate_limited", "unauthorized", "store_unavailable", "backend_failed", "flow_failed"];
const NOT_THEIRS = ["unknown_session", "forbidden"];

export class Conversation extends EventTarget {
  view = null;
  /** The last reply, if it was an error. */
  problem = null;
  busy = false;
  typing = new Typing();
  /** Whether the session had ended before this page was opened. */
  isPast = false;
  #transport;
  #memory;
  #home;
  /** The session's flow: the home's, or one that an ending has led on to. */
  #flow;
  #sessionId = null;
  #given = {};
  /** The call or message that has had no final answer yet, with its flow and key. */
  #pending = null;

  /** A new session is of `flow`, and starts with the values in `opening`. */
  constructor(transport, { memory, flow, opening = {} } = {}) {
    super();
    [this.#transport, this.#memory, this.#home, this.#flow] = [transport, memory, { flow, opening }, flow];
  }

  /** Whether a call may have been taken without our hearing of it. */
  get isInDoubt() {
    return Boolean(this.#pending && this.#pending.call.action !== "start" && !this.busy);
  }

  /** Resumes what this tab had, or else a request that was left waiting, or else starts. */
  async open() {
    this.#resume(this.#memory?.load() ?? (await this.#leftWaiting()) ?? {});
    return this.retry();
  }

  /** Whether the case number will open this request again, once the tab is closed. */
  get isKeptByNumber() {
    return Boolean(this.#memory) && canSeal && !this.view.personal;
  }

  /** Whether a visitor who has not begun may have left a request waiting in this browser. */
  get canFind() {
    return this.view?.kind !== "waiting" && !this.view?.answers.length && Boolean(this.#memory?.requests.hasSealed);
  }

  /** Opens the request with this case number. False if this browser has none. */
  async find(reference) {
    const left = await this.#memory.requests.find(reference);
    if (!left) return false;
    if (await this.#isGone(left)) {
      this.#memory.requests.remove(left.sessionId);
      return false;
    }
    this.view = null;
    this.#resume(left);
    await this.refresh();
    return true;
  }

  retry() {
    if (this.#pending) return this.#post(this.#pending.call, this.#pending.flow);
    if (!this.#sessionId) return this.#start({});
    return this.view ? this.send("continue", {}) : this.refresh();
  }

  /** Gives up a call that has failed, so that opening the page again does not repeat it. */
  forgetFailedCall() {
    if (!this.problem || !this.#sessionId) return;
    this.#pending = null;
    this.#save();
  }

  refresh() {
    if (!this.#sessionId) return this.retry();
    return this.#exchange(null, () => this.#transport.read(this.#flow, this.#sessionId));
  }

  send(action, { stateUpdates, skip, forget, exit }) {
    const call = { action, sessionId: this.#sessionId, pauseId: this.view.pauseId };
    const changes = Object.entries({ stateUpdates, skip, forget }).filter(([, each]) => Object.keys(each ?? {}).length);
    return this.#post({ ...call, ...Object.fromEntries(changes), ...(exit && { exit }) });
  }

  get canSay() {
    return Boolean(this.#transport.say);
  }

  /** The server makes the call that a message means. Like a press, it answers only what is on the screen. */
  say(text) {
    return this.#post({ text, sessionId: this.#sessionId, pauseId: this.view.pauseId });
  }

  /** Asks whether a wait is over. It changes no answer, so it needs no key, and a failure is not worth showing. */
  async poll() {
    const asked = this.view;
    const call = { action: "continue", sessionId: asked.sessionId, pauseId: asked.pauseId };
    const reply = await this.#transport.call(this.#flow, call).catch(() => null);
    if (this.view !== asked || this.busy) return;
    // It does the work of a "Check for news" that failed, but of no other call.
    const isMended = reply?.view && sameValue(call, this.#pending?.call);
    const isNews = reply?.view ? !sameValue(reply.view, asked) || reply.code : reply?.code === "unknown_session";
    if (isMended) this.#pending = null;
    if (isNews || isMended) this.receive(reply);
  }

  /** Withdraws the session first, if others would go on with it. If that fails, the person sees why, and stays. */
  async restart() {
    if (this.busy) return this.#tell("missed", { isRepeat: false });
    if (this.view?.withdraws) {
      await this.send("continue", { exit: "cancel" });
      const hasEnded = this.problem ? this.problem.code === "unknown_session" : this.view.kind === "complete";
      if (!hasEnded) return;
    }
    return this.#begin(this.#home.flow, {});
  }

  /** Goes on to the flow that an ending offers. */
  follow({ flow, stateUpdates }) {
    return this.#begin(flow, stateUpdates);
  }

  /** Goes on after a session has expired: a new one begins with the old one's answers. */
  revive() {
    this.typing.renumber();
    return this.#start(this.view?.given ?? this.#given, this.#flow);
  }

  keep(input, draft) {
    this.typing.keep(input, draft);
    this.#save();
  }

  edit(row) {
    this.typing.editing = row;
    this.#save();
  }

  /** Takes a reply, whoever made the call. */
  receive({ view, ...reply }, call = null) {
    this.problem = reply.status === "error" ? reply : null;
    if (call && reply.sessionId) this.#flow = this.#pending.flow;
    // A message has no key to be repeated under, so one that has reached its session is never sent again.
    if (call && (!PASSING.includes(reply.code) || (call.text && view))) this.#pending = null;
    this.#sessionId = reply.sessionId ?? this.#sessionId;
    if (call && !this.problem) this.typing.taken(takenBy(call, reply));
    if (view) this.#show(view, call);
    if (reply.understood) this.#heard(call.text, reply);
    this.#save();
    this.#tell("reply", { call: call?.action ? call : null, reply, view: view ?? null });
  }

  /** A message of which nothing was taken stays in its box, to be put another way. */
  #heard(text, { understood, remarks, rejected }) {
    const isTaken = understood.length || !(remarks.length || rejected);
    if (isTaken && this.typing.drafts.get(MESSAGE.key) === text) this.typing.keep(MESSAGE, undefined);
    this.typing.taken(understood.map((each) => each.field));
    this.#tell("message", { text, understood, remarks });
  }

  #show(view, call) {
    const before = this.view;
    [this.view, this.#flow, this.#given] = [view, view.flow, view.kind === "complete" ? {} : view.given];
    this.isPast = view.kind === "complete" && (before ? this.isPast && before.sessionId === view.sessionId : !call);
    this.typing.follow(view);
    if (before?.sessionId === view.sessionId) this.typing.recall(before, view, translator(view));
    this.#memory?.follow(view);
  }

  #resume({ flow = this.#flow, sessionId, given = {}, typing, pending }) {
    [this.#flow, this.#sessionId, this.#given] = [flow, sessionId, given];
    [this.typing, this.#pending] = [new Typing(typing), pending];
  }

  /** One that is not this customer's stays in the browser, for the one whose it is. */
  async #leftWaiting() {
    for (const left of this.#memory?.requests.signedIn ?? []) if (!(await this.#isGone(left))) return left;
    return null;
  }

  async #isGone({ flow, sessionId }) {
    return NOT_THEIRS.includes((await this.#transport.read(flow, sessionId).catch(() => null))?.code);
  }

  #begin(flow, answers) {
    const locale = flow === this.#flow && this.view?.given.locale;
    this.typing.clear();
    return this.#start({ ...answers, ...(locale && { locale }) }, flow);
  }

  #start(answers, flow = this.#home.flow) {
    const entries = Object.entries({ ...(flow === this.#home.flow && this.#home.opening), ...answers });
    const stateUpdates = Object.fromEntries(entries.filter(([, value]) => value !== null));
    const skip = entries.filter(([, value]) => value === null).map(([path]) => path);
    return this.#post({ action: "start", stateUpdates, ...(skip.length && { skip }) }, flow);
  }

  #post(call, flow = this.#flow) {
    // The same call again is a retry, whichever button sent it.
    const isRepeat = sameValue(call, this.#pending?.call);
    if (this.busy) return this.#tell("missed", { isRepeat });
    const key = isRepeat ? this.#pending.key : randomKey();
    this.#pending = { flow, call, key };
    this.#save();
    if (call.text) return this.#exchange(call, () => this.#transport.say(flow, call));
    this.#tell("call", { call, idempotencyKey: key });
    return this.#exchange(call, () => this.#transport.call(flow, call, key));
  }

  async #exchange(call, request) {
    this.busy = true;
    this.#tell("busy");
    let reply = await request().catch(() => ({ status: "error", code: "unreachable" }));
    // The call was taken, but the store failed before its view was made: the same key fetches both.
    if (!reply.view && reply.status !== "error") reply = { status: "error", code: "store_unavailable" };
    if (reply.code === "conflict") reply.view ??= await this.#currentView();
    const unsealed = reply.view && (await this.#memory?.unseal(reply.view));
    if (unsealed) this.#resume(unsealed);
    this.busy = false;
    if (call?.action !== "start" && this.#isForsaken(reply.code)) {
      [this.view, this.#sessionId, this.typing] = [null, null, new Typing()];
      return this.#start(this.#given.locale ? { locale: this.#given.locale } : {});
    }
    this.receive(reply, call);
    if (unsealed?.pending) return this.retry();
  }

  /** Whether the session is another customer's, or has expired with nothing in it to lose. */
  #isForsaken(code) {
    const isEmpty =
      !this.view && !this.typing.drafts.size && Object.keys(this.#given).every((path) => path === "locale");
    return code === "forbidden" || (code === "unknown_session" && isEmpty);
  }

  async #currentView() {
    return (await this.#transport.read?.(this.#flow, this.#sessionId).catch(() => null))?.view;
  }

  #save() {
    const holdsSecret = Object.keys(this.#pending?.call.stateUpdates ?? {}).some((path) => this.typing.isSecret(path));
    this.#memory?.save({
      flow: this.#flow,
      sessionId: this.#sessionId,
      given: this.#given,
      typing: this.typing,
      pending: holdsSecret ? null : this.#pending,
    });
  }

  #tell(type, detail) {
    this.dispatchEvent(new CustomEvent(type, { detail }));
  }
}

function takenBy({ action, stateUpdates = {}, skip = [] }, { rejected = [] }) {
  const sent = action === "start" ? [] : [...Object.keys(stateUpdates), ...skip];
  return sent.filter((path) => !rejected.some(({ field }) => `${path}.`.startsWith(`${field}.`)));
}

// randomUUID exists only on https and localhost.
const randomKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");
