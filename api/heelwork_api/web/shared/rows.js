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
  const { field, value } = row.input;
  // Objects merge, so only forgetting the old one takes a part out of it.
  const save = (answers) =>
    desk.correct({ ...answers, forget: losesPart(value, answers.stateUpdates[field]) ? [field] : [] });
  const fields = form([row.input], desk, desk.t("Save"), save, button("secondary", desk.t("Cancel"), cancel));
  return h("div", { class: "editor", onkeydown }, fields);
}

function losesPart(old, now) {
  if (old?.constructor !== Object || !now) return false;
  return Object.keys(old).some((name) => !(name in now) || losesPart(old[name], now[name]));
}

function itemHeading({ path, label, number, removable }, desk) {
  const name = `${label} · ${number}`;
  const remove = () => desk.correct({ forget: [path] });
  const named = { "aria-label": desk.t("Remove: {label}", { label: name }) };
  return h(
    "div",
    { class: "heading" },
    h("h3", {}, name),
    removable && button("link", desk.t("Remove"), remove, named),
  );
}

function line(row, desk) {
  const [key, { t }] = [`row:${row.name}`, desk];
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
