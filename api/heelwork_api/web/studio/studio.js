// The page at /studio: the chat, beside what the engine made of it. It is for authors, and speaks English.

import studioSheet from "./studio.css" with { type: "css" };
import graphSheet from "./graph.css" with { type: "css" };
import { button, fill, h, newId, notice } from "../shared/dom.js";
import { sameValue } from "../shared/drafts.js";
import { HeelworkChat } from "../chat/element.js";
import { home, requestJson } from "../shared/http.js";
import { main, nav, query } from "../shared/site.js";
import { Diagram } from "./graph.js";
import { faultList, readingItem, stateTable, turnList, waitHint } from "./panels.js";

const POLL_EVERY = 1_000;
const UNREACHABLE = "The server does not answer. This page goes on when it is back.";

class Studio {
  #flow;
  #report = {};
  #asked = 0;
  #chat = new HeelworkChat();
  #diagram = new Diagram();
  #faults = h("div", { class: "faults", role: "alert" });
  #hint = h("div");
  #state = h("div");
  #turns = h("div");
  #readings = h("div");

  constructor(flow, report) {
    this.#flow = flow;
    this.#chat.setAttribute("flow", flow);
    this.#chat.lang = query.get("lang") ?? "";
    this.#chat.addEventListener("heelwork-reply", ({ detail }) => this.#replied(detail));
    this.#chat.addEventListener("heelwork-message", ({ detail }) => this.#readings.prepend(readingItem(detail)));
    const left = h("div", { class: "talk" }, this.#hostForm(report.host), this.#hint, this.#chat);
    const turns = panel("Turns", [this.#readings, this.#turns], this.#saveForm(report.hasPrivate));
    const right = h("div", { class: "findings" }, panel("State", this.#state), turns);
    const columns = h("div", { class: "columns" }, left, panel("Path", this.#diagram.element), right);
    fill(main, h("h1", { class: "unseen" }, document.title), this.#faults, columns);
    this.#draw(report);
    setInterval(() => document.hidden || this.#update(), POLL_EVERY);
  }

  async #replied({ call, view }) {
    await this.#update();
    // A save changed what the card shows. Going on shows it anew; a step that is due waits for a press.
    if (!call && view?.kind === "stalled" && !this.#report.stepIsDue) {
      const reply = await post(`v1/flows/${this.#flow}`, { action: "continue", sessionId: view.sessionId });
      if (!reply.error) this.#chat.refresh();
    }
  }

  async #update() {
    const asked = ++this.#asked;
    const report = await loadReport(this.#flow, this.#chat.view?.sessionId);
    if (asked !== this.#asked) return;
    // The chat resumes after a reload, and takes the flow's new words and widgets with it.
    if (report && report.edition !== this.#report.edition) return location.reload();
    this.#draw(report ?? { ...this.#report, faults: null });
  }

  /** Draws only what has changed, so that a selection or an opened step survives a poll. */
  #draw(report) {
    const old = this.#report;
    const changed = (...keys) => keys.some((key) => !sameValue(old[key], report[key]));
    this.#report = report;
    const { faults } = report;
    if (changed("faults")) fill(this.#faults, faults ? faultList(faults) : notice("problem", UNREACHABLE));
    if (changed("role", "event")) fill(this.#hint, waitHint(report, this.#chat.view?.sessionId));
    if (changed("state")) fill(this.#state, stateTable(report.state));
    if (changed("turns")) fill(this.#turns, turnList(report.turns));
    if (changed("graph")) this.#diagram.draw(report.graph);
  }

  #hostForm(host) {
    const boxes = Object.entries(host).map(([name, value]) => ({ name, label: `${name}, from the host`, value }));
    const send = async (values) => {
      const reply = await post(`studio/flows/${this.#flow}/host`, values);
      if (!reply.error) this.#chat.restart();
      return reply.error && notice("problem", reply.error);
    };
    return boxes.length > 0 && h("div", { class: "panel" }, smallForm(boxes, "Start with these", send));
  }

  #saveForm(hasPrivate) {
    const send = async ({ name }) => {
      const sessionId = this.#chat.view?.sessionId;
      const { error, file } = await post(`studio/flows/${this.#flow}/dialogues`, { sessionId, name });
      if (error) return notice("problem", error);
      return notice("good", `Saved as ${file}.${hasPrivate ? " Private values are in it as they were typed." : ""}`);
    };
    return smallForm([{ name: "name", label: "The rule that these turns show" }], "Save as dialogue", send);
  }
}

function panel(title, content, footer) {
  const id = newId();
  const scroller = h("div", { class: "scroller", tabindex: 0, role: "region", "aria-labelledby": id }, content);
  return h("div", { class: `panel ${title.toLowerCase()}` }, h("h2", { id }, title), scroller, footer);
}

/** `send(values)` gives the notice to show below it. */
function smallForm(boxes, action, send) {
  const inputs = boxes.map(({ name, value }) => h("input", { name, value, autocomplete: "off" }));
  const outcome = h("div", { class: "outcome", role: "status" });
  const submit = async () => {
    press.disabled = true;
    fill(outcome, await send(Object.fromEntries(inputs.map((input) => [input.name, input.value]))));
    press.disabled = false;
  };
  const press = button("secondary", action, submit);
  const onkeydown = (event) => event.key === "Enter" && !event.isComposing && press.click();
  const labels = boxes.map(({ label }, index) => h("label", { class: "box", onkeydown }, label, inputs[index]));
  return h("div", { class: "small-form" }, labels, press, outcome);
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
