// The list of batches, and where a file is dropped.

import { all, get } from "../api.js";
import { h, redraw } from "../dom.js";
import { filters, jobFilter, selectFilter } from "../filters.js";
import { list } from "../list.js";
import { may, newJobButton } from "../roles.js";
import { badge, clipped, empty, heading, link, notice, time } from "../widgets.js";
import { capital, count } from "../words.js";
import { hasEnded, nameOf, outcomeWords, progressBar, stateOf, sumOf } from "./batch_progress.js";
import { chooser, offerUpload } from "./batch_upload.js";

/** @typedef {ItemOf<"/v1/jobs">} Job */

const STATES = [
  ["", "All states"],
  ["held", "Awaiting approval"],
  ["scheduled", "Scheduled"],
  ["received,processing,gathering", "Running"],
  ["done", "Ran to the end"],
  ["cancelled,failed", "Stopped or refused"],
];

/** @param {Page} page */
export async function open(page) {
  const [jobs, batches] = await Promise.all([
    page.load(() => all("/v1/jobs"), { every: 30 }),
    list(page, {
      noun: "batch",
      plural: "batches",
      every: 4,
      read: ({ job, state, label }, place) => get("/v1/batches", { job, label, state: state?.split(","), ...place }),
    }),
  ]);
  const zone = may("operate") ? dropZone(page, jobs) : null;

  /** @param {Schema<"Batch">} batch */
  function jobOf(batch) {
    const job = jobs.value.find(({ id }) => id === batch.job_id);
    const state = !hasEnded(batch) && (!job ? "deleted" : job.paused ? "paused" : job.health.state === "down" && "down");
    return h("small", { class: "run-job" }, clipped(batch.job), state && badge(state, `Job ${state}`));
  }
  /** @type {import("../table.js").Columns<Schema<"Batch">>} */
  const columns = {
    File: (batch) => [link(`/batches/${batch.id}`, clipped(nameOf(batch))), jobOf(batch)],
    State: stateOf,
    Records: ({ counts }) => counts.total > 0 && count(counts.total),
    Total: (batch) =>
      sumOf(batch) !== "" &&
      sumOf(batch)
        .split(" and ")
        .map((sum) => h("div", null, sum)),
    Outcome: (batch) =>
      batch.started
        ? [h("small", null, outcomeWords(batch)), progressBar(batch)]
        : batch.error && h("small", null, clipped(capital(batch.error.split(/[;.] /)[0]))),
    Uploaded: (batch) => time(batch.created_at),
  };
  const none = () =>
    batches.filtered
      ? empty("No batch matches", "Ended batches are removed after a time that the operator sets.", link("/batches", "Show all batches"))
      : empty("No batches yet", "A batch runs each record of a file through a job, and ends with a summary of them all.");
  return () => [
    heading("Batches", { note: "Files of orders, the newest first." }),
    zone?.(),
    (batches.filtered || batches.items.length > 0) && filters(jobFilter(page, jobs.value), selectFilter(page, "state", "State", STATES)),
    batches.view({ columns, numeric: ["Records", "Total"], empty: none() }),
  ];
}

/** @param {Page} page @param {{ value: Job[] }} jobs */
function dropZone(page, jobs) {
  let fault = "";
  let isOver = false;

  /** @param {File[]} files */
  function take(files, isFolder = false) {
    fault = "";
    if (!jobs.value.length) fault = "Nothing was sent. Create a job first.";
    else if (isFolder) fault = "That is a folder. Drop one of the files in it.";
    else if (files.length > 1) fault = `That is ${files.length} files. A batch is one file, so drop them one at a time.`;
    else if (files.length) offerUpload(page, files[0], jobs.value, { job: page.query.job });
  }

  /** @param {DragEvent} event */
  function onDrag(event) {
    const { type, dataTransfer: dragged } = event;
    if (!dragged?.types.includes("Files")) return;
    event.preventDefault();
    const isFree = !document.querySelector("dialog");
    isOver = isFree && type === "dragover";
    if (isFree && type === "drop") take([...dragged.files], dragged.items[0]?.webkitGetAsEntry()?.isDirectory);
    redraw();
  }
  // The whole window, since a file that missed the zone would replace the console with its own text.
  for (const name of /** @type {const} */ (["dragover", "dragleave", "drop"])) addEventListener(name, onDrag, { signal: page.signal });

  return () =>
    h(
      "div",
      { class: isOver ? "drop-zone over" : "drop-zone" },
      jobs.value.length
        ? [
            h("h2", null, "Drop a file here"),
            h("p", { class: "muted" }, "CSV, Excel, JSON or JSON Lines. Nothing runs until you have seen its rows and totals."),
            chooser("Choose a file", (file) => take([file]), "primary"),
          ]
        : [
            h("h2", null, "A file needs a job"),
            h("p", { class: "muted" }, "The job says what to do with each record. Create one, and then drop your file here."),
            newJobButton(),
          ],
      fault && h("div", { role: "alert" }, notice("bad", fault)),
    );
}
