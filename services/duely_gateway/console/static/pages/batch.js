// One batch, followed while it runs.

import { get, path, post, request, withQuery } from "../api.js";
import { fill, h } from "../dom.js";
import { button, confirm } from "../forms.js";
import { may, me } from "../roles.js";
import { card, facts, heading, labelList, link, notice, time, toast, warningList } from "../widgets.js";
import { count, counted, secondsBetween, span } from "../words.js";
import { approve, totalsTable } from "./batch_approval.js";
import { hasEnded, isWaiting, nameOf, neverRan, progressBar, progressWords, redrivable, stateOf, failureWords } from "./batch_progress.js";
import { recordList } from "./batch_records.js";
import { tally } from "../tally.js";

const FORMATS = { csv: "CSV", xlsx: "xlsx", json: "JSON", jsonl: "JSON Lines" };

export async function show(page) {
  const target = path`/v1/batches/${page.id}`;
  const counts = tally(["total", "succeeded", "failed", "needs_review", "pending"], (state) => withQuery(page.path, { state }));
  const records = recordList(page);
  const progress = part(figures, (batch) => [batch.state, batch.counts, batch.totals]);
  const progressCard = card(null, progress.element, counts.element);
  // These parts contain buttons, so they must not be drawn again for each record that ends.
  const stage = ({ counts, totals, ...batch }) => [batch, counts.needs_review > 0, hasEnded(batch) && counts.failed];
  const [top, downloads, about] = [(batch) => [head(page, batch), notices(batch), warningList(batch.warnings)], summary, details].map((draw) => part(draw, stage));

  async function look() {
    const batch = await get(target);
    for (const one of [top, progress, downloads, about]) one.update(batch);
    progressCard.hidden = neverRan(batch);
    await records.update(batch);
    counts.update(batch.counts, records.state);
  }
  await look();
  page.every(2, look);
  return [top.element, progressCard, h("div", { class: "columns even" }, downloads.element, about.element), records.element];
}

// A piece of the page that is drawn again only when what it shows has changed.
function part(draw, shownOf) {
  const element = h("div", { class: "batch-part" });
  let shown;
  function update(batch) {
    const now = JSON.stringify(shownOf(batch));
    if (now === shown) return;
    shown = now;
    const focused = element.contains(document.activeElement) && document.activeElement.outerHTML;
    fill(element, draw(batch));
    if (!focused) return;
    const same = [...element.querySelectorAll("a, button")].find((one) => one.outerHTML === focused);
    (same ?? document.querySelector("h1")).focus({ preventScroll: true });
  }
  return { element, update };
}

const figures = (batch) => [
  h("p", null, progressWords(batch), " ", failureWords(batch)),
  progressBar(batch),
  totalsTable(batch.totals, !isWaiting(batch)),
];

const needsAnotherKey = (batch) => batch.second_approver && batch.uploaded_by === me.key_id;

// Stopping a batch withdraws its second approval.
function mayRedrive(batch) {
  const isApproved = batch.approved_at && batch.approved_by !== batch.uploaded_by && batch.state === "done";
  return !batch.second_approver || isApproved ? may("operate") : may("admin") && !needsAnotherKey(batch);
}

function head(page, batch) {
  const actions = [
    batch.state === "held" && may("approve") && !needsAnotherKey(batch) && button("Approve", () => void approve(page, batch), "primary"),
    !neverRan(batch) && !isWaiting(batch) && h("a", { class: "button", href: `#/runs?batch_id=${batch.id}` }, "See its runs"),
    hasEnded(batch) && !neverRan(batch) && redrivable(batch) > 0 && mayRedrive(batch) && button("Redrive failed records", () => void redrive(page, batch), "primary"),
    !hasEnded(batch) && !batch.stopping && may("approve", "operate") && button("Cancel batch", () => void cancel(page, batch), "danger"),
  ];
  return heading(nameOf(batch), { back: ["/batches", "Batches"], state: stateOf(batch), actions });
}

function notices(batch) {
  const cause = batch.error && h("p", null, h("strong", null, batch.error));
  if (neverRan(batch)) {
    const again = !may("operate") ? "upload it again" : link(`/batches?job=${batch.job_id}`, "upload it again");
    const advice = batch.state === "failed" ? "Correct the file, or its Options, and " : "To run the file, ";
    return notice(batch.error ? "bad" : "plain", cause, h("p", null, "No record has run. ", advice, again, "."));
  }
  if (batch.state === "held") {
    const by = needsAnotherKey(batch) ? " with another key, since yours uploaded it" : "";
    return notice("warn", `Nothing runs until it is approved${by}. Otherwise it is cancelled on `, time(batch.held_until), ".");
  }
  if (batch.state === "scheduled") return notice("plain", "It starts on ", time(batch.start_at), ".");
  const next = hasEnded(batch) ? "Mend the cause, and redrive the records that failed or were never sent." : "If this stays, tell the operator.";
  return [
    cause && notice(hasEnded(batch) ? "bad" : "warn", cause, h("p", null, next)),
    batch.waiting_for && notice("warn", batch.waiting_for),
    batch.stopping && notice("warn", "No more records start. The batch ends when those in flight have their outcome."),
    batch.counts.needs_review > 0 && notice("warn", "Nobody knows whether some records took effect, and a redrive leaves them alone. ",
      link(`/review?batch_id=${batch.id}`, "Resolve them in the review inbox"), "."),
  ];
}

const withKey = (id, name) => id && [", with the key ", name ?? h("code", null, id)];

const details = (batch) => card("Details", facts({
  Job: link(`/jobs/${batch.job_id}`, batch.job),
  Labels: labelList(batch.labels),
  Received: [time(batch.created_at), withKey(batch.uploaded_by, batch.uploaded_by_name)],
  "Second approver": batch.second_approver && "The key that uploaded it cannot approve it",
  Repeats: batch.duplicate_of && link(`/batches/${batch.duplicate_of}`, "An earlier batch"),
  Approved: batch.approved_at && [time(batch.approved_at), withKey(batch.approved_by, batch.approved_by_name)],
  "Not before": time(batch.start_at),
  Ended: batch.finished_at && [time(batch.finished_at), `, after ${span(secondsBetween(batch.created_at, batch.finished_at))}`],
  "Most failures": batch.max_failed !== null && count(batch.max_failed),
  Id: h("code", null, batch.id),
}));

function summary(batch) {
  if (neverRan(batch)) return null;
  if (!batch.revision) return card("Summary", h("p", { class: "muted" }, "It can be downloaded here when the batch has ended."));
  const buttons = (what, state) => h("div", { class: "row" }, Object.entries(FORMATS).map(([format, text]) => {
    const one = button(text, () => download(batch, what, { format, state }));
    one.ariaLabel = `Download the ${what} as ${text}`;
    return one;
  }));
  const hasFailures = batch.counts.failed > 0 && hasEnded(batch);
  return card(batch.revision > 1 ? `Summary, revision ${batch.revision}` : "Summary",
    !hasEnded(batch) && notice("warn", "This is the earlier summary. A new one follows when the batch ends."),
    facts({ "All records": buttons("summary"), "Failures alone": hasFailures && buttons("failures", "failed") }),
    hasFailures && h("small", null, "If the records were at fault, correct the xlsx of failures and upload it. Keep its duely_ columns."));
}

// A plain link could not carry the key, so the file passes through the browser's memory.
async function download(batch, what, parameters) {
  const content = await request("GET", withQuery(path`/v1/batches/${batch.id}/summary`, parameters), { as: "blob" }).catch((error) => {
    if (error.status === 0) error.message += " Nothing was saved. For a very large summary, use the duely command.";
    throw error;
  });
  const stem = nameOf(batch).replace(/(\.(csv|tsv|xls[xm]|jsonl?|ndjson))?(\.gz)?$/i, "");
  const href = URL.createObjectURL(content);
  h("a", { href, download: `${stem}-${what}.${parameters.format}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

async function redrive(page, batch) {
  // Each redrive ends in a new revision, so this key redrives a revision once, despite other tabs and lost replies.
  const key = `redrive-${batch.id}-${batch.revision}`;
  const failed = counted(redrivable(batch), "failed record");
  const done = await confirm(`Run ${failed} again?`, [
    h("p", null, "Each goes to ", h("strong", null, batch.job), " as a new run, with a new id. Records that succeeded, are in review, were reversed or are repeats are left alone."),
    notice("warn", "Any that you have uploaded again without their duely_record column could run twice."),
  ], { action: "Redrive", submit: () => post(path`/v1/batches/${batch.id}/redrive`, undefined, key) });
  if (!done) return;
  toast(`Redriving ${failed}.`);
  page.reload();
}

async function cancel(page, batch) {
  const done = await confirm("Stop this batch?",
    h("p", null, isWaiting(batch)
      ? "No record runs. To run them later, upload the file again."
      : "No more records start, and nothing that has run is undone. A redrive runs those that were never sent."),
    { action: "Stop the batch", kind: "danger", submit: () => post(path`/v1/batches/${batch.id}/cancel`) });
  if (done) page.reload();
}
