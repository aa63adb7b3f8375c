// The box for a message in the user's own words, and what was made of the last one.

import { button, fill, h } from "../shared/dom.js";

const MAX_LENGTH = 2000;

/** Its parts are never drawn anew, so that a reply cannot take away what is being typed. */
export class Composer {
  #conversation;
  #box = h("input", { "data-key": "message", autocomplete: "off", enterkeyhint: "send", maxlength: MAX_LENGTH });
  #send = button("secondary", "", () => this.#say());
  #heard = h("div", { class: "heard muted", "aria-live": "polite" });
  element = h("div", { class: "composer", part: "composer" }, this.#heard, h("div", {}, this.#box, this.#send));

  constructor(conversation) {
    this.#conversation = conversation;
    this.#box.addEventListener("keydown", (event) => event.key === "Enter" && !event.isComposing && this.#say());
    conversation.addEventListener("busy", () => fill(this.#heard));
    conversation.addEventListener("message", ({ detail }) => this.#show(detail));
  }

  get hasFocus() {
    return this.element.matches(":focus-within");
  }

  /** A private answer has a box of its own, which hides it. */
  draw(view, t) {
    this.t = t;
    this.element.hidden = !view || view.kind === "complete" || view.inputs.some((input) => input.private);
    this.#box.ariaLabel = this.#box.placeholder = t("Or write in your own words");
    fill(this.#send, t("Send"));
  }

  #say() {
    if (this.#box.value.trim()) this.#conversation.say(this.#box.value);
  }

  /** A message of which nothing was taken stays in the box, to be put another way. */
  #show({ text, understood, remarks }) {
    if (this.#box.value === text && (understood.length || !remarks.length)) this.#box.value = "";
    const values = understood.map((each) => this.t("{label}: {message}", { label: each.label, message: each.text }));
    const lines = [values.length > 0 && this.t("Understood: {values}", { values: values.join("; ") }), ...remarks];
    fill(
      this.#heard,
      lines.map((line) => line && h("p", {}, line)),
    );
  }
}
