// The page's own words. The server sends them by their English text, which is also what stands until it has.

import { h } from "./dom.js";

export function translator({ words = {}, language = "en" } = {}) {
  const t = (text, values = {}) => (words[text] ?? text).replace(/\{(\w+)\}/g, (_, name) => values[name]);
  return Object.assign(t, { language });
}

/** `languages` is a list of {value, tag, label}. */
export function languageMenu(t, languages, choose) {
  if (!(languages?.length > 1)) return null;
  const options = languages.map(({ value, tag, label }) =>
    h("option", { value, lang: tag, selected: tag === t.language }, label),
  );
  const onchange = (event) => choose(event.target.value);
  return h("select", { class: "language", "aria-label": t("Language"), "data-key": "language", onchange }, options);
}
