// A control with its label, hint and error. Forms, filters and the shell are made of these.

import { h } from "./dom.js";

/**
 * The control needs an `id`, or else a `name` that is not used twice on the page. `beside` stands to its right.
 * @param {View} text @param {import("./dom.js").Tag} control @param {{ hint?: View, error?: string, beside?: View }} [parts]
 */
export function field(text, control, { hint, error, beside } = {}) {
  const { name, type, id = `field-${name}` } = control.attributes;
  const notes = [error && `${id}-error`, hint && `${id}-hint`].filter(Boolean).join(" ");
  const tied = h(
    control.tag,
    { ...control.attributes, id, "aria-describedby": notes || null, "aria-invalid": Boolean(error) },
    control.children,
  );
  return h(
    "div",
    { key: String(id), class: type === "checkbox" || type === "radio" ? "field check" : "field" },
    h("label", { for: id }, text),
    beside ? h("div", { class: "joined" }, tied, beside) : tied,
    error && h("p", { id: `${id}-error`, class: "error", role: "alert" }, error),
    hint && h("small", { id: `${id}-hint` }, hint),
  );
}

/** `options` is a list of [value, text]. @param {Attributes} attributes @param {Options} options */
export const select = (attributes, options) =>
  h(
    "select",
    attributes,
    options.map(([value, text]) => h("option", { key: value, value }, text)),
  );
