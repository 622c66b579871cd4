// One run, followed until it ends.

import { get, withQuery } from "../api.js";
import { h } from "../dom.js";
import { inWords } from "../durations.js";
import { lastAddressOf } from "../history.js";
import { card, code, facts, heading, json, labelList, link, linkButton, notice, time } from "../widgets.js";
import { capital, moment, secondsBetween, span } from "../words.js";
import { decisions } from "./run_decisions.js";
import { money } from "./run_money.js";
import { asFilter, gist, jobOf, nameOf, stateOf } from "./run_table.js";
import { timeline } from "./run_timeline.js";

/** @typedef {Schema<"RunDetails"> & Schema<"RunActions">} Run */

/** @param {Page} page */
export async function open(page) {
  const isFromReview = page.query.in === "review";
  const [loaded, next] = await Promise.all([
    page.load(() => wholeRun(page.id), { every: (run) => (run.finished_at ? 10 : 2) }),
    page.load(async () => (isFromReview ? await nextInReview(page.id) : null)),
  ]);

  /** @param {boolean} isSettled */
  async function after(isSettled) {
    const following = next.value;
    await page.refresh();
    if (isSettled && isFromReview && loaded.value.state !== "needs_review") page.go(following ?? next.value ?? "/review");
  }

  return () => {
    const run = loaded.value;
    const actions = [decisions(run, after), next.value && linkButton(next.value, "Next in review")];
    const note = [`A run of ${run.job}`, run.amounts.length && `for ${money(run.amounts)}`, `due ${moment(run.due_at)}`]
      .filter(Boolean)
      .join(", ");
    return [
      heading(nameOf(run), { back: isFromReview ? ["/review", "Review"] : ["/runs", "Runs"], state: stateOf(run), note, actions }),
      advice(run),
      standing(run),
      h(
        "div",
        { class: "columns" },
        card("Timeline", timeline(run)),
        h(
          "div",
          { class: "stack" },
          card("Details", details(run)),
          run.progress !== null && card("Progress", json(run.progress)),
          run.payload !== null && card("Payload", json(run.payload)),
          run.result !== null && card("Result", json(run.result)),
        ),
      ),
    ];
  };
}

/** A long history comes in pages. @param {string} id @returns {Promise<Run>} */
async function wholeRun(id) {
  const run = await get("/v1/runs/{id}", { id });
  while (run.next_cursor) {
    const more = await get("/v1/runs/{id}", { id, cursor: run.next_cursor });
    for (const name of /** @type {const} */ (["attempts", "checks", "decisions", "steps", "reports"]))
      Object.assign(run, { [name]: [...run[name], ...more[name]] });
    run.next_cursor = more.next_cursor;
  }
  // The steps in doubt must be those of the attempt that is shown.
  return { ...(await get("/v1/runs/{id}/actions", { id })), ...run };
}

/** The address of the run after this one, in the inbox as it was left. @param {string} id */
async function nextInReview(id) {
  const query = Object.fromEntries(new URLSearchParams(lastAddressOf("/review").split("?")[1]));
  const { items } = await get("/v1/runs", { ...asFilter({ ...query, state: "needs_review" }), limit: 200 });
  const next = items[items.findIndex((run) => run.id === id) + 1] ?? items[0];
  return next && next.id !== id ? withQuery(`/runs/${next.id}`, { in: "review" }) : null;
}

/** @param {Run} run */
function advice(run) {
  const cause = run.error && h("p", null, h("strong", null, capital(inWords(run.error))));
  const say = (/** @type {string} */ tone, /** @type {View[]} */ ...text) => notice(tone, cause, h("p", null, text));
  const [step] = run.steps_in_doubt;
  if (step?.undo)
    return say("warn", "Find out whether the step ", code(step.name), " has been undone, or undo it yourself. Then resolve the run.");
  if (run.state === "needs_review") {
    const what = run.steps_in_doubt.length === 1 ? ["the step ", code(step.name)] : "it";
    const start = run.disputed
      ? "A report contradicts what was recorded. "
      : run.attempt === 0 && "Duely has no record of a call, but one may have been made. ";
    return say(
      "warn",
      start,
      "Look up ",
      code(run.id),
      " in the system that it calls, to see whether ",
      what,
      " took effect. Then resolve the run.",
    );
  }
  if (run.state === "reversed") return say("bad", "It took effect, and was later reported as reversed. Duely does not call it again.");
  if (run.state === "failed") {
    const what = run.declined
      ? "It was declined, and gets no further try."
      : run.error?.includes("on_doubt is fail")
        ? ""
        : "It had no effect.";
    const next = run.batch_id
      ? [" It can be run again from ", link(`/batches/${run.batch_id}`, "its batch"), "."]
      : run.actions.includes("retry") && " Mend the cause, and then retry it.";
    return say("bad", what, next);
  }
  if (run.cancelling && !run.finished_at)
    return notice("plain", `It has been cancelled, and waits for ${run.state === "waiting" ? "its report" : "the outcome of its call"}.`);
  if (run.declined && run.state === "retrying") return say("warn", `Try ${run.try} was declined, and had no effect.`);
  return cause && notice("plain", cause);
}

/** Why nothing is happening, or would not. @param {Run} run */
function standing(run) {
  if (run.job_state === "deleted") return notice("plain", "Its job has been deleted, so it cannot be called again.");
  const isHeld = ["paused", "down"].includes(run.job_state) && !["done", "cancelled", "skipped", "reversed"].includes(run.state);
  const waiting = run.state === "needs_review" ? "" : (run.waiting_for ?? "");
  // The API writes its times in UTC, and every other time here is in the browser's zone.
  const local = waiting.replace(/(\d{4}-\d\d-\d\d) (\d\d:\d\d:\d\d) UTC/g, (_, day, clock) => moment(`${day}T${clock}Z`));
  const held = isHeld && !waiting.startsWith("Its job is") && ` Its job is ${run.job_state}, so any further call waits.`;
  return (local || held) && notice(isHeld ? "warn" : "plain", local, held, isHeld && [" ", link(`/jobs/${run.job_id}`, "Open the job")]);
}

/** @param {Run} run */
function details(run) {
  return facts({
    For: gist(run.payload),
    Amount: money(run.amounts),
    Job: jobOf(run),
    Schedule: run.schedule_id && link(`/schedules/${run.schedule_id}`, run.external_id ?? "Open the schedule"),
    Batch: run.batch_id && link(`/batches/${run.batch_id}?index=${run.index}`, `Record ${run.index} of its file`),
    Labels: labelList(run.labels),
    Id: code(run.id),
    Try: (run.try > 1 || run.declined) && run.try,
    "Idempotency key": run.try > 1 && code(`${run.id}.${run.try}`),
    "For the date": run.local_date,
    "By its rule": run.nominal_at !== run.due_at && time(run.nominal_at),
    Due: time(run.due_at),
    Started: run.started_at && [time(run.started_at), ` (${span(secondsBetween(run.due_at, run.started_at))} late)`],
    "Latest heartbeat": time(run.heartbeat_at),
    Ended: time(run.finished_at),
  });
}
