// A batch's summary, and the list of its records as they stand.

import { ApiError, all, download, save } from "../api.js";
import { confirm } from "../dialogs.js";
import { stringify } from "../exact.js";
import { Form } from "../forms.js";
import { notice } from "../widgets.js";
import { count } from "../words.js";
import { hasEnded, nameOf, STANDINGS } from "./batch_progress.js";

/** @typedef {Schema<"Batch">} Batch */
/** @typedef {Schema<"Record">} Row */

const MOST_LISTED = 100_000;
const FORMATS = [
  ["xlsx", "Excel (xlsx)"],
  ["csv", "CSV"],
  ["json", "JSON"],
  ["jsonl", "JSON Lines"],
];

/** @param {Batch} batch */
const stemOf = (batch) => nameOf(batch).replace(/(\.(csv|tsv|xls[xm]|jsonl?|ndjson))?(\.gz)?$/i, "");

/** @param {Batch} batch */
export function offerSummary(batch) {
  const { total, succeeded, failed, needs_review } = batch.counts;
  const form = new Form({ state: "", format: "xlsx" }, { guard: false });
  /** @type {[string, number, string, string?][]} */
  const parts = [
    ["", total, "All records"],
    ["succeeded", succeeded, "Those that succeeded"],
    [
      "failed",
      failed,
      "Those that did not succeed",
      "Failed, never sent, reversed or left out. You can correct this file and upload it. Keep its duely_ columns.",
    ],
    ["needs_review", needs_review, "Those in review"],
  ];
  const content = () => [
    !hasEnded(batch) && notice("warn", "This is the earlier summary. A new one follows when the batch ends."),
    form.radios(
      "state",
      "Records",
      parts.filter(([, n]) => n).map(([state, n, text, hint]) => [state, `${text} (${count(n)})`, hint]),
    ),
    form.select("format", "Format", FORMATS),
  ];
  function submit() {
    const { state, format } = /** @type {any} */ (form.values);
    return download(`${stemOf(batch)}-${state || "summary"}.${format}`, "/v1/batches/{id}/summary", { id: batch.id, format, state });
  }
  return confirm("Download the summary", content, { form, action: "Download", submit });
}

/** A record that is not an object has the one field "value". @param {Row} record @returns {Map<string, unknown>} */
export function fieldsOf({ request }) {
  const isObject = request !== null && typeof request === "object" && !Array.isArray(request) && !(request instanceof Number);
  return new Map(isObject ? Object.entries(request) : [["value", request]]);
}

/** @param {Batch} batch @param {Row[]} records */
export const columnsOf = (batch, records) => [
  ...new Set([
    ...(batch.columns ?? []).filter((name) => !name.startsWith("duely_")),
    ...records.flatMap((one) => [...fieldsOf(one).keys()]),
  ]),
];

/** @param {unknown} value */
export const textOf = (value) => (typeof value === "string" ? value : value === null || value === undefined ? "" : stringify(value));

/** A job's own response need not have a message. @param {Row} record */
export function reasonOf({ state, response }) {
  if (state === "succeeded" || !response) return "";
  const { success: _, ...said } = /** @type {Record<string, any>} */ (response);
  const sentence = [said.message, said.reason, said.error, said.error?.message].find((one) => one && typeof one === "string");
  return (
    sentence ??
    (Object.entries(said)
      .map(([name, value]) => `${name}: ${textOf(value)}`)
      .join(", ") ||
      "No reason was given.")
  );
}

/** A spreadsheet must not take it for a formula, even if it splits the line at another mark. @param {string} text */
function cell(text) {
  const safe = /^-\d[\d.,]*$/.test(text) ? text : text.replace(/(^|[,;\t\r\n])(?=[\s"]*[=+\-@＝＋－＠])/g, "$1'");
  return `"${safe.replaceAll('"', '""')}"`;
}

/** Each row has a duely_message but no duely_state, so Duely refuses it as an upload: its pending rows may yet run. @param {Batch} batch @param {any} filter */
export async function saveList(batch, filter) {
  const records = await all("/v1/batches/{id}/records", filter, MOST_LISTED + 1);
  if (records.length > MOST_LISTED)
    throw new ApiError(
      400,
      `This list has more than ${count(MOST_LISTED)} records. Narrow it, or download the summary when the batch has ended.`,
    );
  const columns = columnsOf(batch, records);
  const rows = records.map((record) => {
    const fields = fieldsOf(record);
    const [status] = STANDINGS[record.counted_as];
    const own = [record.index, record.row, status, reasonOf(record) || status, record.run_id];
    return [...columns.map((name) => fields.get(name)), ...own].map(textOf);
  });
  const header = [...columns, "duely_index", "duely_row", "duely_status", "duely_message", "duely_run"];
  const lines = [header, ...rows].map((cells) => `${cells.map(cell).join()}\r\n`);
  save(`${stemOf(batch)}-${filter.counted_as ?? "records"}-list.csv`, new Blob(["\ufeff", ...lines], { type: "text/csv" }));
}
