// What the studio says of a session, and of files that do not load.

import { h, icon } from "../shared/dom.js";

export function stateTable(rows, isNew) {
  if (!rows.length) return h("p", { class: "muted" }, "No field has a value yet.");
  const heads = ["Field", "Value", "Origin"].map((name) => h("th", { scope: "col" }, name));
  const body = rows.map((row) => stateRow(row, isNew(row)));
  return h("table", {}, h("thead", { class: "unseen" }, h("tr", {}, heads)), h("tbody", {}, body));
}

function stateRow({ path, value, origin, step, why, locked }, isNew) {
  const tags = [origin, locked && "locked"].filter(Boolean).map((word) => h("span", { class: `tag ${word}` }, word));
  return h(
    "tr",
    { class: isNew ? "newest" : null },
    h("th", { scope: "row" }, h("code", {}, path)),
    h("td", {}, value && h("code", { class: "clipped", title: value }, value), why && h("p", {}, withCode(why))),
    h("td", {}, step && h("span", { class: "muted" }, step), " ", tags),
  );
}

export function turnList(turns) {
  if (!turns.length) return h("p", { class: "muted" }, "No turn since the server started.");
  return h("ol", {}, turns.map(turnItem).toReversed());
}

function turnItem({ verb, sent, ran, rejected, cleared, then, error }, index) {
  const remarks = (word, reasons) =>
    Object.entries(reasons).map(([path, why]) => remark(word, h("code", {}, path), ": ", withCode(why)));
  return h(
    "li",
    { value: index + 1 },
    h("p", {}, h("b", {}, verb), " ", pairs(sent)),
    remarks("rejected", rejected),
    remarks("cleared", cleared),
    ran.map(runItem),
    h("p", { class: "muted" }, `→ ${then}`, error && `: ${error}`),
  );
}

/** How a message was read: which words gave which field its value, and whether a model pointed at them. */
export function readingItem({ text, understood, remarks }) {
  const values = understood.map(({ field, text, words, by }) => remark(by, `“${words}” → `, code(`${field}: ${text}`)));
  const said = remarks.map((line) => h("p", { class: "muted" }, line));
  return h("div", { class: "reading" }, h("p", {}, h("b", {}, "message"), " ", text), values, said);
}

function runItem({ step, inputs, results, problem }) {
  const summary = h("summary", {}, h("span", { class: "tag result" }, "ran"), " ", h("code", {}, step), " ", problem);
  const part = (word, values) => Object.keys(values).length > 0 && h("p", {}, h("b", {}, word), " ", pairs(values));
  return h("details", {}, summary, part("with", inputs), part("sets", results));
}

export function faultList(faults, title) {
  const heading = h("h2", {}, icon("alert"), title);
  const list = h("div", { class: "scroller", tabindex: 0 }, faults.map(faultItem));
  return faults.length > 0 && h("div", { class: "panel" }, heading, list);
}

function faultItem({ file, line, message, lines }) {
  const numbered = ([number, text]) => h(number === line ? "mark" : "span", {}, `${`${number}`.padStart(4)}  ${text}`);
  const where = h("p", {}, h("b", {}, line ? `${file}:${line}` : file), `: ${message}`);
  return h("div", { class: "fault" }, where, lines.length > 0 && h("pre", {}, lines.map(numbered)));
}

const code = (text) => h("code", {}, text);
const withCode = (text) => text.split("`").map((part, index) => (index % 2 ? code(part) : part));
const remark = (word, ...parts) => h("p", {}, h("span", { class: `tag ${word}` }, word), " ", parts);
const pairs = (values) => code(Object.entries(values).map((pair) => pair.join(": ")).join(", "));
