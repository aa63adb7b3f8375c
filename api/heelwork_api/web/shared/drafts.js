// Between a value and its draft: what a control holds while a person is still typing.

export class Unreadable extends Error {}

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

/** Undefined if nothing was entered. Numbers go as typed: the server reads them by the session's language. */
export function valueOf(control, draft, t) {
  if (control.kind === "choices") return (draft ?? []).filter((value) => offers(control, value));
  if (control.kind === "choice") return offers(control, draft) ? draft : undefined;
  if (control.kind === "list") return (draft ?? []).map((item) => valueOf(control.item, item, t)).filter(isEntered);
  if (control.kind === "group") {
    const parts = control.parts.map((part) => [part.name, valueOf(part, draft?.[part.name], t)]);
    return Object.fromEntries(parts.filter(([, value]) => value !== undefined));
  }
  const text = (draft ?? "").trim();
  if (!text) return undefined;
  if (control.kind === "percent") return text.endsWith("%") ? text : `${text}%`;
  if (control.kind === "money") return minorUnits(text, control.digits, t);
  return control.kind === "json" ? parsedJson(text, t) : text;
}

export function isEntered(value) {
  return typeof value === "object" ? Object.values(value).some(isEntered) : value !== undefined;
}

const offers = (control, value) => control.options.some((option) => sameValue(option.value, value));

/** Either mark may stand before the decimals. Only a space or the language's own mark may group thousands. */
function minorUnits(text, digits, t) {
  const parts = new Intl.NumberFormat(t.language).formatToParts(1e6);
  const group = parts.find((part) => part.type === "group")?.value ?? "";
  const decimals = digits ? `(?:[.,](\\d{1,${digits}}))?` : "";
  const match = text.match(`^(-?)([1-9]\\d{0,2}(?:[\\s${group}]\\d{3})+|\\d+)${decimals}$`);
  if (!match) {
    const example = (1250.5).toLocaleString(t.language, {
      minimumFractionDigits: digits,
      maximumFractionDigits: digits,
    });
    throw new Unreadable(t("Give an amount, such as {example}.", { example }));
  }
  return Number(match[1] + match[2].replace(/\D/g, "") + (match[3] ?? "").padEnd(digits, "0"));
}

function parsedJson(text, t) {
  try {
    return JSON.parse(text);
  } catch {
    throw new Unreadable(t("Write this as JSON."));
  }
}
