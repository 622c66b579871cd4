// What saving a form would do to a schedule, with its warnings, asked of the API as it is typed.

import { ApiError, post } from "../api.js";
import { h, redraw } from "../dom.js";
import { stringify } from "../exact.js";
import { field } from "../fields.js";
import { notice, problem, warningList } from "../widgets.js";
import { marked, occurrenceLine } from "./occurrences.js";

/** @typedef {Record<string, any>} Fields */
/** @typedef {{ items: (Schema<"Times"> & Partial<Schema<"Upcoming">>)[], warnings: Caution[], description: string }} Outcome */

const TIMING = ["recurrence", "timezone", "start_at", "end_at", "calendar", "jitter", "max_runs", "runs_before"];
const PAUSE_MS = 250;
/** The API refuses an edit that brings one of these, until `accept` names it. @type {Record<string, string>} */
const TO_ACCEPT = {
  twice_in_period: "I accept two orders in one period",
  period_left_out: "I accept a period with no order",
  count_restarts: "I accept that the count starts again",
};
/** The API's warnings name its fields. @type {Record<string, string>} */
const FIELD_NAMES = { max_runs: "“Number of orders”", runs_before: "“Paid elsewhere”", "calendar.dates": "“More closed dates”" };

/** @param {Caution[]} warnings */
const plain = (warnings) =>
  warnings.map((one) => ({ ...one, detail: one.detail.replace(/max_runs|runs_before|calendar\.dates/g, (name) => FIELD_NAMES[name]) }));

/**
 * `toSend` gives the fields that saving would send, and may throw a refusal.
 * @param {import("../forms.js").Form<any>} form @param {Schema<"Schedule"> | null} stored @param {() => Fields} toSend
 */
export function livePreview(form, stored, toSend, count = 8) {
  let timer = 0;
  /** The form as it stands, with the warnings that were shown and accepted for exactly that. */
  let current = fresh("");
  /** What is drawn, which stays until the next reply. @type {{ outcome?: Outcome, request?: Fields, error?: unknown, unfinished?: boolean }} */
  let shown = {};

  /** @param {string} asked */
  function fresh(asked) {
    return { asked, answered: false, warnings: /** @type {Caution[]} */ ([]), accepted: /** @type {Set<string>} */ (new Set()) };
  }

  function request() {
    const fields = toSend();
    return stored ? fields : Object.fromEntries(TIMING.map((name) => [name, fields[name]]));
  }

  /** Call it after each change of the form. */
  function update() {
    let asked = "refused";
    try {
      asked = stringify(request());
      if (asked === current.asked && !shown.error) return;
    } catch {
      // `ask` puts it at its field, once the typing has stopped.
    }
    current = fresh(asked);
    clearTimeout(timer);
    timer = setTimeout(ask, PAUSE_MS);
  }

  /** @returns {Promise<Outcome>} */
  function send(/** @type {any} */ body) {
    return stored ? post("/v1/schedules/{id}/preview", { id: stored.id }, body) : post("/v1/schedules/preview", {}, body);
  }

  async function ask() {
    const mine = current;
    const element = document.getElementById(form.id);
    if (!element) return;
    /** @type {typeof shown} */
    let found = { unfinished: true };
    try {
      if (!element.querySelector("input:invalid")) found = { request: request(), outcome: await send({ ...request(), count }) };
    } catch (error) {
      found = { error: error instanceof ApiError ? Object.assign(error, { inDoubt: false }) : error };
    }
    if (mine !== current) return;
    if (shown.error) form.errors.clear();
    shown = found;
    Object.assign(mine, { answered: true, warnings: plain(found.outcome?.warnings ?? []) });
    if (found.error && !form.busy) {
      form.show(found.error);
      form.error = null;
    }
    redraw();
  }

  /** @param {Caution[]} warnings */
  const unseen = (warnings, seen = current.warnings) => plain(warnings).filter(({ code }) => !seen.some((one) => one.code === code));

  /** Asks afresh before a save, which may be quicker than the preview or long after it. Gives the edit's `accept`. */
  async function review() {
    update();
    const [mine, seen] = [current, current.warnings];
    clearTimeout(timer);
    await ask();
    /** @param {string} advice @param {Caution[]} [warnings] */
    const refuse = (advice, warnings) => new ApiError(409, `Nothing was saved. ${advice}`, false, warnings);
    if (mine !== current) throw refuse("The form changed meanwhile, so press the button again.");
    if (shown.error) throw shown.error;
    const open = mine.warnings.filter(({ code }) => stored && code in TO_ACCEPT && !mine.accepted.has(code));
    if (open.length) throw refuse("If you mean this, tick its box in the preview and save again.", open);
    if (unseen(mine.warnings, seen).length)
      throw refuse("Read this first, and press the button again if you mean it.", unseen(mine.warnings, seen));
    return mine.accepted.size ? [...mine.accepted] : undefined;
  }

  /** @param {string} code */
  function box(code) {
    const { accepted } = current;
    /** @type {Attributes} */
    const state = {
      checked: accepted.has(code),
      oninput: ({ target }) => {
        form.error = null;
        return target.checked ? accepted.add(code) : accepted.delete(code);
      },
    };
    return field(TO_ACCEPT[code], h("input", { type: "checkbox", id: `accept-${code}`, disabled: !current.answered, ...state }));
  }

  /** @param {boolean} described */
  function body(described) {
    const { outcome, error, unfinished } = shown;
    if (error)
      return form.errors.size ? h("p", { class: "muted" }, "Correct the marked field to see the next orders.") : problem(error, ask);
    if (!outcome)
      return h("p", { class: "muted" }, unfinished ? "Finish the form to see the next orders." : "Working out the next orders…");
    const { recurrence, timezone, start_at, jitter } = /** @type {Fields} */ ({ ...stored, ...shown.request });
    const codes = new Set(outcome.warnings.map(({ code }) => code));
    const lines = outcome.items.map((one) => occurrenceLine(marked(one, { timezone, jitter: stored ? jitter : "0" }), stored?.payload));
    return [
      described && h("p", { class: "sentence" }, outcome.description),
      warningList(plain(outcome.warnings)),
      stored && [...codes].filter((code) => code in TO_ACCEPT).map(box),
      lines.length
        ? h("ol", { class: "occurrences" }, lines)
        : !codes.has("runs_now") &&
          notice("warn", stored?.state === "paused" ? "No order is to come while it is paused." : "No order is left to come."),
      !start_at &&
        Boolean(recurrence.every || recurrence.rrule?.includes("BYHOUR") === false) &&
        notice("plain", "With no start, any day or time that the rule leaves open comes from the moment that you save."),
      !stored && jitter !== "PT0S" && h("small", null, "These times are before they are spread."),
    ];
  }

  const view = (described = true) =>
    h("div", { class: current.answered ? "stack" : "stack stale", "aria-live": "polite" }, body(described));
  return { view, update, review, unseen };
}
