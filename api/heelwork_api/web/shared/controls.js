// One control for each kind that a view names.

import { button, fill, h, newId } from "./dom.js";
import { sameValue } from "./drafts.js";

const MOST_CHIPS = 24;
const TYPES = { date: "date", time: "time", "date-time": "datetime-local", email: "email", url: "url" };
const LATEST = { date: "9999-12-31", "date-time": "9999-12-31T23:59" };
const UNITS = ["second", "minute", "hour", "day", "week", "month", "year"];

/** A labelled control. `slot` is {key, label, optional, hint, draft, refusal, onDraft}; `key` finds it after a redraw. */
export function labelled(control, slot, t) {
  const id = newId();
  const caption = [slot.label, slot.optional && h("span", { class: "optional" }, ` (${t("optional")})`)];
  const refusal = slot.refusal && h("p", { class: "refusal", id: `${id}-refusal` }, slot.refusal);
  const remark = refusal || (slot.hint && h("p", { class: "hint", id: `${id}-hint` }, slot.hint)) || null;
  const state = { "aria-invalid": refusal && "true", "aria-describedby": remark?.id };
  const several = SEVERAL[control.kind];
  if (several && !(control.kind === "choice" && control.options.length > MOST_CHIPS)) {
    const legend = h("legend", {}, caption);
    const attributes = { class: `field ${control.kind}`, "data-field": slot.key, "aria-describedby": remark?.id };
    return h("fieldset", attributes, legend, several(control, slot, t), remark);
  }
  const draw = several ? menu : control.kind === "duration" ? duration : box;
  const entry = draw(control, slot, { id, "data-key": slot.key, ...state }, t);
  return h("div", { class: "field", "data-field": slot.key }, h("label", { for: id }, caption), entry, remark);
}

export const nothingToChoose = (t) => t("There is nothing to choose from. Try changing an earlier answer.");

function box(control, slot, attributes) {
  const oninput = (event) => slot.onDraft(event.target.value);
  const shared = { ...attributes, oninput, autocomplete: control.autocomplete };
  if (control.kind === "lines" || control.kind === "json") return h("textarea", { ...shared, rows: 5 }, slot.draft);
  const numeric = ["number", "integer", "money", "percent"].includes(control.kind);
  // A phone's number pad has no minus sign.
  const pad = control.kind === "money" || control.minimum >= 0;
  const inputmode = control.inputmode ?? (numeric && pad && (control.kind === "integer" ? "numeric" : "decimal"));
  // A time input cannot hold an offset.
  const type = (control.kind === "time" && slot.draft?.length > 8 ? null : TYPES[control.kind]) ?? "text";
  const input = h("input", { ...shared, type, inputmode, max: LATEST[control.kind], value: slot.draft });
  const unit = control.currency ?? control.zone ?? (control.kind === "percent" && "%");
  if (!unit) return h("div", { class: numeric || type === "date" || type === "time" ? "box short" : "box" }, input);
  input.setAttribute("aria-describedby", `${attributes["aria-describedby"] ?? ""} ${input.id}-unit`.trim());
  const named = h("span", { class: "unit", id: `${input.id}-unit` }, unit);
  return h("div", { class: control.zone ? "box" : "box short" }, input, named);
}

function duration(control, slot, attributes, t) {
  const draft = { count: "", unit: "hour", ...slot.draft };
  const change = (part) => slot.onDraft({ ...Object.assign(draft, part) });
  const name = (unit) =>
    new Intl.NumberFormat(t.language, { style: "unit", unit, unitDisplay: "long" })
      .formatToParts(5)
      .find((part) => part.type === "unit").value;
  const oninput = (event) => change({ count: event.target.value });
  const onchange = (event) => change({ unit: UNITS[event.target.selectedIndex] });
  const units = UNITS.map((unit) => h("option", { selected: unit === draft.unit }, name(unit)));
  return h(
    "div",
    { class: "box short" },
    h("input", { ...attributes, type: "text", inputmode: "decimal", value: draft.count, oninput }),
    h("select", { "aria-label": t("Unit: {label}", { label: slot.label }), onchange }, units),
  );
}

function menu(control, slot, attributes) {
  const options = control.options.map(({ value, label }) =>
    h("option", { selected: sameValue(value, slot.draft) }, label),
  );
  const onchange = (event) => slot.onDraft(control.options[event.target.selectedIndex - 1]?.value);
  return h("select", { ...attributes, onchange }, h("option"), options);
}

function chips(control, slot, t) {
  if (!control.options.length) return h("p", { class: "muted" }, nothingToChoose(t));
  const [many, name] = [control.kind === "choices", newId()];
  const chosen = many ? (slot.draft ?? []) : [slot.draft];
  const inputs = control.options.map(({ value }, index) => {
    const checked = chosen.some((each) => sameValue(each, value));
    return h("input", { type: many ? "checkbox" : "radio", name, checked, "data-key": `${slot.key}:${index}` });
  });
  const onchange = () => {
    const values = control.options.filter((_, index) => inputs[index].checked).map((option) => option.value);
    slot.onDraft(many ? values : values[0]);
  };
  const labels = control.options.map(({ label }, index) => h("label", { class: "chip" }, inputs[index], label));
  return h("div", { class: "chips", onchange }, labels);
}

function list(control, slot, t) {
  const items = slot.draft?.length ? [...slot.draft] : [undefined];
  const holder = h("div", { class: "items" });
  const resize = (change) => {
    change();
    slot.onDraft([...items]);
    draw();
    (holder.querySelector(".item:last-of-type :is(input, select, textarea)") ?? holder.lastChild).focus();
  };
  const item = (draft, index) => {
    const onDraft = (changed) => slot.onDraft([...Object.assign(items, { [index]: changed })]);
    const label = t("Item {number}", { number: index + 1 });
    const remove = () => resize(() => items.splice(index, 1));
    return h(
      "div",
      { class: "item" },
      labelled(control.item, { key: `${slot.key}.${index}`, label, draft, onDraft }, t),
      button("link", t("Remove"), remove, { "aria-label": t("Remove: {label}", { label }) }),
    );
  };
  const add = button("link", t("Add another"), () => resize(() => items.push(undefined)));
  const draw = () => fill(holder, items.map(item), items.length < (control.maxItems ?? Infinity) && add);
  return draw();
}

function group(control, slot, t) {
  const drafts = { ...slot.draft };
  return control.parts.map((part) => {
    const onDraft = (draft) => slot.onDraft({ ...Object.assign(drafts, { [part.name]: draft }) });
    return labelled(part, { ...part, key: `${slot.key}.${part.name}`, draft: drafts[part.name], onDraft }, t);
  });
}

const SEVERAL = { choice: chips, choices: chips, list, group };
