// Builds elements. Text only ever becomes a text node, so nothing that a person typed can become markup.

const SVG = "http://www.w3.org/2000/svg";
const ICONS = {
  alert: "M12 7.5v5.5M12 16.5v.01M21 12a9 9 0 1 1-18 0 9 9 0 0 1 18 0",
  arrow: "M5 12h14M13 6l6 6-6 6",
  check: "M5 12.5l4.5 4.5L19 7.5",
  chevron: "M9 6l6 6-6 6",
  clock: "M12 7v5l3 2M21 12a9 9 0 1 1-18 0 9 9 0 0 1 18 0",
  info: "M12 11v5.5M12 7.5v.01M21 12a9 9 0 1 1-18 0 9 9 0 0 1 18 0",
  pencil: "M4 20l1-4.5L16.5 4 20 7.5 8.5 19zM14 6.5l3.5 3.5",
  restart: "M4.5 13a7.5 7.5 0 1 0 2-6L4 9.5M4 4.5v5h5",
};

let lastId = 0;

export const newId = () => `heelwork-${++lastId}`;

export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value === true) element.setAttribute(name, "");
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  return fill(element, ...children);
}

/** Replaces an element's children. Nested lists are flattened, and what a false condition left is dropped. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return element;
}

export function svg(tag, attributes) {
  const element = document.createElementNS(SVG, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

export function icon(name) {
  const frame = svg("svg", { class: "icon", viewBox: "0 0 24 24", "aria-hidden": "true" });
  return fill(frame, svg("path", { d: ICONS[name] }));
}

/** The second half of a double click is ignored: by then another question's button may lie under the pointer. */
export function button(kind, label, act, attributes = {}) {
  const onclick = (event) => event.detail < 2 && act();
  return h("button", { type: "button", class: kind, onclick, ...attributes }, label);
}

export function notice(kind, message, ...actions) {
  const body = h("div", {}, h("p", {}, message), actions.some(Boolean) && h("div", { class: "actions" }, actions));
  return h("div", { class: `notice ${kind}` }, icon(kind === "problem" ? "alert" : "info"), body);
}
