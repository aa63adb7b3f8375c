// The page at /studio: the chat, beside what the engine made of it. It is for authors, and speaks English.

import studioSheet from "./studio.css" with { type: "css" };
import graphSheet from "./graph.css" with { type: "css" };
import { button, fill, h, newId, notice } from "../shared/dom.js";
import { sameValue } from "../shared/drafts.js";
import { HeelworkChat } from "../chat/element.js";
import { home, requestJson } from "../shared/http.js";
import { main, nav, query } from "../shared/site.js";
import { Diagram } from "./graph.js";
import { faultList, readingItem, stateTable, turnList } from "./panels.js";

const POLL_EVERY = 1_000;
const UNREACHABLE = "The server does not answer. This page goes on when it is back.";

class Studio {
  #flow;
  #report = {};
  #asked = 0;
  #sessionId = "";
  #isLeaving = false;
  #chat = new HeelworkChat();
  #diagram = new Diagram();
  #faults = h("div", { class: "faults", role: "alert" });
  #controls = h("div");
  #widgetFaults = [];
  #state = h("div");
  #turns = h("div");
  #readings = h("div");

  constructor(flow, report) {
    this.#flow = flow;
    this.#chat.setAttribute("flow", flow);
    this.#chat.lang = query.get("lang") ?? "";
    this.#chat.addEventListener("heelwork-reply", ({ detail }) => {
      this.#sessionId = detail.reply.sessionId ?? this.#chat.view?.sessionId ?? "";
      this.#update();
    });
    addEventListener("error", (event) => this.#scriptFailed(event));
    this.#chat.addEventListener("heelwork-message", ({ detail }) => this.#readings.prepend(readingItem(detail)));
    // Without the host's values a start would be refused, so the chat waits for them.
    const left = h(
      "div",
      { class: "talk" },
      this.#hostForm(report.host),
      this.#controls,
      !report.needsHost && this.#chat,
    );
    const turns = panel("Turns", [this.#readings, this.#turns], this.#saveForm(report.hasPrivate));
    const right = h("div", { class: "findings" }, panel("State", this.#state), turns);
    const columns = h("div", { class: "columns" }, left, panel("Path", this.#diagram.element), right);
    fill(main, h("h1", { class: "unseen" }, document.title), this.#faults, columns);
    this.#draw(report);
    setInterval(() => document.hidden || this.#update(), POLL_EVERY);
  }

  async #update() {
    const asked = ++this.#asked;
    const report = await loadReport(this.#flow, this.#sessionId);
    if (asked !== this.#asked || this.#isLeaving) return;
    if (report && report.edition !== this.#report.edition) return this.#reopen();
    this.#draw(report ?? { ...this.#report, faults: null });
  }

  /** The chat resumes on the new page, with the flow's new words and widgets. A save sends no side effect. */
  async #reopen() {
    this.#isLeaving = true;
    if (this.#sessionId) await this.#tell("resume", {});
    this.#chat.forgetFailedCall();
    location.reload();
  }

  /** Draws only what has changed, so that a selection or an opened step survives a poll. */
  #draw(report) {
    const old = this.#report;
    const changed = (...keys) => keys.some((key) => !sameValue(old[key], report[key]));
    this.#report = report;
    if (changed("faults", "crashes")) this.#drawFaults();
    if (changed("wait")) fill(this.#controls, report.wait && this.#waitPanel(report.wait));
    if (changed("state")) this.#drawState(report.state, old.state);
    if (changed("turns")) fill(this.#turns, turnList(report.turns));
    if (changed("graph")) this.#diagram.draw(report.graph);
    // A decision, an event or the clock has moved the session without the chat.
    if (changed("stands") && report.stands && old.wait && this.#chat.view?.kind === "waiting") this.#chat.refresh();
  }

  #drawFaults() {
    const { faults, crashes } = this.#report;
    fill(
      this.#faults,
      faults ? faultList(faults, "The files do not load. The last version that did is still running.") : null,
      faults ? null : notice("problem", UNREACHABLE),
      faultList(crashes, "A function raised an exception."),
      faultList(this.#widgetFaults, "A widget has a mistake, so the standard card is shown."),
    );
  }

  /** Scrolls the panel, and never the page, to the last value that has changed. */
  #drawState(rows, earlier = rows) {
    const isNew = (row) => !earlier.some((each) => sameValue(each, row));
    fill(this.#state, stateTable(rows, isNew));
    const newest = [...this.#state.querySelectorAll(".newest")].at(-1);
    const scroller = this.#state.parentElement;
    if (newest)
      scroller.scrollTop += newest.getBoundingClientRect().bottom - scroller.getBoundingClientRect().bottom + 24;
  }

  async #scriptFailed({ filename, lineno: line, message }) {
    if (!filename?.includes("/web/widgets/")) return;
    const source = await (await fetch(filename)).text();
    const numbered = source.split("\n").map((text, index) => [index + 1, text]);
    const lines = numbered.filter(([number]) => Math.abs(number - line) <= 2);
    this.#widgetFaults = [{ file: "widgets.js", line, message, lines }];
    this.#drawFaults();
  }

  #tell(route, body) {
    return post(`studio/flows/${this.#flow}/${route}`, { sessionId: this.#sessionId, ...body });
  }

  /** The author decides, posts the event, or lets time pass. */
  #waitPanel({ pauseId, role, outcomes, record: blank, event, data, limit }) {
    const settle = async (request) => {
      const { error } = await request;
      await this.#update();
      return error && notice("problem", error);
    };
    const decide = ({ record }, outcome) =>
      settle(this.#tell("decision", { pauseId, outcome, record: record === blank ? undefined : json(record) }));
    const record = blank === undefined ? [] : [{ name: "record", label: "The record, as JSON or text", value: blank }];
    const payload = [{ name: "data", label: "The event's data, as JSON", value: JSON.stringify(data) }];
    const time = [{ name: "by", label: "Time to pass", value: limit ? duration(limit) : "1h" }];
    return h(
      "div",
      { class: "panel" },
      h("h2", {}, role ? `Decide as ${role}` : `Waiting for ${event}`),
      role && smallForm(record, outcomes, decide),
      event &&
        smallForm(payload, ["Post the event"], (values) =>
          settle(this.#tell("event", { event, data: json(values.data) })),
        ),
      smallForm(time, ["Move the clock"], (values) => settle(post("studio/clock", values))),
    );
  }

  #hostForm(host) {
    const boxes = Object.entries(host).map(([name, value]) => ({ name, label: `${name}, from the host`, value }));
    const send = async (values) => {
      const reply = await post(`studio/flows/${this.#flow}/host`, values);
      if (reply.error) return notice("problem", reply.error);
      if (this.#chat.isConnected) this.#chat.restart();
      else this.#controls.after(this.#chat);
      return null;
    };
    return boxes.length > 0 && h("div", { class: "panel" }, smallForm(boxes, ["Start with these"], send));
  }

  #saveForm(hasPrivate) {
    const send = async ({ name }) => {
      const { error, file } = await this.#tell("dialogues", { name });
      if (error) return notice("problem", error);
      return notice("good", `Saved as ${file}.${hasPrivate ? " Private values are in it as they were typed." : ""}`);
    };
    return smallForm([{ name: "name", label: "The rule that these turns show" }], ["Save as dialogue"], send);
  }
}

function panel(title, content, footer) {
  const id = newId();
  const scroller = h("div", { class: "scroller", tabindex: 0, role: "region", "aria-labelledby": id }, content);
  return h("div", { class: `panel ${title.toLowerCase()}` }, h("h2", { id }, title), scroller, footer);
}

/** One button for each action. `send(values, action)` gives the notice to show below them. */
function smallForm(boxes, actions, send) {
  const inputs = boxes.map(({ name, value }) => h("input", { name, value, autocomplete: "off" }));
  const outcome = h("div", { class: "outcome", role: "status" });
  const submit = async (action) => {
    for (const press of presses) press.disabled = true;
    fill(outcome, await send(Object.fromEntries(inputs.map((input) => [input.name, input.value])), action));
    for (const press of presses) press.disabled = false;
  };
  const presses = actions.map((action) => button("secondary", action, () => submit(action)));
  const onkeydown = (event) => event.key === "Enter" && !event.isComposing && !presses[1] && presses[0].click();
  const labels = boxes.map(({ label }, index) => h("label", { class: "box", onkeydown }, label, inputs[index]));
  return h("div", { class: "small-form" }, labels, presses, outcome);
}

/** What is not JSON is sent as text, and the server says if that does not fit. */
function json(text) {
  try {
    return JSON.parse(text);
  } catch {
    return text || undefined;
  }
}

function duration(seconds) {
  const [unit, size] = Object.entries({ d: 86_400, h: 3_600, m: 60, s: 1 }).find(([, size]) => seconds % size === 0);
  return `${seconds / size}${unit}`;
}

const post = (path, body) => requestJson(new URL(path, home), { body }).catch(() => ({ error: UNREACHABLE }));

async function loadReport(flow, session = "") {
  const address = new URL(`studio/report?${new URLSearchParams({ flow, session })}`, home);
  const report = await requestJson(address).catch(() => null);
  return report?.edition ? report : null;
}

async function openStudio() {
  document.adoptedStyleSheets = [studioSheet, graphSheet];
  const flow = query.get("flow") ?? "";
  const report = await loadReport(flow);
  if (!report) return fill(main, notice("problem", UNREACHABLE)) && setTimeout(openStudio, POLL_EVERY);
  if (!report.graph) return location.replace(`?flow=${report.flows[0]}`);
  const options = report.flows.map((id) => h("option", { selected: id === flow }, id));
  const onchange = (event) => location.assign(`?flow=${event.target.value}`);
  fill(nav, h("select", { class: "language", "aria-label": "Flow", onchange }, options));
  document.title = `Studio: ${flow}`;
  document.body.classList.add("studio");
  new Studio(flow, report);
}

openStudio();
