// One run, followed until it ends.

import { get } from "../api.js";
import { h } from "../dom.js";
import { card, code, facts, heading, json, labelList, link, notice, time } from "../widgets.js";
import { secondsBetween, span } from "../words.js";
import { decisions, openStep, undoInDoubt } from "./run_decisions.js";
import { origin } from "./run_table.js";
import { timeline } from "./run_timeline.js";

export async function show(page) {
  const run = await wholeRun(page.id);
  const job = await jobOf(run);
  if (!run.finished_at) {
    page.every(2, async () => JSON.stringify(await wholeRun(run.id)) === JSON.stringify(run) || page.reload());
  }
  const reviewed = run.state === "needs_review" || run.decisions.some(({ action }) => action === "resolve");
  const back = reviewed ? ["/review", "Review"] : ["/runs", "Runs"];
  return [
    heading(`Run of ${run.job}`, { back, state: run.state, actions: decisions(page, run, job) }),
    advice(run),
    run.waiting_for && run.state !== "needs_review" && notice("plain", run.waiting_for),
    h("div", { class: "columns" },
      card("Timeline", timeline(run)),
      h("div", { class: "stack" },
        card("Details", details(run)),
        run.progress !== null && card("Progress", json(run.progress)),
        card("Payload", json(run.payload)),
        run.result !== null && card("Result", json(run.result)))),
  ];
}

// A long history comes in pages.
async function wholeRun(id) {
  let run = await get(`/v1/runs/${id}`);
  while (run.next_cursor) {
    const earlier = run;
    run = await get(`/v1/runs/${id}`, { cursor: run.next_cursor });
    for (const name of ["attempts", "checks", "decisions", "steps", "reports"]) run[name] = earlier[name].concat(run[name]);
  }
  return run;
}

// Null if it has been deleted.
const jobOf = (run) => get(`/v1/jobs/${run.job_id}`).catch((error) => (error.status === 404 ? null : Promise.reject(error)));

function advice(run) {
  const cause = run.error && h("p", null, h("strong", null, run.error));
  if (undoInDoubt(run)) {
    return notice("warn", cause, h("p", null, "Find out whether the step ", code(undoInDoubt(run)), " has been undone, or undo it yourself. Then resolve the run."));
  }
  if (run.state === "needs_review") {
    const what = openStep(run) ? ["the step ", code(openStep(run).name)] : "the call";
    const where = h("p", null, "Look up the run's id in the system that it calls, to see whether ", what, " took effect. Then resolve it.");
    return notice("warn", cause, where);
  }
  if (run.state === "reversed") return notice("bad", cause, h("p", null, "It took effect, and was later reported as reversed. Duely does not call it again."));
  if (run.state === "failed") {
    const what = run.declined ? "It was declined, and gets no further try." : "It had no effect.";
    return notice("bad", cause, h("p", null, `${what} Mend the cause, and then ${run.batch_id ? "redrive its batch" : "retry it"}.`));
  }
  if (run.cancelling && !run.finished_at) {
    return notice("plain", `It has been cancelled, and waits for ${run.state === "waiting" ? "its report" : "the outcome of its call"}.`);
  }
  if (run.declined && run.state === "retrying") return notice("warn", cause, h("p", null, `Try ${run.try} was declined, and had no effect.`));
  return cause && notice("plain", cause);
}

function details(run) {
  return facts({
    Id: code(run.id),
    Job: link(`/jobs/${run.job_id}`, run.job),
    For: origin(run),
    "External id": run.batch_id && run.external_id,
    Labels: labelList(run.labels),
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
