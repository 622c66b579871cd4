// A payload as a clerk sees it: its values by name, as a line of text or as fields.

import { invalid } from "../api.js";
import { same } from "../changes.js";
import { h } from "../dom.js";
import { parse, stringify } from "../exact.js";

/** @typedef {{ path: string[], was: unknown, text: string }} Part */
/** With no `parts`, it is edited as JSON. @typedef {{ base: unknown, parts: Part[], json: string }} Typed */

const MOST_FIELDS = 12;
const DECIMAL = /^-?(0|[1-9]\d*)(\.\d+)?$/;

/** @param {unknown} value */
const isNumber = (value) => typeof value === "number" || value instanceof Number;
/** @param {unknown} value */
const isAmount = (value) => isNumber(value) || /^-?\d+\.\d+$/.test(String(value));
/** @param {unknown} value */
const textOf = (value) => (typeof value === "string" ? value : stringify(value));

/** @param {unknown} value @param {string[]} path @returns {Part[]} */
function leaves(value, path = []) {
  if (value === null || typeof value !== "object" || isNumber(value)) return [{ path, was: value, text: textOf(value) }];
  return Object.entries(value).flatMap(([name, one]) => leaves(one, [...path, name]));
}

/** @param {Part} part */
const nameOf = ({ path }) => path.join(".") || "payload";

/** @param {string[]} lines */
const firstFew = (lines) =>
  [...lines.slice(0, 3).map((line) => (line.length > 60 ? `${line.slice(0, 59)}…` : line)), ...(lines.length > 3 ? ["…"] : [])].join(", ");

/** "customer: c-17, amount: 9.90". @param {unknown} payload */
export const inBrief = (payload) => (payload === null ? "" : firstFew(leaves(payload).map((part) => `${nameOf(part)}: ${part.text}`)));

/** "amount: 9.90 → 12.00", or nothing if they are alike. @param {unknown} before @param {unknown} after */
export function difference(before, after) {
  if (same(before, after)) return "";
  const [old, now] = [before, after].map(
    (payload) => new Map(payload === null ? [] : leaves(payload).map((part) => [nameOf(part), part.text])),
  );
  const names = [...new Set([...now.keys(), ...old.keys()])].filter((name) => old.get(name) !== now.get(name));
  return firstFew(names.map((name) => `${name}: ${old.get(name) ?? "none"} → ${now.get(name) ?? "none"}`)) || "another payload";
}

/** @param {unknown} payload */
export const hasAmount = (payload) => leaves(payload).some(({ was }) => isAmount(was));

/** What a form holds under `payload`. What was changed in `earlier` is kept. @param {unknown} base @param {Typed} [earlier] @returns {Typed} */
export function typedPayload(base, earlier) {
  const json = base === null ? "" : stringify(base, 2);
  if (earlier && earlier.json !== typedPayload(earlier.base).json) return earlier;
  const all = leaves(base).filter(
    ({ path, was }) => path.length > 0 && (isNumber(was) || (typeof was === "string" && !/[\r\n]/.test(was))),
  );
  const changed = earlier?.parts.filter(({ was, text }) => text !== textOf(was)) ?? [];
  const parts = all.map((part) => ({ ...part, text: changed.find(({ path }) => same(path, part.path))?.text ?? part.text }));
  return { base, json, parts: parts.length > MOST_FIELDS ? [] : parts };
}

/** @param {import("../forms.js").Form<any>} form */
export function payloadFields(form) {
  const { parts } = /** @type {Typed} */ (form.values.payload);
  if (!parts.length) return form.area("payload.json", "Payload", { at: "payload", hint: "JSON, which the job is given." });
  const fields = parts.map((part, index) =>
    form.text(`payload.parts.${index}.text`, nameOf(part), {
      at: `payload.${nameOf(part)}`,
      inputmode: isAmount(part.was) && "decimal",
      hint: part.text !== textOf(part.was) && `Was ${textOf(part.was)}`,
    }),
  );
  return h("div", { class: "side" }, fields);
}

/** The payload that those fields make. A number stays a number, with the digits that were typed. @param {import("../forms.js").Form<any>} form */
export function payloadOf(form) {
  const { base, parts } = /** @type {Typed} */ (form.values.payload);
  if (!parts.length) return form.json("payload.json");
  const payload = parse(stringify(base));
  for (const [index, { path, was, text }] of parts.entries()) {
    if (text === textOf(was)) continue;
    if (isAmount(was) && !DECIMAL.test(text.trim())) throw invalid(`payload.parts.${index}.text`, "must be a number, such as 12.50");
    const group = path.slice(0, -1).reduce((outer, name) => outer[name], payload);
    group[path[path.length - 1]] = isNumber(was) ? parse(text) : isAmount(was) ? text.trim() : text;
  }
  return payload;
}
