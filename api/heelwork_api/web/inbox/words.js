// How the desk words times, outcomes and what was done.

import { h } from "../shared/dom.js";

const SPANS = { day: 86_400_000, hour: 3_600_000, minute: 60_000 };

/** How far the server's clock is ahead of this one. Ages and deadlines go by the server's. */
let clockSkew = 0;

export function setServerTime(now) {
  clockSkew = new Date(now) - Date.now();
}

/** "3 hours ago", with the exact time on hover. */
export function relative(instant, t) {
  const exact = new Date(instant).toLocaleString(t.language, { dateStyle: "medium", timeStyle: "short" });
  return h("time", { datetime: instant, title: exact }, fromNow(instant, t));
}

export function fromNow(instant, t) {
  const ahead = new Date(instant) - Date.now() - clockSkew;
  const unit = Object.keys(SPANS).find((each) => Math.abs(ahead) >= 2 * SPANS[each]) ?? "minute";
  const count = Math.round(ahead / SPANS[unit]);
  return new Intl.RelativeTimeFormat(t.language, { numeric: count ? "always" : "auto" }).format(
    count,
    count ? unit : "second",
  );
}

/** The step's own words for an outcome, or else the usual ones. */
export function outcomeLabel({ outcome, label }, t) {
  const usual = {
    done: t("Approve"),
    changed: t("Done with changes"),
    not_needed: t("Not needed"),
    held: t("Hold"),
    refused: t("Refuse"),
  };
  return label || usual[outcome];
}

export function eventText(event, t) {
  const labels = new Intl.ListFormat(t.language).format(event.labels ?? []);
  if (event.by === "person") return t("{person} chose “{outcome}”.", { ...event, outcome: outcomeLabel(event, t) });
  if (event.by === "service") return t("Another system reported {action}.", event);
  if (event.by === "operator") return t("A failed step was tried again.");
  if (event.action === "start") return t("The customer began.");
  return event.action === "reset"
    ? t("The customer changed: {labels}.", { labels })
    : t("The customer gave: {labels}.", { labels });
}
