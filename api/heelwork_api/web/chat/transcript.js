// The conversation so far. It is drawn from the answers in force, so a withdrawn answer leaves it too.

import { button, h, icon } from "../shared/dom.js";
import { addition, editor, removal } from "../shared/rows.js";

/** `folded` puts it behind a heading, for when the card says the same or room is short. */
export function transcript(view, desk, folded) {
  if (!view.answers.length) return null;
  const title = desk.t("Your answers");
  const exchanges = view.answers.map((row, index) => {
    const endsItem =
      row.item?.removable && ![view.answers[index + 1]?.item?.path, view.item?.path].includes(row.item.path);
    return [exchange(row, desk), endsItem && h("li", { class: "removal" }, removal(row.item, desk, true))];
  });
  const list = h("ol", { class: "transcript", "aria-label": title }, exchanges);
  const additions = view.additions.map((each) => addition(each, desk));
  if (!folded) return [list, additions];
  const ontoggle = (event) => (desk.unfolded = event.target.open);
  const open = desk.unfolded || desk.editing?.startsWith("answer:");
  const count = h("span", { class: "count" }, `${view.answers.length}`);
  return h("details", { open, ontoggle }, h("summary", { "data-key": "answers" }, title, count), list, additions);
}

function exchange(row, desk) {
  const key = `answer:${row.input?.key}`;
  if (row.input && desk.editing === key) return h("li", { class: "card" }, editor(row, desk));
  const text = h("span", {}, row.text || desk.t("Skipped"));
  const hint = h("span", { class: "unseen" }, ` (${desk.t("Change: {label}", row)})`);
  const answer = row.input
    ? button("said", [text, hint, icon("pencil")], () => desk.edit(key), { "data-key": key })
    : h("p", { class: "said" }, text);
  return h("li", {}, h("p", { class: "asked" }, row.question), answer);
}
