// A run's attempts, steps, checks, reports and decisions, in the order in which they happened.

import { h } from "../dom.js";
import { badge, code, json, time, toneOf } from "../widgets.js";
import { secondsBetween, span } from "../words.js";

/** @typedef {Schema<"RunDetails">} Run */
/** @typedef {{ at: string, until?: string | null, title: View, state?: string | null, details?: View }} Entry */

/** @type {Record<string, string>} */
const DECIDED = { resolve: "Resolved", retry: "Retried", reconcile: "Check asked again", cancel: "Cancelled" };
/** @type {Record<string, string>} */
const MEANINGS = {
  ambiguous: "it may have taken effect",
  pending: "its outcome comes later",
  declined: "no effect",
  transient: "no effect",
  permanent: "no effect, and no use in trying again",
};

/** @param {Run} run */
export function timeline(run) {
  const ofTry = (/** @type {{ try: number }} */ one) => (run.try > 1 ? ` (try ${one.try})` : "");
  /** @type {Entry[]} */
  const entries = [
    { at: run.due_at, title: "Due" },
    ...run.attempts.map((one) => call(`Attempt ${one.attempt}${ofTry(one)}`, one)),
    ...run.steps.map((one) => step(run, one)),
    ...run.checks.map((one) => call(one.outcome === "undone" ? "Undo" : `Check of attempt ${one.attempt}${ofTry(one)}`, one)),
    ...run.reports.map((one) => report(one, ofTry(one))),
    ...run.decisions.map(decision),
  ].sort((a, b) => Date.parse(a.at) - Date.parse(b.at));
  if (run.next_at && run.state !== "scheduled") {
    entries.push({ at: run.next_at, title: nextUp(run), state: "pending" });
  }
  return h(
    "ol",
    { class: "timeline" },
    entries.map(({ at, until, title, state, details }) =>
      h(
        "li",
        { class: toneOf(state ?? "") },
        h("div", { class: "row" }, h("strong", null, title), state && badge(state)),
        details,
        h("small", null, time(at), until && `, for ${span(secondsBetween(at, until))}`),
      ),
    ),
  );
}

/** @param {Run} run */
function nextUp({ state, declined }) {
  if (state === "reconciling") return "Next check";
  return state === "waiting" ? "The wait times out" : declined ? "Next try" : "Next attempt";
}

/** @param {string} title @param {Run["attempts"][number]} call @returns {Entry} */
function call(title, { started_at, finished_at, outcome, status, error, url, handler }) {
  const said = error ?? (status && `HTTP ${status}`);
  const details = [
    h("p", null, said, " ", h("span", { class: "muted" }, outcome && MEANINGS[outcome] && `(${MEANINGS[outcome]})`)),
    (url ?? handler) && h("p", { class: "muted" }, url ? "To " : "To the handler ", code(url ?? handler)),
  ];
  return { at: started_at, until: finished_at, title, state: outcome ?? "started", details };
}

/** @param {Run} run @param {Run["steps"][number]} step @returns {Entry} */
function step(run, { name, once, state, started_at, finished_at, result }) {
  const isOpen = once && state === "started" && run.state !== "started";
  const inDoubt = isOpen && run.state !== "waiting";
  const details = [
    inDoubt && h("p", { class: "muted" }, "It may run only once, and it began but did not finish."),
    state === "undone" && h("p", { class: "muted" }, "Its effect was taken back, and a retry runs it again."),
    result !== null && h("details", null, h("summary", null, "Its result"), json(result)),
  ];
  return {
    at: started_at,
    until: finished_at,
    title: ["Step ", code(name)],
    state: inDoubt ? "unknown" : isOpen ? "waiting" : state,
    details,
  };
}

/** @param {string | null} name */
const withKey = (name) => name && h("p", { class: "muted" }, `With the key ${name}`);

/** @param {Run["reports"][number]} report @param {string} ofTry @returns {Entry} */
function report({ at, step, outcome, final, result, reason, key_name }, ofTry) {
  const details = [
    (reason || final) && h("p", null, reason, " ", final && h("span", { class: "muted" }, "(final: no further try)")),
    result !== null && h("details", null, h("summary", null, "Its result"), json(result)),
    withKey(key_name),
  ];
  return { at, title: ["Report", step && [" on step ", code(step)], ofTry], state: outcome, details };
}

/** @param {Run["decisions"][number]} decision @returns {Entry} */
function decision({ action, at, outcome, by, key_name, note }) {
  const title = `${DECIDED[action] ?? action}${by ? ` by ${by}` : ""}`;
  return { at, title, state: outcome, details: [note && h("p", null, note), withKey(key_name)] };
}
