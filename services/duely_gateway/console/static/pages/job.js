// One job: how it is doing, its runs by state, and its settings.

import { get, newIdempotencyKey, post } from "../api.js";
import { button } from "../dialogs.js";
import { h, redraw } from "../dom.js";
import { inWords, lasting } from "../durations.js";
import { stringify } from "../exact.js";
import { may, mayOrder } from "../roles.js";
import { tally } from "../tally.js";
import { card, code, facts, fold, heading, json, link, linkButton, notice, time, warningList } from "../widgets.js";
import { capital, count, counted } from "../words.js";
import { erase, pause, preview, resume, runNow } from "./job_actions.js";
import { checkUrl, declines, HOLDS, OUTCOMES, pace, REPEATS, retries, stateOf, VERDICTS, waits, whenInDoubt } from "./job_words.js";
import { rotateSecret } from "./signing_secret.js";

/** @typedef {Schema<"Job">} Job */

/** @param {Page} page */
export async function open(page) {
  const loaded = await page.load(() => get("/v1/jobs/{job}", { job: page.id }), { every: 5 });
  /** @type {Record<string, number> | undefined} */
  let counts;
  // Counting a large job's runs is slow, so the page does not wait for it.
  const countRuns = async () => (counts = (await get("/v1/runs/stats", { job: page.id }).catch(() => null))?.counts);
  page.load(countRuns, { every: 10 }).then(redraw);
  const key = newIdempotencyKey();

  return () => {
    const job = loaded.value;
    const actions = [
      may("operate") &&
        button(job.paused ? "Resume" : "Pause", () => (job.paused ? resume : pause)(page, job), job.paused ? "primary" : ""),
      may("admin") && linkButton(`/jobs/${job.id}/edit`, "Edit"),
      job.http && button("Preview a call", () => preview(job)),
      mayOrder(job) && button("Run now", () => runNow(page, job, key), job.paused ? "" : "primary"),
    ];
    return [
      heading(job.name, { back: ["/jobs", "Jobs"], state: stateOf(job), actions }),
      job.paused && notice("warn", "This job is paused. Its runs wait, and spend no attempts."),
      health(page, job),
      warningList(job.warnings),
      runs(job, counts),
      h("div", { class: "columns even" }, calls(job), care(job)),
      files(job),
      may("admin") &&
        h(
          "div",
          { class: "row" },
          job.http && button("Rotate secret", () => rotateSecret(page, () => post("/v1/jobs/{job}/rotate-secret", { job: job.id }))),
          button("Delete job", () => erase(page, job), "danger"),
        ),
    ];
  };
}

/** @param {Job} job @param {Record<string, number>} [counts] */
function runs(job, counts) {
  const targetOf = (/** @type {string} */ state) =>
    state === "needs_review" ? `/review?job=${job.id}` : `/runs?job=${job.id}&state=${state}`;
  const some = Object.entries(counts ?? {}).filter(([, n]) => n);
  return card(
    "Runs",
    some.length
      ? h("div", { class: "job-runs" }, tally(Object.fromEntries(some), targetOf))
      : h("p", { class: "muted" }, counts ? "It has no runs." : "Its runs have not been counted yet."),
    h(
      "div",
      { class: "row job-links" },
      link(`/runs?job=${job.id}`, "All its runs"),
      link(`/schedules?job=${job.id}`, "Its schedules"),
      link(`/batches?job=${job.id}`, "Its batches"),
      mayOrder(job) && link(`/schedules/new?job=${job.id}`, "New schedule"),
      link(`/audit?subject=${job.id}`, "Who changed it"),
    ),
  );
}

/** @param {Page} page @param {Job} job */
function health(page, job) {
  const { state, since, reason } = job.health;
  if (state === "ok") return null;
  const down = state === "down";
  const waiting = job.paused
    ? "Nothing is tried while it is paused."
    : "Its runs wait. Duely tries one now and then, and goes on by itself when that succeeds.";
  return notice(
    down ? "bad" : "warn",
    h("p", null, h("strong", null, capital(inWords(reason ?? state)))),
    h("p", null, `It has been ${state} since `, time(since), ". ", down ? waiting : "It makes fewer calls than its settings allow."),
    down && !job.paused && may("operate") && button("Try it now", () => resume(page, job)),
  );
}

/** @param {(Schema<"OutcomeRule"> | Schema<"CheckRule">)[] | undefined} rules @param {Record<string, string>} meanings */
function ruleList(rules, meanings) {
  const lines = (rules ?? []).map(({ status, where = {}, outcome }) =>
    h(
      "div",
      null,
      status ? `HTTP ${status}` : "Any reply",
      Object.keys(where).length > 0 && [" with ", code(stringify(where))],
      `: ${meanings[outcome].toLowerCase()}`,
    ),
  );
  return lines.length > 0 && lines;
}

/** @param {Job} job */
function calls(job) {
  const { http } = job;
  const headers = Object.keys(http?.headers ?? {});
  const body = http?.form ?? http?.json ?? null;
  return card(
    "What it calls",
    facts({
      Handler: job.handler && code(job.handler),
      Endpoint: http && code(`${http.method} ${http.url}`),
      Headers: headers.length > 0 && `${headers.join(", ")} (values are hidden)`,
      "Token from": http?.oauth2 && code(http.oauth2.token_url),
      Certificates: [http?.tls?.ca && "A private authority", http?.tls?.cert && "A client certificate"].filter(Boolean).join(". "),
      Replies: ruleList(http?.outcomes, OUTCOMES),
      Check: http && (checkUrl(job) ? code(`${http.check?.method ?? "POST"} ${checkUrl(job)}`) : "None"),
      "Check's replies": ruleList(http?.check?.outcomes, VERDICTS),
      "Kept by": job.owner,
      Created: time(job.created_at),
      Id: code(job.id),
    }),
    body !== null && fold(http?.form ? "The form that it sends" : "The JSON that it sends", json(body)),
  );
}

/** @param {Job} job */
const care = (job) =>
  card(
    "How carefully",
    facts({
      "When in doubt": whenInDoubt(job)[1],
      "If it stays in doubt":
        checkUrl(job) && (job.on_doubt === "fail" ? "The run fails with no review." : "The run waits for a person's review."),
      "Safe to call twice": job.idempotent ? "Yes" : "Not marked so",
      Timeout: `${lasting(job.timeout)} for each call`,
      Attempts: retries(job),
      "After a 202": job.wait && waits(job.wait),
      Declines: job.declines && declines(job.declines),
      Expiry: job.expires_after
        ? `No attempt starts more than ${lasting(job.expires_after)} late`
        : "None: a run starts however late it is",
      "At most": pace(job),
      "While it fails": !job.breaker && "Its calls are never slowed or stopped",
    }),
  );

/** @param {Job} job */
function files({ files, records_per_call, payload_schema }) {
  const { format, encoding, delimiter, sheet, skip_rows, trailer_rows, hidden_rows, columns } = files;
  const reading = [
    format,
    encoding,
    delimiter && `split at ${delimiter === "\t" ? "tabs" : `“${delimiter}”`}`,
    sheet && `the sheet ${sheet}`,
    skip_rows && `without the first ${counted(skip_rows, "line")}`,
    trailer_rows && `without the last ${counted(trailer_rows, "row")}`,
    hidden_rows && `hidden rows are ${hidden_rows === "run" ? "run" : "skipped"}`,
    columns && `with the columns ${columns.join(", ")}`,
  ];
  return card(
    "Files and payloads",
    facts({
      "A file waits for approval": `${HOLDS[files.second_approver ? "always" : files.hold]}, for up to ${lasting(files.hold_for)}`,
      "Second approver": files.second_approver && "A file needs another key than its uploader's, and any other order needs an admin key",
      "A repeated file": REPEATS[files.repeats],
      "Records are unique by": files.unique_by && `${files.unique_by.join(", ")}, for ${lasting(files.unique_for)}`,
      "Added up": files.amount && `${files.amount}${files.currency ? `, by ${files.currency}` : ""}`,
      "Read as": reading.filter(Boolean).join("; "),
      "Records in a call": records_per_call === 1 ? "One" : `Up to ${count(records_per_call)}, as a list`,
    }),
    payload_schema !== null && fold("The schema that each payload must meet", json(payload_schema)),
  );
}
