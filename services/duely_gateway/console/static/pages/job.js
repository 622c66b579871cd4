// One job: its settings, its runs by state, and what can be done to it.

import { get, JsonText, newIdempotencyKey, path, post, remove, withQuery } from "../api.js";
import { h } from "../dom.js";
import { lasting } from "../durations.js";
import { button, confirm, field, input } from "../forms.js";
import { may, mayOrder } from "../roles.js";
import { card, code, facts, heading, link, notice, time, toast, warningList } from "../widgets.js";
import { count } from "../words.js";
import { showSecret } from "./job_secret.js";
import { checkUrl, declines, pace, retries, stateOf, waits, whenInDoubt } from "./job_words.js";
import { tally } from "../tally.js";

export async function show(page) {
  const stats = () => get("/v1/runs/stats", { job: page.id });
  const job = await get(path`/v1/jobs/${page.id}`);
  const { counts } = await stats();
  const runs = tally(Object.keys(counts), (state) => (state === "needs_review" ? `/review?job=${job.id}` : `/runs?job=${job.id}&state=${state}`));
  runs.update(counts);
  page.every(5, async () => {
    runs.update((await stats()).counts);
    if ((await get(path`/v1/jobs/${job.id}`)).health.state !== job.health.state) page.reload();
  });

  const key = newIdempotencyKey();
  const action = (text, ask, kind) => button(text, () => ask(page, job, key), kind);
  const actions = [
    may("operate") && action(job.paused ? "Resume" : "Pause", job.paused ? resume : pause),
    may("admin") && h("a", { class: "button", href: `#/jobs/${job.id}/edit` }, "Edit"),
    mayOrder(job) && action("Run now", runNow, "primary"),
  ];
  return [
    heading(job.name, { back: ["/jobs", "Jobs"], state: stateOf(job), actions }),
    job.paused && notice("warn", "Its runs are held, and spend no attempts. Resume the job to let them go."),
    health(job.health),
    warningList(job.warnings),
    card("Runs", runs.element, h("div", { class: "row job-links" },
      link(`/runs?job=${job.id}`, "All its runs"),
      link(`/schedules?job=${job.id}`, "Its schedules"),
      mayOrder(job) && link(`/schedules/new?job=${job.id}`, "New schedule"),
      may("operate") && link(`/batches?job=${job.id}`, "Upload a file"))),
    h("div", { class: "columns even" }, calls(job), care(job)),
    may("admin") && h("div", { class: "row" }, job.http && action("Rotate secret", rotate), action("Delete job", erase, "danger")),
  ];
}

function health({ state, since, reason }) {
  if (state === "ok") return null;
  const down = state === "down";
  const effect = down ? "Its runs wait, and go on by themselves once a probe succeeds." : "It makes fewer calls than its settings allow.";
  return notice(down ? "bad" : "warn", h("p", null, h("strong", null, reason)), h("p", null, `It has been ${state} since `, time(since), ". ", effect));
}

function calls(job) {
  const headers = Object.keys(job.http?.headers ?? {});
  return card("What it calls", facts({
    Handler: job.handler && code(job.handler),
    Endpoint: job.http && code(job.http.url),
    Method: job.http?.method !== "POST" && job.http?.method,
    Body: job.http?.form ? "A form of its own" : (job.http?.json ?? null) !== null && "JSON of its own",
    "Token from": job.http?.oauth2 && code(job.http.oauth2.token_url),
    Check: job.http && (checkUrl(job) ? code(checkUrl(job)) : "None"),
    Headers: headers.length > 0 && `${headers.join(", ")} (values are hidden)`,
    "A batch's records": job.records_per_call === 1 ? "One in each call" : `Up to ${count(job.records_per_call)} in each call, as a list`,
    Owner: job.owner,
    Created: time(job.created_at),
    Id: code(job.id),
  }));
}

const care = (job) => card("How carefully", facts({
  "When in doubt": whenInDoubt(job)[1],
  Idempotent: job.idempotent ? "Yes: a second call for one run is taken to be harmless" : "Not marked so",
  Timeout: `${lasting(job.timeout)} for each call`,
  Attempts: retries(job),
  "After a 202": job.wait && waits(job.wait),
  Declines: job.declines && declines(job.declines),
  Expiry: job.expires_after ? `No attempt starts more than ${lasting(job.expires_after)} late` : "None: a run starts however late it is",
  "At most": pace(job),
  Breaker: !job.breaker && "Off: its calls are never slowed or stopped",
  Payloads: job.payload_schema && "Must meet its payload schema",
  "Files are held": { always: "Always, until approved", on_warning: "If they have a warning" }[job.files.second_approver ? "always" : job.files.hold],
  "Second approver": job.files.second_approver && "A file needs another key than its uploader's, and any other order needs an admin key",
  "Records are unique by": job.files.unique_by && `${job.files.unique_by.join(", ")}, for ${lasting(job.files.unique_for)}`,
}));

const paragraph = (text) => h("p", null, text);

async function pause(page, job) {
  const what = "Calls in flight finish. Other runs wait, and schedules go on adding to them, until you resume the job.";
  const submit = () => post(path`/v1/jobs/${job.id}/pause`);
  if (await confirm(`Pause ${job.name}?`, paragraph(what), { action: "Pause job", submit })) page.reload();
}

async function resume(page, job) {
  const when = job.health.state === "down" ? "once a probe succeeds" : "now";
  const what = `Every run that has been waiting starts ${when}, unless it has expired. Cancel first any that you no longer want.`;
  const submit = () => post(path`/v1/jobs/${job.id}/resume`);
  if (await confirm(`Resume ${job.name}?`, paragraph(what), { action: "Resume job", submit })) page.reload();
}

function runNow(page, job, key) {
  const submit = async ({ payload }) => {
    const run = await post("/v1/runs", { job: job.id, payload: new JsonText(payload, "payload") }, key);
    page.go(`/runs/${run.id}`);
  };
  const wait = { paused: "It waits until the job is resumed.", down: "It may wait, as the job is down.", slowed: "It may wait, as the job is slowed." }[stateOf(job)];
  return confirm(`Run ${job.name} now?`, [
    paragraph(wait ? `This is a real run. ${wait}` : "This is a real run, and it starts at once."),
    field("Payload", h("textarea", { name: "payload", rows: 6, spellcheck: "false" }, "{}"), "JSON, which is sent exactly as you type it."),
  ], { action: "Run it", submit });
}

async function rotate(page, job) {
  const what = "Calls carry both signatures for a day. After that, an endpoint that has only the old secret refuses them.";
  let rotated;
  const submit = async () => (rotated = await post(path`/v1/jobs/${job.id}/rotate-secret`));
  if (await confirm("Make a new signing secret?", paragraph(what), { action: "Rotate", submit })) showSecret(rotated).then(page.reload);
}

function erase(page, job) {
  const submit = async ({ cascade }) => {
    await remove(withQuery(path`/v1/jobs/${job.id}`, { cascade: cascade && true }));
    toast(`${job.name} has been deleted.`);
    page.go("/jobs");
  };
  return confirm(`Delete ${job.name}?`, [
    paragraph("Its waiting runs are cancelled, and so is every later run of its batches. Past runs stay in the history."),
    field("Delete its schedules and subscriptions too", input("cascade", { type: "checkbox" }), "Without this, a job that has any is not deleted."),
    notice("bad", "This cannot be undone. To stop for a while, pause instead."),
  ], { action: "Delete", kind: "danger", submit, startOnCancel: true });
}
