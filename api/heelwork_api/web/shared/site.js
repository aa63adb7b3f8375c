// What the server's own pages share: their language, their heading, and the links between them.

import { button, fill, h, notice } from "./dom.js";
import { home, loadFront } from "./http.js";
import { languageMenu, translator } from "./words.js";

export const [main, nav] = ["main", "nav"].map((tag) => document.querySelector(tag));
export const query = new URLSearchParams(location.search);

/** Calls `draw(front, t)` once the page's words have come. */
export async function openPage(draw) {
  const front = await loadFront(home, [query.get("lang"), ...navigator.languages]).catch(() => null);
  const t = translator(front ?? {});
  document.documentElement.lang = t.language;
  if (front) return draw(front, t);
  const retry = button("primary", t("Try again"), () => openPage(draw));
  fill(main, notice("problem", t("We could not reach the service. Nothing that you entered is lost."), retry));
}

/** An address on this site that keeps a language which the person chose. */
export function siteLink(path, parameters = {}) {
  const all = new URLSearchParams({ ...parameters, ...(query.has("lang") && { lang: query.get("lang") }) });
  return all.size ? `${path}?${all}` : path;
}

export function siteLanguages(front, t) {
  return languageMenu(t, front.languages, (language) => {
    query.set("lang", language);
    location.search = query;
  });
}

export function intro(title, text) {
  document.title = title;
  return h("div", { class: "intro" }, h("h1", { tabindex: -1 }, title), h("p", {}, text));
}
