// Parts of a form that repeat, such as headers.

import { invalid } from "../api.js";
import { drawNow, h } from "../dom.js";

/** @typedef {import("../forms.js").Form<any>} AnyForm */
/** `stored` is a header whose value Duely has, and does not show. @typedef {{ name: string, value: string, stored?: boolean }} Pair */

/** What the API gives for a secret. Sending it back keeps the secret. */
export const HIDDEN = "(hidden)";
export const KEPT = "Hidden; kept if left empty";

/**
 * @param {AnyForm} form @param {string} name of the list in the form's values
 * @param {{ legend: string, noun: string, blank: unknown, hint?: View, fields: (path: string, number: number) => View }} parts
 */
export function rows(form, name, { legend, noun, blank, hint, fields }) {
  /** @type {unknown[]} */
  const items = form.get(name);
  const id = `${form.id}-${name}`;
  /** @param {unknown[]} changed @param {string} focus */
  function change(changed, focus) {
    form.errors.clear();
    form.set(name, changed);
    drawNow();
    /** @type {HTMLElement | null | undefined} */ (document.getElementById(id)?.querySelector(focus))?.focus();
  }
  const add = () => change([...items, structuredClone(blank)], ".form-row:last-of-type input");
  const drop = (/** @type {number} */ at) =>
    change(
      items.filter((_, index) => index !== at),
      ".add",
    );
  const row = (/** @type {unknown} */ _, /** @type {number} */ at) =>
    h(
      "div",
      { class: "form-row" },
      fields(`${name}.${at}`, at + 1),
      h("button", { type: "button", "aria-label": `Remove ${noun} ${at + 1}`, onclick: () => drop(at) }, "Remove"),
    );
  return h(
    "fieldset",
    { id, class: "stack form-rows" },
    h("legend", null, legend),
    hint && h("small", null, hint),
    items.map(row),
    h("p", null, h("button", { type: "button", class: "add", onclick: add }, `Add a ${noun}`)),
  );
}

/** @param {AnyForm} form @param {string} name @param {string} hint */
export function headerRows(form, name, hint) {
  /** @param {string} path @param {number} number */
  function fields(path, number) {
    /** @type {Pair} */
    const { name: header, stored } = form.get(path);
    return [
      // A stored header cannot be renamed: its value would not follow.
      form.text(`${path}.name`, `Header ${number}`, { required: true, readonly: stored, at: number === 1 ? name : [] }),
      form.secret(`${path}.value`, `Value of header ${number}`, {
        placeholder: stored && KEPT,
        at: header ? `${name}.${header.trim()}` : [],
      }),
    ];
  }
  return rows(form, name, { legend: "Headers", noun: "header", blank: { name: "", value: "" }, hint, fields });
}

/** @param {Record<string, string> | undefined} headers @returns {Pair[]} */
export const storedHeaders = (headers) => Object.keys(headers ?? {}).map((name) => ({ name, value: "", stored: true }));

/** @param {AnyForm} form @param {string} name @param {(name: string) => string} [comparable] @returns {Record<string, string>} */
export function readPairs(form, name, comparable = (one) => one) {
  /** @type {Pair[]} */
  const pairs = form.get(name);
  const names = pairs.map((pair) => comparable(pair.name.trim()));
  const repeated = names.findIndex((one, at) => names.indexOf(one) !== at);
  if (repeated >= 0) throw invalid(`${name}.${repeated}.name`, "is given twice");
  return Object.fromEntries(pairs.map((pair) => [pair.name.trim(), pair.value || (pair.stored ? HIDDEN : "")]));
}

/** @param {AnyForm} form @param {string} name */
export const readHeaders = (form, name) => readPairs(form, name, (one) => one.toLowerCase());
