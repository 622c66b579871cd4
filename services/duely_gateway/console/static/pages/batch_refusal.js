// A file that was refused: why, and the remedies that the cause names. Each sends the file again, to be held and looked at.

import { button } from "../dialogs.js";
import { h } from "../dom.js";
import { may } from "../roles.js";
import { notice } from "../widgets.js";
import { capital } from "../words.js";
import { sent } from "./batch_sending.js";
import { chooser, NAMES, offerUpload, READING } from "./batch_upload.js";

/** @typedef {import("./batch_sending.js").Terms} Terms */

/** @type {Record<string, string>} */
const FORMATS = { csv: "CSV", xlsx: "an Excel workbook", json: "JSON", jsonl: "JSON Lines" };
/** @type {Record<string, string>} */
const MARKS = { ",": "commas", ";": "semicolons", "\\t": "tabs", "|": "bars" };
const QUOTED = /'([^']*)'|"([^"]*)"/g;
const ANY_NAME = new RegExp(`\`(${Object.keys(NAMES).join("|")})\`|\\b(expect_count|expect_total)\\b`, "g");

/** The API names an upload's parameter in backticks where setting it may help. @param {string} error @param {Terms} terms @returns {[string, Terms][]} */
function remediesFor(error, terms) {
  const after = (/** @type {RegExp} */ pattern) => error.match(pattern)?.[1] ?? "";
  const quoted = (/** @type {string} */ text) => [...text.matchAll(QUOTED)].map(([, single, double]) => single ?? double);
  const plusOne = (/** @type {string} */ name) => ({ [name]: String(Number(terms[name] || 0) + 1) });
  const row = after(/\brow (\d+)/);
  /** @type {([string, Terms] | false)[]} */
  const found = [
    /is not UTF-8; set `encoding`/.test(error) && ["Read it as Windows text", { encoding: "windows-1252" }],
    /is not (?!UTF-8)\S+; set `encoding`/.test(error) && ["Read it as UTF-8", { encoding: "utf-8" }],
    /not text; check `format` and `encoding`/.test(error) && ["Read it as UTF-16", { encoding: "utf-16" }],
    /set `trailer_rows`(?! to 0)/.test(error) && ["Leave out the last row", plusOne("trailer_rows")],
    /`trailer_rows` to (0|.*\(0 if)/.test(error) && ["Treat every row as a record", { trailer_rows: "0" }],
    /(note above the table|may be a title); set `skip_rows`/.test(error) && [`Leave out row ${row}, above the header`, { skip_rows: row }],
    /set `hidden_rows`/.test(error) && ["Leave out the hidden rows", { hidden_rows: "skip" }],
    /set `hidden_rows`/.test(error) && ["Include the hidden rows", { hidden_rows: "run" }],
  ];
  for (const format of after(/set `format` to (\w+(?: or \w+)?)/).split(" or "))
    found.push(Object.hasOwn(FORMATS, format) && [`Read it as ${FORMATS[format]}`, { format }]);
  for (const delimiter of quoted(after(/separated by (.*)set `delimiter`/)))
    found.push([`Split the columns at ${MARKS[delimiter] ?? delimiter}`, { delimiter }]);
  for (const sheet of quoted(after(/set `sheet` to one of (.*)/)).slice(0, 8)) found.push([`Read the sheet “${sheet}”`, { sheet }]);
  return found.filter((one) => one !== false);
}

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
