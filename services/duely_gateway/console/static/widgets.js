// What the pages show things with.

import { ApiError } from "./api.js";
import { h } from "./dom.js";
import { label, localZone, moment } from "./words.js";

const TONES = {
  good: ["done", "active", "succeeded", "delivered", "success", "applied", "enabled"],
  busy: ["scheduled", "started", "waiting", "pending", "received", "processing", "gathering", "retrying", "reconciling"],
  warn: ["needs_review", "ambiguous", "unknown", "paused", "held", "stopping", "transient", "declined", "slowed"],
  bad: ["failed", "reversed", "permanent", "disabled", "down", "overdue"],
};

export const toneOf = (state) => Object.keys(TONES).find((tone) => TONES[tone].includes(state)) ?? "plain";

export const badge = (state) => h("span", { class: `badge ${toneOf(state)}` }, label(state));

export const link = (target, ...text) => h("a", { href: `#${target}` }, text);

export const code = (text) => h("code", null, text);

// One line in a table. The whole text is its tooltip.
export const clipped = (text) => (text ? h("span", { class: "clipped", title: text }, text) : "");

export function time(instant, zone = localZone) {
  return instant && h("time", { datetime: instant, title: `${zone} time; ${instant}` }, moment(instant, zone));
}

export const json = (value) => h("pre", { tabindex: 0 }, JSON.stringify(value, null, 2));

// `back` is [target, text]. Each page has one heading, which also names its tab.
export function heading(title, { back, state, note, actions } = {}) {
  return h("header", { class: "heading" },
    h("div", null,
      back && h("p", { class: "back" }, link(back[0], `← ${back[1]}`)),
      h("div", { class: "row" }, h("h1", { tabindex: -1 }, title), state && badge(state)),
      note && h("p", { class: "muted" }, note)),
    h("div", { class: "row" }, actions));
}

export const card = (title, ...content) => h("section", { class: "card" }, title && h("h2", null, title), content);

// From an object of names and values. Those without a value are left out.
export function facts(values) {
  const given = Object.entries(values).filter(([, value]) => value || value === 0);
  return h("dl", { class: "facts" }, given.map(([name, value]) => [h("dt", null, name), h("dd", null, value)]));
}

// For `facts`, which leaves it out if there are none.
export function labelList(labels) {
  const pairs = Object.entries(labels ?? {});
  return pairs.length > 0 && pairs.map(([key, value]) => h("div", null, code(`${key}:${value}`)));
}

export const notice = (tone, ...content) => h("div", { class: `notice ${tone}` }, content);

// A reply's `warnings`, or nothing if it has none.
export function warningList(warnings) {
  return warnings?.length > 0 && h("div", { class: "notice warn warnings", role: "status" }, warnings.map(({ detail }) => h("p", null, detail)));
}

// `advice` says what to do next.
export function empty(title, advice, action) {
  return h("div", { class: "empty" }, h("h2", null, title), h("p", { class: "muted" }, advice), action);
}

export function problem(error, again) {
  if (!(error instanceof ApiError)) console.error(error);
  return h("div", { class: "notice bad", role: "alert" },
    h("p", null, h("strong", null, error.message)),
    warningList(error.warnings),
    error.inDoubt && h("p", null, "The request may have taken effect: look before you repeat it."),
    adviceFor(error.status) && h("p", null, adviceFor(error.status)),
    again && h("button", { type: "button", onclick: again }, "Try again"));
}

function adviceFor(status) {
  if (status === undefined) return "This is a fault in the console. Reload the page.";
  if (status === 0) return "Check your connection, and that Duely is running.";
  if (status === 404) return "It may have been removed, or belong to another partner. Look for it in its list.";
  if (status === 429) return "Wait a moment, and try again.";
  if (status >= 500) return "Try again shortly. If it goes on, tell the operator.";
}

export function toast(text) {
  const element = h("div", { class: "toast" }, text);
  document.getElementById("toasts").append(element);
  setTimeout(() => element.remove(), 5000);
}
