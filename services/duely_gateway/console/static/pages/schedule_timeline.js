// All that has happened to a schedule, latest first: its runs, its skips, and who changed what.

import { ApiError, all } from "../api.js";
import { button } from "../dialogs.js";
import { h } from "../dom.js";
import { badge, card, empty, link, notice, toneOf } from "../widgets.js";
import { inBrief } from "./payload_parts.js";
import { backfill } from "./schedule_backfill.js";
import { changeWords } from "./schedule_changes.js";
import { outcome, outcomeBadge } from "./schedule_standing.js";
import { dayAndClock, dayName, wallAt, zoneWords } from "./wall_clock.js";

/** @typedef {ItemOf<"/v1/runs">} Run */
/** @typedef {{ key: string, at: string, lead?: number, tone: string, title: View, lines?: View[], who?: string, action?: View }} Entry */

export const FIRST_ENTRIES = 15;
export const MOST_ENTRIES = 960;
const REASONS = {
  missed: "Missed in a downtime",
  paused: "Skipped in a pause",
  override: "Skipped by hand",
  suspended: "Skipped in a suspension",
};

/** The page is still of use while another service is down. @param {unknown} error */
export function unknownIfDown(error) {
  if (error instanceof ApiError && error.status >= 500) return undefined;
  throw error;
}

/** The latest `size` of each of the three logs. @param {string} id @param {number} size */
export async function readHistory(id, size) {
  const [past, runs, changes] = await Promise.all([
    all("/v1/schedules/{id}/occurrences", { id }, size),
    all("/v1/runs", { schedule_id: [id], include: "payload" }, size).catch(unknownIfDown),
    all("/v1/audit", { subject: [id] }, size).catch(unknownIfDown),
  ]);
  return { size, past, runs: runs ?? [], changes: changes ?? [], isWhole: Boolean(runs && changes) };
}

/**
 * @param {Page} page @param {import("./schedule_standing.js").Shown} shown
 * @param {Awaited<ReturnType<typeof readHistory>>} history @param {() => unknown} showEarlier
 */
export function timeline(page, shown, { size, past, runs, changes, isWhole }, showEarlier) {
  const { id, timezone: zone, state } = shown.schedule;
  /** @param {string} instant */
  const day = (instant) => dayName(wallAt(instant, zone));
  /** @param {Schema<"AuditEntry">} change */
  const who = ({ key_id, key_name }) => key_name ?? (key_id ? "a key with no name" : "the operator");
  const triggers = new Map(
    changes
      .filter(({ action }) => action === "schedule.trigger")
      .map((one) => [String(/** @type {{ run_id?: string }} */ (one.after)?.run_id), one]),
  );
  const origins = new Map(past.map((one) => [one.run_id, one.origin]));
  const known = new Set(runs.map((run) => run.id));

  /** @param {string} runId @param {string} nominal */
  function runLink(runId, nominal) {
    const isExtra = triggers.has(runId) || origins.get(runId) === "trigger";
    return link(
      `/runs/${runId}`,
      isExtra ? "Extra order" : `Order of ${day(nominal)}${origins.get(runId) === "backfill" ? ", backfilled" : ""}`,
    );
  }

  /** @param {Run} run @returns {Entry} */
  function ofRun(run) {
    const trigger = triggers.get(run.id);
    const title = [runLink(run.id, run.nominal_at ?? run.due_at), " ", outcomeBadge(run)];
    const next = run.state === "retrying" && run.next_at ? `Next try: ${dayAndClock(wallAt(run.next_at, zone))}` : run.waiting_for;
    const lines = [["payload" in run && inBrief(run.payload), run.state !== "done" && run.error].filter(Boolean).join(" · "), next];
    return { key: run.id, at: run.due_at, tone: outcome(run).tone ?? toneOf(run.state), title, lines, who: trigger && who(trigger) };
  }

  /** @param {Schema<"PastOccurrence">} one @returns {Entry} */
  function ofPast(one) {
    const { run_id, nominal_at, due_at: at, reason, until } = one;
    if (run_id || !reason) return { key: String(run_id), at, tone: "plain", title: runLink(String(run_id), nominal_at) };
    const orders = until
      ? `Orders from ${dayAndClock(wallAt(nominal_at, zone))} to ${dayAndClock(wallAt(until, zone))}`
      : `Order of ${day(nominal_at)}`;
    const tone = reason === "missed" ? "bad" : "plain";
    const press = () => backfill(shown, one).then(page.refresh);
    const offered = reason !== "override" && shown.orders && shown.job !== null && state !== "deleted";
    const action = offered && button("Backfill", press, "quiet", { "aria-label": `Backfill: ${orders}` });
    return { key: `${nominal_at} ${reason}`, at, tone, title: [orders, " ", badge(reason, REASONS[reason], tone)], action };
  }

  /** @param {Schema<"AuditEntry">} change @returns {Entry} */
  function ofChange(change) {
    const [title, ...lines] = changeWords(change, zone);
    // It is logged just after the runs that it starts, and belongs before them.
    const lead = /create|backfill/.test(change.action) ? 1000 : 0;
    return { key: change.id, at: change.at, lead, tone: "plain change", title, lines, who: who(change) };
  }

  // Where a log was cut off, the others stop too, or its entries would seem to be missing.
  const cuts = [past[size - 1]?.nominal_at, runs[size - 1]?.due_at, changes[size - 1]?.at].map((at) =>
    at ? Date.parse(at) : Number.NEGATIVE_INFINITY,
  );
  const cut = Math.max(...cuts);
  const all = [
    ...runs.map(ofRun),
    // The runner has not got these runs yet, or no longer keeps them.
    ...past.filter(({ run_id, due_at }) => !run_id || (!known.has(run_id) && Date.parse(due_at) > cuts[1])).map(ofPast),
    ...changes.filter(({ after }) => !known.has(String(after?.run_id))).map(ofChange),
  ];
  const entries = all
    .filter(({ at }) => Date.parse(at) >= cut)
    .sort((one, other) => Date.parse(other.at) - (other.lead ?? 0) - (Date.parse(one.at) - (one.lead ?? 0)))
    .slice(0, size);
  const hasMore = Number.isFinite(cut) || all.length > entries.length;

  /** @param {Entry} entry */
  const line = ({ key, at, tone, title, lines = [], who, action }) =>
    h(
      "li",
      { key, class: tone },
      h(
        "div",
        null,
        h("p", { class: "title" }, title),
        lines.map((text) => text && h("p", null, text)),
        h("small", null, h("time", { datetime: at }, dayAndClock(wallAt(at, zone))), who && ` · by ${who}`),
      ),
      action,
    );
  return card(
    "Timeline",
    !isWhole && notice("warn", "A part of Duely does not answer, so outcomes or changes are missing here."),
    entries.length
      ? h("ol", { class: "happened", "aria-label": "Timeline" }, entries.map(line))
      : empty("Nothing has happened yet", "Each run, skip, pause and edit will be listed here."),
    h(
      "div",
      { class: "row" },
      hasMore && size < MOST_ENTRIES && button("Show earlier", showEarlier),
      runs.length > 0 && link(`/runs?schedule_id=${id}`, "All its runs"),
      entries.length > 0 && h("small", null, `Times are in ${zoneWords(zone)}.`),
    ),
  );
}
