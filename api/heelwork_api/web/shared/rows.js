// Labelled values, each with its way to be corrected. Only a chat's `desk` has edit(), correct() and additions.

import { button, h } from "./dom.js";
import { form } from "./form.js";

const LONG_TEXT = 80;

export function rowList(rows, desk, additions = []) {
  const sections = [];
  for (const row of rows) {
    if (!sections.length || sections.at(-1).item?.path !== row.item?.path) sections.push({ item: row.item, rows: [] });
    sections.at(-1).rows.push(row);
  }
  const listOf = (section) => section.item?.path.replace(/\.\d+$/, "");
  return sections.map((section) => {
    const isLast = section === sections.findLast((other) => listOf(other) === listOf(section));
    const lines = section.rows.map((row) => line(row, desk));
    const heading = section.item && itemHeading(section.item, desk);
    return [
      h("div", { class: section.item ? "rows of-item" : "rows" }, heading, h("dl", {}, lines)),
      isLast && additions.filter((each) => each.list === listOf(section)).map((each) => addition(each, desk)),
    ];
  });
}

export function addition({ field, label }, desk) {
  const add = () => desk.correct({ stateUpdates: { [field]: true } });
  return button("link add", desk.t("Add to {label}", { label }), add);
}

/** The form that takes a row's place while it is being corrected. */
export function editor(row, desk) {
  const cancel = () => desk.edit(null, row.input);
  const onkeydown = (event) => event.key === "Escape" && cancel();
  const [{ field, value }, { t }] = [row.input, desk];
  // A private value is not sent to the page, so its empty box cannot mean that it should go.
  const isHidden = row.input.private && Boolean(row.text);
  const input = isHidden ? { ...row.input, optional: true, isHidden } : row.input;
  // Objects merge, so only forgetting the old one takes a part out of it.
  const save = (answers) =>
    isHidden && answers.skip.length
      ? cancel()
      : desk.correct({ ...answers, forget: losesPart(value, answers.stateUpdates[field]) ? [field] : [] });
  const erase = isHidden && row.input.optional && button("link", t("Remove"), () => desk.correct({ skip: [field] }));
  const fields = form([input], desk, t("Save"), save, button("secondary", t("Cancel"), cancel), erase);
  return h("div", { class: "editor", onkeydown }, fields);
}

function losesPart(old, now) {
  if (old?.constructor !== Object || !now) return false;
  return Object.keys(old).some((name) => !(name in now) || losesPart(old[name], now[name]));
}

const itemName = ({ label, number }) => `${label} · ${number}`;

/** `standsAlone` where no heading beside it says which item it removes. */
export function removal(item, desk, standsAlone) {
  const name = desk.t("Remove: {label}", { label: itemName(item) });
  const remove = () => desk.correct({ forget: [item.path] });
  return button("link", standsAlone ? name : desk.t("Remove"), remove, { "aria-label": name });
}

export function itemHeading(item, desk) {
  return h("div", { class: "heading" }, h("h3", {}, itemName(item)), item.removable && removal(item, desk));
}

function line(row, desk) {
  const [key, { t }] = [`row:${row.input?.key}`, desk];
  const term = h("dt", {}, row.label);
  if (row.input && desk.editing === key)
    return h("div", { class: "row editing" }, term, h("dd", {}, editor(row, desk)));
  const label = row.text ? t("Change: {label}", row.input ?? row) : t("Add: {label}", row.input ?? row);
  const attributes = { "aria-label": label, "data-key": key };
  const change = row.input && button("link", row.text ? t("Change") : t("Add"), () => desk.edit(key), attributes);
  const wide = row.parts || row.entries || row.lines || row.text.length > LONG_TEXT;
  const kind = ["row", wide && "wide", row.amount && "amount"].filter(Boolean).join(" ");
  return h("div", { class: kind }, term, h("dd", {}, h("div", { class: "value" }, shownValue(row)), change));
}

function shownValue({ text, link, lines, parts, entries }) {
  if (link) return h("a", { href: link, target: "_blank", rel: "noopener noreferrer" }, text);
  if (lines) return lines.map((each) => h("p", {}, each));
  if (entries) return entries.map((each) => shownValue({ parts: each }));
  if (!parts) return text || "–";
  const part = (each) => h("div", {}, h("dt", {}, each.label), h("dd", {}, shownValue(each)));
  return h("dl", { class: "parts" }, parts.map(part));
}
