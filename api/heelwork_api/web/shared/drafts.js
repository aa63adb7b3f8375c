// Between a value and its draft: what a control holds while a person is still typing.

export class Unreadable extends Error {}

const DURATION = /^P(?:(\d+)Y)?(?:(\d+)M)?(?:(\d+)W)?(?:(\d+)D)?(?:T(?:(\d+)H)?(?:(\d+)M)?(?:(\d+)S)?)?$/i;
const SECONDS = { week: 604800, day: 86400, hour: 3600, minute: 60, second: 1 };

export const sameValue = (a, b) => JSON.stringify(a) === JSON.stringify(b);

export function draftOf(control, value, t) {
  if (value == null) return undefined;
  const written = (number) => number.toLocaleString(t.language, { useGrouping: false, maximumFractionDigits: 10 });
  switch (control.kind) {
    case "number":
    case "integer":
      return written(value);
    case "percent":
      return written(value * 100);
    case "money":
      return written(value / 10 ** control.digits);
    case "time":
      return value.replace(/^(..:..):00$/, "$1");
    case "date-time":
      return onClocksOf(control.zone, value);
    case "duration":
      return counted(value);
    case "json":
      return JSON.stringify(value, null, 2);
    case "list":
      return value.map((item) => draftOf(control.item, item, t));
    case "group":
      return Object.fromEntries(control.parts.map((part) => [part.name, draftOf(part, value[part.name], t)]));
    default:
      return value;
  }
}

/** Undefined if nothing was entered. Numbers and amounts go as typed: the server reads them. */
export function valueOf(control, draft, t) {
  if (control.kind === "choices") return (draft ?? []).filter((value) => offers(control, value));
  if (control.kind === "choice") return offers(control, draft) ? draft : undefined;
  if (control.kind === "list") return (draft ?? []).map((item) => valueOf(control.item, item, t)).filter(isEntered);
  if (control.kind === "group") {
    const parts = control.parts.map((part) => [part.name, valueOf(part, draft?.[part.name], t)]);
    return Object.fromEntries(parts.filter(([, value]) => value !== undefined));
  }
  if (control.kind === "duration") return draft?.count.trim() ? `${draft.count} ${draft.unit}` : undefined;
  const text = (draft ?? "").trim();
  if (!text) return undefined;
  // A code of digits is often written, and so pasted, in groups.
  if (control.inputmode === "numeric") return text.replace(/(?<=\d)[\s-]+(?=\d)/g, "");
  if (control.kind === "percent") return text.endsWith("%") ? text : `${text}%`;
  if (control.kind === "money") return `${text} ${control.currency}`;
  return control.kind === "json" ? parsedJson(text, t) : text;
}

export function isEntered(value) {
  return typeof value === "object" ? Object.values(value).some(isEntered) : value !== undefined;
}

const offers = (control, value) => control.options.some((option) => sameValue(option.value, value));

/** What the clocks of a zone show at an instant, as a datetime-local input holds it. */
function onClocksOf(timeZone, instant) {
  const shown = new Date(instant).toLocaleString("sv-SE", { timeZone, dateStyle: "short", timeStyle: "medium" });
  return shown.replace(" ", "T").replace(/:00$/, "");
}

/** An ISO 8601 duration as a count of the smallest unit in it. Months have no length in seconds. */
function counted(duration) {
  const [years, months, ...rest] =
    duration
      .match(DURATION)
      ?.slice(1)
      .map((count) => Number(count ?? 0)) ?? [];
  const seconds = Object.values(SECONDS).reduce((sum, length, index) => sum + length * rest[index], 0);
  if (years || months) return seconds ? undefined : { count: `${12 * years + months}`, unit: "month" };
  const unit = Object.keys(SECONDS).findLast((_, index) => rest[index]) ?? "minute";
  return { count: `${seconds / SECONDS[unit]}`, unit };
}

function parsedJson(text, t) {
  try {
    return JSON.parse(text);
  } catch {
    throw new Unreadable(t("Write this as JSON."));
  }
}
