// What a person is told when a call fails, and the way on. A reply's own `error` is written for a model.

import { button, notice } from "../shared/dom.js";

/** `failures` counts the calls that have failed in a row, so that a retry which fails alike is seen to have been made. */
export function problemNotice({ code }, failures, conversation, t) {
  const action = (label, act) => button("primary", label, act, { "data-key": "way-on" });
  const retry = action(t("Try again"), () => conversation.retry());
  switch (code) {
    case "unknown_session": {
      const revive = action(t("Continue with my answers"), () => conversation.revive());
      return notice("problem", t("This conversation has expired, but your answers are still here."), revive);
    }
    case "unreachable":
    case "store_unavailable":
      return notice("problem", unreached(failures, t), retry);
    case "rate_limited":
      return notice("problem", t("That was a lot at once. Wait a moment, then try again."), retry);
    case "completed":
    case "conflict":
      return notice("problem", t("This has changed in the meantime. Please look again."));
    case "too_large":
      return notice("problem", t("That is too long. Please shorten it."));
    case "unauthorized":
      if (conversation.view)
        return notice("problem", t("You are no longer signed in. Sign in, then try again."), retry);
    // falls through
    case "forbidden":
      return notice("problem", t("This service is not open to visitors here."));
    case "unknown_flow":
    case "invalid_call":
      return notice("problem", t("This service cannot be started from this page."));
    default:
      return notice("problem", t("Something went wrong on our side. Your answers are kept."), retry);
  }
}

function unreached(failures, t) {
  if (failures > 1) return t("We have tried {count} times, and still cannot reach the service.", { count: failures });
  if (!navigator.onLine) return t("You are offline. This will be sent when you are back.");
  return t("We could not reach the service. Nothing that you entered is lost.");
}
