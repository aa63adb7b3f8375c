// The box for a message in the user's own words, and what was made of the last one.

import { button, fill, h } from "../shared/dom.js";
import { MESSAGE } from "./typing.js";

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
    this.#box.addEventListener("input", () => conversation.keep(MESSAGE, this.#box.value || undefined));
    conversation.addEventListener("busy", () => fill(this.#heard));
    conversation.addEventListener("message", ({ detail }) => this.#show(detail));
  }

  get hasFocus() {
    return this.element.matches(":focus-within");
  }

  /** A private answer goes only in its own box, and nobody should write a yes while a correction is unsaved. */
  draw(view, t) {
    const { drafts, editing } = this.#conversation.typing;
    const [text, isOpen] = [drafts.get(MESSAGE.key) ?? "", view && view.kind !== "complete" && !editing];
    this.t = t;
    this.element.hidden = !isOpen || view.inputs.some((input) => input.private);
    if (this.#box.value !== text) this.#box.value = text;
    this.#box.ariaLabel = this.#box.placeholder = t("Or write in your own words");
    fill(this.#send, t("Send"));
  }

  #say() {
    if (this.#box.value.trim()) this.#conversation.say(this.#box.value);
  }

  #show({ understood, remarks }) {
    const values = understood.map((each) => this.t("{label}: {message}", { label: each.label, message: each.text }));
    const lines = [values.length > 0 && this.t("Understood: {values}", { values: values.join("; ") }), ...remarks];
    fill(
      this.#heard,
      lines.map((line) => line && h("p", {}, line)),
    );
  }
}
