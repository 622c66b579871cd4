// What the pages show things with.

import { ApiError } from "./api.js";
import { h } from "./dom.js";
import { inWords } from "./durations.js";
import { stringify } from "./exact.js";
import { lastAddressOf } from "./history.js";
import { label, localZone, moment } from "./words.js";

/** @type {Record<string, string[]>} */
const TONES = {
  good: ["done", "active", "succeeded", "delivered", "success", "applied", "enabled"],
  busy: ["scheduled", "started", "waiting", "pending", "received", "processing", "gathering", "retrying", "reconciling"],
  warn: ["needs_review", "ambiguous", "unknown", "paused", "held", "stopping", "transient", "declined", "slowed"],
  bad: ["failed", "reversed", "permanent", "disabled", "down", "overdue"],
};

/** @param {string} state */
export const toneOf = (state) => Object.keys(TONES).find((tone) => TONES[tone].includes(state)) ?? "plain";

/** @param {string} state */
export const badge = (state, text = label(state), tone = toneOf(state)) => h("span", { class: `badge ${tone}` }, text);

/** @param {string} target @param {...View} text */
export const link = (target, ...text) => h("a", { href: `#${target}` }, text);

/** @param {string} target @param {View} text */
export const linkButton = (target, text, kind = "") => h("a", { href: `#${target}`, class: `button ${kind}` }, text);

/** @param {View} text */
export const code = (text) => h("code", null, text);

/** One line in a table. The whole text is its tooltip. @param {string | null | undefined} text */
export const clipped = (text) => (text ? h("span", { class: "clipped", title: text }, text) : "");

/** @param {string | null | undefined} instant */
export function time(instant, zone = localZone) {
  return instant && h("time", { datetime: instant, title: `${zone} time; ${instant}` }, moment(instant, zone));
}

/** @param {unknown} value */
export const json = (value) => h("pre", { tabindex: 0 }, stringify(value, 2));

/**
 * Each page has one heading, which also names its tab. `back` is [target, text], and leads to that list as it was left.
 * @param {View} title @param {{ back?: string[], state?: View, note?: View, actions?: View }} [parts]
 */
export function heading(title, { back, state, note, actions } = {}) {
  return h(
    "header",
    { class: "heading" },
    h(
      "div",
      null,
      back && h("p", { class: "back" }, link(lastAddressOf(back[0]), `← ${back[1]}`)),
      h("div", { class: "row title" }, h("h1", { tabindex: -1 }, title), state && (typeof state === "string" ? badge(state) : state)),
      note && h("p", { class: "muted" }, note),
    ),
    h("div", { class: "row actions" }, actions),
  );
}

/** @param {View} title @param {...View} content */
export const card = (title, ...content) => h("section", { class: "card" }, title && h("h2", null, title), content);

/** A part that is rarely needed. `open` unfolds it at first. @param {View} title @param {View} content */
export const fold = (title, content, open = false) =>
  h("details", { class: "fold", open }, h("summary", null, title), h("div", { class: "stack" }, content));

/** Those without a value are left out. @param {Record<string, View>} values */
export function facts(values) {
  const rows = Object.entries(values).map(([name, value]) => (value || value === 0) && [h("dt", null, name), h("dd", null, value)]);
  return h("dl", { class: "facts" }, rows);
}

/** For `facts`, which leaves it out if there are none. @param {Record<string, string> | null | undefined} labels */
export function labelList(labels) {
  const pairs = Object.entries(labels ?? {});
  return pairs.length > 0 && pairs.map(([key, value]) => h("div", null, code(`${key}:${value}`)));
}

/** @param {string} tone @param {...View} content */
export const notice = (tone, ...content) => h("div", { class: `notice ${tone}` }, content);

/** A reply's `warnings`, or nothing if it has none. @param {{ detail: string }[] | null | undefined} warnings */
export function warningList(warnings) {
  const lines = (warnings ?? []).map(({ detail }) => h("p", null, inWords(detail)));
  return lines.length > 0 && h("div", { class: "notice warn warnings", role: "status" }, lines);
}

/** `advice` says what to do next. @param {View} title @param {View} [advice] @param {View} [action] */
export function empty(title, advice, action) {
  return h("div", { class: "empty" }, h("h2", null, title), h("p", { class: "muted" }, advice), action);
}

/** @param {unknown} error @param {() => unknown} [again] */
export function problem(error, again) {
  const known = error instanceof ApiError ? error : null;
  const advice = known ? adviceFor(known.status) : "This is a fault in the console. Reload the page.";
  return h(
    "div",
    { class: "notice bad", role: "alert" },
    h("p", null, h("strong", null, inWords(error instanceof Error ? error.message : String(error)))),
    warningList(known?.warnings),
    known?.inDoubt && h("p", null, "The request may have taken effect: look before you repeat it."),
    advice && h("p", null, advice),
    again && h("button", { type: "button", onclick: again }, "Try again"),
  );
}

/** Logs what is a fault of the console's own, and not a refusal. @param {unknown} error */
export function noted(error) {
  if (!(error instanceof ApiError)) console.error(error);
  return error;
}

/** @param {number} status */
function adviceFor(status) {
  if (status === 0) return "Check your connection, and that Duely is running.";
  if (status === 404) return "It may have been removed, or belong to another partner. Look for it in its list.";
  if (status === 429) return "Wait a moment, and try again.";
  return status >= 500 && "Try again shortly. If it goes on, tell the operator.";
}

/** @param {string} text */
export function toast(text) {
  const element = Object.assign(document.createElement("div"), { className: "toast", textContent: text });
  document.getElementById("toasts")?.replaceChildren(element);
  setTimeout(() => element.remove(), 5000);
}
