// A visitor's way back to a request that was left waiting in this browser: its case number.

import { button, h } from "../shared/dom.js";
import { form } from "../shared/form.js";

/** No field has a space in its name. */
const CASE_NUMBER = "case number";

/** `find(reference)` says whether there was such a request. */
export function finder(desk, find) {
  const [{ t }, row] = [desk, `finder:${CASE_NUMBER}`];
  if (desk.editing !== row)
    return button("link finder", t("I have a case number"), () => desk.edit(row), { "data-key": row });
  const input = { field: CASE_NUMBER, key: CASE_NUMBER, kind: "text", label: t("Case number"), autocomplete: "off" };
  const send = async ({ stateUpdates }) => {
    if (await find(stateUpdates[CASE_NUMBER])) return;
    desk.refusals.set(CASE_NUMBER, t("No request with that number was found in this browser."));
    desk.redraw();
  };
  const cancel = button("secondary", t("Cancel"), () => desk.edit(null, input));
  return h("div", { class: "card editor" }, form([input], desk, t("Open"), send, cancel));
}
