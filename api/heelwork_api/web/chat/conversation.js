// One session as a browser holds it: its calls, their retries, and what a reload or an outage must not lose.
//
// A transport has call(arguments, idempotencyKey) and, if it can, read(sessionId). Each gives a reply with its `view`,
// and throws if none came. A memory has load() and save(state).

import { sameValue } from "../shared/drafts.js";

const PASSING = ["unreachable", "rate_limited", "store_unavailable", "backend_failed", "flow_failed"];

export class Conversation extends EventTarget {
  view = null;
  /** The last reply, if it was an error. */
  problem = null;
  busy = false;
  drafts = new Map();
  #transport;
  #memory;
  #opening;
  #sessionId = null;
  #given = {};
  /** The call that has had no final answer yet, with its key. */
  #pending = null;
  #secrets = new Set();

  /** `opening` holds the values that a new session starts with. */
  constructor(transport, { memory, opening = {} } = {}) {
    super();
    [this.#transport, this.#memory, this.#opening] = [transport, memory, opening];
  }

  /** Resumes what the memory holds, or else starts. */
  open() {
    const { sessionId, given = {}, drafts = [], pending } = this.#memory?.load() ?? {};
    [this.#sessionId, this.#given, this.drafts, this.#pending] = [sessionId, given, new Map(drafts), pending];
    return this.retry();
  }

  retry() {
    if (this.#pending) return this.#post(this.#pending.call);
    if (!this.#sessionId) return this.#start({});
    return this.view ? this.send("continue", {}) : this.refresh();
  }

  refresh() {
    if (!this.#sessionId) return this.retry();
    return this.#exchange(null, () => this.#transport.read(this.#sessionId));
  }

  send(action, { stateUpdates, skip, forget }) {
    const call = { action, sessionId: this.#sessionId, pauseId: this.view.pauseId };
    const changes = Object.entries({ stateUpdates, skip, forget }).filter(([, each]) => Object.keys(each ?? {}).length);
    return this.#post({ ...call, ...Object.fromEntries(changes) });
  }

  /** Asks whether a wait is over. It changes no answer, so it needs no key, and a failure is not worth showing. */
  async poll() {
    const asked = this.view;
    const call = { action: "continue", sessionId: asked.sessionId, pauseId: asked.pauseId };
    const reply = await this.#transport.call(call).catch(() => null);
    const isNews = reply?.view ? !sameValue(reply.view, asked) || reply.code : reply?.code === "unknown_session";
    if (isNews && this.view === asked && !this.busy) this.receive(reply);
  }

  restart() {
    if (this.busy) return;
    this.drafts.clear();
    const locale = this.view?.given.locale;
    return this.#start(locale ? { locale } : {});
  }

  /** Goes on after a session has expired: a new one begins with the old one's answers. */
  revive() {
    return this.#start(this.view?.given ?? this.#given);
  }

  keep(input, draft) {
    if (input.private) this.#secrets.add(input.field);
    if (draft === undefined) this.drafts.delete(input.field);
    else this.drafts.set(input.field, draft);
    this.#save();
  }

  /** Takes a reply, whoever made the call. */
  receive({ view, ...reply }, call = null) {
    this.problem = reply.status === "error" ? reply : null;
    if (call && !PASSING.includes(reply.code)) this.#pending = null;
    this.#sessionId = reply.sessionId ?? this.#sessionId;
    if (view) {
      [this.view, this.#given] = [view, view.kind === "complete" ? {} : view.given];
      view.inputs.filter((input) => input.private).forEach((input) => this.#secrets.add(input.field));
    }
    if (call && !this.problem) this.#dropTakenDrafts(call, reply.rejected ?? []);
    this.#save();
    this.#tell("reply", { call, reply, view: view ?? null });
  }

  #start(answers) {
    const entries = Object.entries({ ...this.#opening, ...answers });
    const stateUpdates = Object.fromEntries(entries.filter(([, value]) => value !== null));
    const skip = entries.filter(([, value]) => value === null).map(([path]) => path);
    return this.#post({ action: "start", stateUpdates, ...(skip.length && { skip }) });
  }

  #post(call) {
    if (this.busy) return;
    // The same call again is a retry, whichever button sent it.
    const key = sameValue(call, this.#pending?.call) ? this.#pending.key : randomKey();
    this.#pending = { call, key };
    this.#save();
    this.#tell("call", { call, idempotencyKey: key });
    return this.#exchange(call, () => this.#transport.call(call, key));
  }

  async #exchange(call, request) {
    this.busy = true;
    this.#tell("busy");
    let reply = await request().catch(() => ({ status: "error", code: "unreachable" }));
    // The call was taken, but the store failed before its view was made: the same key fetches both.
    if (!reply.view && reply.status !== "error") reply = { status: "error", code: "store_unavailable" };
    this.busy = false;
    const nothingToLose =
      !this.view && !this.drafts.size && Object.keys(this.#given).every((path) => path === "locale");
    if (reply.code === "unknown_session" && nothingToLose) return this.revive();
    this.receive(reply, call);
  }

  #dropTakenDrafts({ action, stateUpdates = {}, skip = [] }, rejected) {
    const sent = action === "start" ? [] : [...Object.keys(stateUpdates), ...skip];
    for (const path of sent) if (!rejected.some(({ field }) => field === path)) this.drafts.delete(path);
  }

  #save() {
    const isSecret = (path) => this.#secrets.has(path);
    const holdsSecret = Object.keys(this.#pending?.call.stateUpdates ?? {}).some(isSecret);
    this.#memory?.save({
      sessionId: this.#sessionId,
      given: this.#given,
      drafts: [...this.drafts].filter(([path]) => !isSecret(path)),
      pending: holdsSecret ? null : this.#pending,
    });
  }

  #tell(type, detail) {
    this.dispatchEvent(new CustomEvent(type, { detail }));
  }
}

// randomUUID exists only on https and localhost.
const randomKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");
