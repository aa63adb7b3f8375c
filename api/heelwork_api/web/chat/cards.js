// One card for each kind of view, and the widgets that authors register by name.

import { labelled, nothingToChoose } from "../shared/controls.js";
import { button, h, icon, newId } from "../shared/dom.js";
import { form } from "../shared/form.js";
import { itemHeading, removal, rowList } from "../shared/rows.js";

const MOST_BUTTONS = 12;
const LONG_HEADING = 120;
const TONES = { success: "check", neutral: "info", failure: "alert" };
const widgets = new Map();

export const widgetChanges = new EventTarget();

/** `draw({view, data, answer, correct, standard})` returns the node that stands in the card. */
export function registerWidget(name, draw) {
  widgets.set(name, draw);
  widgetChanges.dispatchEvent(new Event("change"));
}

export function card(view, desk) {
  const standard = () => h("div", { class: "stack" }, CARDS[view.kind](view, desk));
  const attributes = { class: `card ${view.kind}`, part: "card", tabindex: -1, "data-key": "card" };
  const label = view.text || view.title;
  return h("div", { ...attributes, role: "group", "aria-label": label }, custom(view, desk, standard) ?? standard());
}

/** The ways out of the flow, and out of the list's item that is being asked for, under the card. */
export function exits(view, desk) {
  const buttons = view.exits.map(({ exit, label }) =>
    button("link", label, () => desk.leave(exit), { "data-key": `exit:${exit}` }),
  );
  if (view.item?.removable) buttons.unshift(removal(view.item, desk, true));
  return buttons.length > 0 && unlessEditing(desk, h("div", { class: "actions exits", part: "exits" }, buttons));
}

function custom(view, desk, standard) {
  const answer = (value) => desk.answer({ stateUpdates: view.inputs.length ? { [view.inputs[0].field]: value } : {} });
  const correct = (stateUpdates) => desk.correct({ stateUpdates });
  try {
    return widgets.get(view.tool)?.({ view, data: view.data, answer, correct, standard });
  } catch (error) {
    // The standard card still lets the person finish.
    reportError(error);
    return null;
  }
}

function questions({ inputs }, desk) {
  const [only] = inputs.length === 1 ? inputs : [];
  const skip = only?.optional && button("secondary", desk.t("Skip"), () => desk.answer({ skip: [only.field] }));
  if (only?.kind === "choice" && only.options.length <= MOST_BUTTONS) return quickChoice(only, desk, "chip", skip);
  // Beside Skip, an empty Continue is more likely a slip than a wish.
  const asked = skip ? [{ ...only, optional: false }] : inputs;
  const card = form(asked, desk, desk.t("Continue"), (answers) => desk.answer(answers), skip);
  // A list that breaks a rule is asked as a whole, and its items' questions look alike.
  const fields = [...card.children];
  for (const [index, { of: item }] of inputs.entries())
    if (item && item.path !== inputs[index - 1]?.of?.path) fields[index].before(itemHeading(item, desk));
  return card;
}

/** A lone question with a few options is answered by one press. */
function quickChoice({ field, question, options }, desk, kind, skip) {
  const [id, refusal] = [newId(), desk.refusals.get(field)];
  const choose = (value) => () => desk.answer({ stateUpdates: { [field]: value } });
  const buttons = options.map(({ value, label }) =>
    button(kind, label, choose(value), { "data-key": `${field}=${value}` }),
  );
  return h(
    "div",
    { class: "field", role: "group", "aria-labelledby": question ? id : null, "data-field": field },
    question && h("p", { class: "question", id }, question),
    !options.length && h("p", { class: "muted" }, nothingToChoose(desk.t)),
    h("div", { class: kind === "chip" ? "chips" : "actions" }, buttons, skip),
    refusal && h("p", { class: "refusal" }, refusal),
  );
}

function summary(view, desk) {
  const [{ field, question }, { t }] = [view.inputs[0], desk];
  const confirm = {
    field,
    question: question || t("Is this correct?"),
    options: [{ value: true, label: t("Confirm") }],
  };
  const no = view.declinable && button("secondary", t("No"), () => desk.answer({ stateUpdates: { [field]: false } }));
  return [
    heading(view.text),
    rowList(view.rows, desk, view.additions),
    unlessEditing(desk, quickChoice(confirm, desk, "primary", no)),
  ];
}

function widget(view, desk) {
  const figure = view.rows.findLast((row) => row.amount);
  const live = view.rows.filter(
    (row) => row.input?.options?.length > 1 && row.input.options.length <= MOST_BUTTONS && !row.item,
  );
  const others = view.rows.filter((row) => row !== figure && !live.includes(row)).map(withoutLoneOption);
  return [
    heading(view.text),
    figure && h("p", { class: "figure" }, h("span", {}, figure.label), " ", h("strong", {}, figure.text)),
    live.map((row) => liveOption(row, desk)),
    rowList(others, desk, view.additions),
    unlessEditing(desk, widgetAnswer(view.inputs, desk)),
  ];
}

const withoutLoneOption = (row) =>
  row.text && row.input?.kind === "choice" && row.input.options.length < 2 ? { ...row, input: null } : row;

function liveOption({ label, input }, desk) {
  const onDraft = (value) => value !== undefined && desk.adjust(input.field, value);
  const refusal = desk.refusals.get(input.field);
  return labelled(input, { key: input.field, label, draft: input.value, refusal, onDraft }, desk.t);
}

function widgetAnswer(inputs, desk) {
  const [input] = inputs;
  if (input?.kind === "choice" && input.options.length <= MOST_BUTTONS) {
    return quickChoice(input, desk, input.options.length === 1 ? "primary" : "chip");
  }
  return form(inputs, desk, desk.t("Continue"), (answers) => desk.answer(answers));
}

/** Nobody should agree to a row while its correction is still unsaved. */
const unlessEditing = (desk, answer) => !desk.editing && answer;

function waiting(view, desk) {
  const check = button("secondary", desk.t("Check for news"), () => desk.answer({}), { "data-key": "check" });
  const [before, after] = desk.t("Your case number is {reference}.", { reference: "\n" }).split("\n");
  const number = h("p", {}, before, h("strong", { class: "reference" }, view.reference), after);
  const advice =
    desk.isKeptByNumber &&
    h("p", { class: "muted" }, desk.t("Note it down. With it, you can come back here in this browser."));
  return [status("clock", view.text), h("div", {}, number, advice), h("div", { class: "actions" }, check)];
}

function complete(view, desk) {
  const next = view.next && button("secondary", view.next.label, () => desk.follow(view.next));
  return [
    desk.isPast && h("p", { class: "muted" }, desk.t("This is how it ended. Later changes are not shown here.")),
    status(TONES[view.tone], view.text || desk.t("All done.")),
    rowList(view.rows.map(withoutLoneOption), desk),
    next && h("div", { class: "actions" }, next),
  ];
}

function stalled(_, desk) {
  const retry = button("primary", desk.t("Try again"), () => desk.retry());
  return [
    status("alert", desk.t("Something went wrong on our side. Your answers are kept.")),
    h("div", { class: "actions" }, retry),
  ];
}

const heading = (text) => text && h("p", { class: text.length > LONG_HEADING ? "lead long" : "lead" }, text);
const status = (name, text) => h("div", { class: `status ${name}` }, h("span", {}, icon(name)), heading(text));

const CARDS = { questions, summary, widget, waiting, complete, stalled };
