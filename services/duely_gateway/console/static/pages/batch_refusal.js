// A file that was refused: why, and the remedies that the cause names. Each sends the file again, to be held and looked at.

import { button } from "../dialogs.js";
import { h } from "../dom.js";
import { may } from "../roles.js";
import { notice } from "../widgets.js";
import { capital } from "../words.js";
import { remediesFor } from "./batch_remedies.js";
import { sent } from "./batch_sending.js";
import { chooser, NAMES, offerUpload, READING } from "./batch_upload.js";

/** @typedef {import("./batch_sending.js").Terms} Terms */

const ANY_NAME = new RegExp(`\`(${Object.keys(NAMES).join("|")})\`|\\b(expect_count|expect_total)\\b`, "g");

/** Its faults, one to a line, with the upload's parameters named as in the dialog. @param {string} error */
function causes(error) {
  const lines = error
    .replace(ANY_NAME, (_, name, bare) => `“${NAMES[/** @type {keyof NAMES} */ (name ?? bare)]}”`)
    .replace(/Send it again with repeats=skip.*/s, "Upload it here to choose what happens to the records that have run.")
    .split(/; (?=(?:row|record) \d+: |and more$)/)
    .map(capital);
  return lines.length > 1
    ? h(
        "ul",
        { class: "batch-faults", tabindex: 0 },
        lines.map((line) => h("li", null, line)),
      )
    : h("p", null, lines);
}

/** @param {Page} page @param {Schema<"Batch">} batch @param {ItemOf<"/v1/jobs"> | null} job @param {import("./batch_sending.js").Sending} sending */
export function refusalOf(page, batch, job, sending) {
  const error = batch.error ?? "";
  const { file, terms = termsOf(batch) } = sent.get(batch.id) ?? {};
  // Leaving out the last row of a corrected file would drop a record.
  const afresh = { ...terms, ...Object.fromEntries(READING.map((name) => [name, ""])) };

  /** @param {ItemOf<"/v1/jobs">} job */
  function offers(job) {
    const remedies = remediesFor(error, terms).map(([text, change], at) => {
      const kind = at ? "" : "primary";
      // After a reload the browser no longer has the file.
      if (!file) return chooser(`${text}…`, (chosen) => offerUpload(page, chosen, [job], { ...terms, ...change }), kind);
      return button(text, async () => sending.now || page.go(`/batches/${(await sending.send(file, { ...terms, ...change })).id}`), kind);
    });
    return h(
      "div",
      { class: "row" },
      remedies,
      file && button("Change the options…", () => offerUpload(page, file, [job], terms, causes(error))),
      chooser("Choose a corrected file", (chosen) => offerUpload(page, chosen, [job], afresh), remedies.length ? "" : "primary"),
    );
  }
  return notice(
    "bad",
    h("p", null, h("strong", null, "This file was refused, and no record has run.")),
    causes(error),
    job && may("operate") && offers(job),
    sending.view(),
  );
}

/** What the batch itself tells of its upload. @param {Schema<"Batch">} batch @returns {Terms} */
const termsOf = ({ job_id, start_at, max_failed }) => ({ job: job_id, start_at: start_at ?? "", max_failed: String(max_failed ?? "") });
