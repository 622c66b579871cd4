// The list of batches, and where a file is dropped.

import { all } from "../api.js";
import { fill, h } from "../dom.js";
import { button } from "../forms.js";
import { may, newJobButton } from "../roles.js";
import { pagedTable } from "../table.js";
import { badge, clipped, empty, heading, link, notice, time } from "../widgets.js";
import { count } from "../words.js";
import { hasEnded, nameOf, progressBar, stateOf } from "./batch_progress.js";
import { offerUpload } from "./batch_upload.js";

const figure = (n, tone) => (n ? h("span", { class: `batch-figure ${tone}` }, count(n)) : h("span", { class: "muted" }, "0"));

const CHANGING = {
  State: (batch) => badge(stateOf(batch)),
  Progress: progressBar,
  Records: (batch) => count(batch.counts.total),
  Failed: (batch) => figure(batch.counts.failed, "bad"),
  "In review": (batch) => figure(batch.counts.needs_review, "warn"),
};

export async function show(page) {
  const running = new Map();
  const follow = (draw) => (batch) => {
    const cell = h("div", null, draw(batch));
    if (!hasEnded(batch)) running.set(batch.id, [...(running.get(batch.id) ?? []), (now) => fill(cell, draw(now))]);
    return cell;
  };
  const columns = {
    "File and job": (batch) => h("div", { class: "named" },
      link(`/batches/${batch.id}`, clipped(nameOf(batch))), h("small", null, clipped(batch.job))),
    ...Object.fromEntries(Object.entries(CHANGING).map(([name, draw]) => [name, follow(draw)])),
    Received: (batch) => time(batch.created_at),
  };
  const none = empty("No batches yet", "A batch runs each record of a file through a job, and ends with a summary of them all.");
  const [jobs, list] = await Promise.all([all("/v1/jobs"), pagedTable("/v1/batches", {}, columns, none)]);

  page.every(3, async () => {
    if (!running.size) return;
    for (const batch of await all("/v1/batches", {}, 100)) {
      for (const redraw of running.get(batch.id) ?? []) redraw(batch);
      if (hasEnded(batch)) running.delete(batch.id);
    }
  });
  return [heading("Batches"), may("operate") && dropZone(page, jobs), list];
}

function dropZone(page, jobs) {
  const fault = h("div", { role: "alert" });
  const picker = h("input", { type: "file", hidden: true, onchange: () => take([...picker.files]) });
  const zone = h("div", { class: "drop-zone" }, jobs.length
    ? [
      h("h2", null, "Drop a file here"),
      h("p", { class: "muted" }, "CSV, xlsx, JSON or JSON Lines, plain or gzipped. Nothing is sent until you confirm."),
      button("Choose a file", () => picker.click(), "primary"),
    ]
    : [
      h("h2", null, "A file needs a job"),
      h("p", { class: "muted" }, "The job says what to do with each record. Create one, and then drop your file here."),
      newJobButton(),
    ], picker, fault);

  const refuse = (why) => fill(fault, notice("bad", why));
  function take(files, isFolder) {
    // So that the same file can be picked again.
    picker.value = "";
    fill(fault);
    if (!jobs.length) refuse("Nothing was sent. Create a job first.");
    else if (isFolder) refuse("That is a folder. Drop one of the files in it.");
    else if (files.length > 1) refuse(`That is ${files.length} files. A batch is one file, so drop them one at a time.`);
    else if (files[0]?.size > 2 * 1024 ** 3) refuse("That file is larger than 2 GiB. Gzip it, or split it.");
    else if (files.length) offerUpload(page, files[0], jobs);
  }

  // The whole window, since a file that missed the zone would replace the console with its own text.
  const listen = (name, action) => addEventListener(name, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    const isFree = !document.querySelector("dialog");
    zone.classList.toggle("over", isFree && name === "dragover");
    if (isFree) action?.(event.dataTransfer);
  }, { signal: page.signal });
  listen("dragover");
  listen("dragleave");
  listen("drop", ({ files, items }) => take([...files], items[0]?.webkitGetAsEntry()?.isDirectory));
  return zone;
}
