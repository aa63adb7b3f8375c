// The inbox page. Under the host's sign-in it needs no key. A key lives in this script's memory alone.

import { Desk } from "./desk.js";
import { fill, h } from "../shared/dom.js";
import { intro, main, nav, openPage, siteLanguages } from "../shared/site.js";

function showDesk(front, t, key) {
  const refusal = key !== undefined && t("This is not a person's key for this service.");
  new Desk(front, t, key, (isRefused) => showSignIn(front, t, isRefused && refusal)).load();
}

function showSignIn(front, t, refusal) {
  const state = refusal && { "aria-invalid": "true", "aria-describedby": "refusal" };
  const input = h("input", { id: "key", type: "password", autocomplete: "current-password", required: true, ...state });
  const onsubmit = (event) => {
    event.preventDefault();
    showDesk(front, t, input.value.trim());
  };
  const field = h(
    "div",
    { class: "field" },
    h("label", { for: "key" }, t("Your key")),
    h("div", { class: "box" }, input),
  );
  if (refusal) field.append(h("p", { class: "refusal", id: "refusal" }, refusal));
  const submit = h("div", { class: "actions" }, h("button", { class: "primary" }, t("Sign in")));
  fill(nav, siteLanguages(front, t));
  fill(
    main,
    intro(t("Inbox"), t("Sign in to see what waits for your decision.")),
    front.signIn.byKey && h("form", { class: "card form sign-in", onsubmit }, field, submit),
  );
  input.focus();
}

document.body.classList.add("inbox");
openPage((front, t) => (front.signIn.byHost ? showDesk(front, t) : showSignIn(front, t)));
