// Fields whose values live in the page's address, so that a filtered list can be linked to, and is kept on Back.

import { h } from "./dom.js";
import { field, select } from "./fields.js";

/** @param {...View} fields */
export const filters = (...fields) => h("div", { class: "filters", role: "group", "aria-label": "Filters" }, fields);

/** `options` begins with ["", "All …"]. @param {Page} page @param {string} name @param {string} text @param {Options} options */
export function selectFilter(page, name, text, options) {
  const value = page.query[name] ?? "";
  // An address may name what is not on offer, such as a job that has been deleted.
  const other = value && !options.some(([one]) => one === value) ? [[value, value]] : [];
  return field(text, select({ name, value, onchange: ({ target }) => page.filter({ [name]: target.value }) }, [...options, ...other]));
}

/** It applies on Enter, or when it is left. @param {Page} page @param {string} name @param {string} text @param {Attributes} [attributes] */
export function textFilter(page, name, text, attributes) {
  /** @param {{ target: HTMLInputElement }} event */
  const apply = ({ target }) => page.filter({ [name]: target.value.trim() });
  return field(
    text,
    h("input", {
      type: "search",
      name,
      autocomplete: "off",
      value: page.query[name] ?? "",
      onchange: apply,
      onsearch: apply,
      ...attributes,
    }),
  );
}

/**
 * A day in the browser's zone. The address has its first instant, or with `end` its last.
 * @param {Page} page @param {string} name @param {string} text
 */
export function dayFilter(page, name, text, { end = false } = {}) {
  const at = new Date(page.query[name]);
  const value = Number.isNaN(Number(at)) ? "" : new Date(Number(at) - at.getTimezoneOffset() * 60_000).toISOString().slice(0, 10);
  /** @param {{ target: HTMLInputElement }} event */
  function onchange({ target: { value: day, validity } }) {
    // A year that is being typed passes through 0002 and 0020.
    if (!validity.valid) return;
    page.filter({ [name]: day && new Date(`${day}T${end ? "23:59:59.999" : "00:00"}`).toISOString().replace(".999Z", ".999999Z") });
  }
  return field(text, h("input", { type: "date", name, min: "1970-01-01", max: "8999-12-31", value, onchange }));
}

/** @param {Page} page @param {{ id: string, name: string }[]} jobs */
export const jobFilter = (page, jobs) => selectFilter(page, "job", "Job", [["", "All jobs"], ...jobs.map(({ id, name }) => [id, name])]);
