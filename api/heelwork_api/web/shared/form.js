// Inputs that are sent together. `desk` holds what outlasts a redraw: {t, drafts, refusals, keep(), redraw()}.

import { labelled } from "./controls.js";
import { button, h } from "./dom.js";
import { Unreadable, draftOf, isEntered, valueOf } from "./drafts.js";

export function inputField(input, desk) {
  const slot = {
    key: input.field,
    label: input.question || input.label,
    optional: input.optional && !input.isHidden,
    hint: desk.hint?.(input) || (input.isHidden && desk.t("Leave this empty to keep what you entered before.")),
    draft: currentDraft(input, desk),
    refusal: desk.refusals.get(input.field),
    onDraft: (draft) => desk.keep(input, draft),
  };
  return labelled(input, slot, desk.t);
}

/** Gives {stateUpdates, skip}, or null after showing what is missing beside its field. */
export function readInputs(inputs, desk) {
  const [stateUpdates, skip] = [{}, []];
  desk.refusals.clear();
  for (const input of inputs) {
    try {
      const value = valueOf(input, currentDraft(input, desk), desk.t);
      if (input.optional && !isEntered(value)) skip.push(input.field);
      else if (Array.isArray(value) || isEntered(value)) stateUpdates[input.field] = value;
      else desk.refusals.set(input.field, desk.t("Please answer this question."));
    } catch (error) {
      if (!(error instanceof Unreadable)) throw error;
      desk.refusals.set(input.field, error.message);
    }
  }
  if (!desk.refusals.size) return { stateUpdates, skip };
  desk.redraw();
  return null;
}

/** No form element: a host's sandbox may forbid forms, and then their submit event never fires. */
export function form(inputs, desk, label, send, ...otherActions) {
  const submit = () => {
    const answers = readInputs(inputs, desk);
    if (answers) send(answers);
  };
  const onkeydown = (event) => {
    if (event.key !== "Enter" || event.isComposing || event.repeat || !event.target.matches("input")) return;
    event.preventDefault();
    submit();
  };
  const actions = h("div", { class: "actions" }, button("primary", label, submit), otherActions);
  const fields = inputs.map((input) => inputField(input, desk));
  return h("div", { class: "form", onkeydown }, fields, actions);
}

function currentDraft(input, desk) {
  return desk.drafts.has(input.key) ? desk.drafts.get(input.key) : draftOf(input, input.value, desk.t);
}
