// What a person is asked before they start over or cancel: it says what would become of their request.

import { button, notice } from "../shared/dom.js";

/** Null if there is nothing to lose. `way` is "restart" or "cancel". */
export function warning(way, { view, isInDoubt }, t) {
  if (way === "cancel") return view.answers.length ? t("Cancel this? It cannot be taken up again.") : null;
  if (isInDoubt || view.sent === "unknown")
    return t("What you last sent may have gone through. If you start over without finding out, it may be done twice.");
  if (view.withdraws) return t("Starting over withdraws your request.");
  if (view.sent || view.kind === "waiting" || (view.kind === "complete" && view.rows.length))
    return t("Starting over does not undo this, and takes it off the screen. Note down what you need first.");
  return view.kind !== "complete" && view.answers.length ? t("Start over without your answers?") : null;
}

export function leavingNotice(way, conversation, t, { leave, stay }) {
  const isUnknown = way === "restart" && (conversation.isInDoubt || conversation.view.sent === "unknown");
  const label = way === "cancel" ? t("Yes, cancel") : t("Start over");
  return notice(
    "news",
    warning(way, conversation, t),
    isUnknown && button("primary", t("Find out"), () => conversation.retry()),
    button(isUnknown ? "secondary" : "primary", label, leave),
    button("secondary", t("Go back"), stay, { "data-key": "stay" }),
  );
}
