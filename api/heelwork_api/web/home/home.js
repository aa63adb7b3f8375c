// The page at /: the list of flows, or with ?flow= the chat of one.

import { fill, h, icon } from "../shared/dom.js";
import { HeelworkChat } from "../chat/element.js";
import { intro, main, nav, openPage, query, siteLanguages, siteLink } from "../shared/site.js";
import { translator } from "../shared/words.js";

function showFlows(front, t) {
  const inbox = front.inbox && h("a", { class: "quiet", href: siteLink("inbox") }, t("Inbox"));
  fill(nav, studioLink(front), inbox, siteLanguages(front, t));
  const flows = front.flows.toSorted((a, b) => Boolean(a.needs) - Boolean(b.needs)).map((flow) => flowCard(flow, t));
  const lead = t("Answer a few questions. You can change any answer along the way.");
  fill(main, intro(t("How can we help?"), lead), h("ul", { class: "flows" }, flows));
}

const studioLink = (front, parameters) =>
  front.studio && h("a", { class: "quiet", href: siteLink("studio", parameters), lang: "en" }, "Studio");

function flowCard({ id, title, description, language, needs }, t) {
  const reason = needs === "host" ? t("For signed-in customers only") : t("Not open to visitors");
  const start = { href: siteLink("./", { flow: id }), "aria-label": t("Start: {title}", { title }) };
  return h(
    "li",
    { class: "card" },
    h("h2", { class: "lead", lang: language }, title),
    h("p", { class: "muted", lang: language }, description),
    needs ? h("p", { class: "closed" }, icon("info"), reason) : h("a", start, t("Start"), icon("arrow")),
  );
}

function showChat(flow, front) {
  const [chat, heading] = [new HeelworkChat(), h("h1", { class: "unseen" })];
  const frame = (words, title) => {
    const t = translator(words);
    document.documentElement.lang = t.language;
    document.title = heading.textContent = title;
    fill(nav, studioLink(front, { flow }), h("a", { class: "quiet", href: siteLink("./") }, t("All services")));
  };
  frame(front, front.flows.find((each) => each.id === flow)?.title ?? flow);
  chat.setAttribute("flow", flow);
  chat.lang = query.get("lang") ?? "";
  chat.addEventListener("heelwork-reply", ({ detail: { view } }) => view && frame(view, view.title));
  document.body.classList.add("talking");
  fill(main, heading, chat);
}

openPage((front, t) => (query.get("flow") ? showChat(query.get("flow"), front) : showFlows(front, t)));
