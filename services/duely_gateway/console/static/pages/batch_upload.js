// The dialog that sends a chosen file to be checked. The batch is always held, so nothing here pays.

import { button, confirm } from "../dialogs.js";
import { h } from "../dom.js";
import { Form } from "../forms.js";
import { fold, notice } from "../widgets.js";
import { Sending, sizeOf } from "./batch_sending.js";

/** @typedef {import("./batch_sending.js").Terms} Terms */

/** What the dialog calls each parameter of an upload. */
export const NAMES = {
  expect_count: "Expected records",
  expect_total: "Expected total",
  format: "Format",
  encoding: "Encoding",
  delimiter: "Delimiter",
  sheet: "Sheet",
  columns: "Columns",
  skip_rows: "Rows above the header",
  trailer_rows: "Rows to leave out at the end",
  hidden_rows: "Hidden rows",
  max_failed: "Most failures",
};
/** Those that say how to read one particular file. @type {(keyof NAMES)[]} */
export const READING = ["format", "encoding", "delimiter", "sheet", "columns", "skip_rows", "trailer_rows", "hidden_rows"];
const FORMATS = [
  ["", "From the file's name"],
  ["csv", "CSV"],
  ["xlsx", "xlsx"],
  ["json", "JSON"],
  ["jsonl", "JSON Lines"],
];
const HIDDEN_ROWS = [
  ["", "As the job says"],
  ["skip", "Leave them out"],
  ["run", "Run them"],
];
const WHOLE = { type: "number", min: 0, step: 1 };

/** A button that opens the system's file chooser. @param {string} text @param {(file: File) => unknown} take @param {string} [kind] */
export function chooser(text, take, kind) {
  const id = `file-${text.replace(/\W/g, "-")}`;
  /** @param {{ target: HTMLInputElement }} event */
  function onchange({ target }) {
    const [file] = target.files ?? [];
    // So that the same file can be picked again.
    target.value = "";
    return file && take(file);
  }
  return [button(text, () => document.getElementById(id)?.click(), kind), h("input", { id, type: "file", hidden: true, onchange })];
}

/** `why` is shown above the options, which it unfolds. @param {Page} page @param {File} file @param {ItemOf<"/v1/jobs">[]} jobs @param {Terms} given @param {View} [why] */
export async function offerUpload(page, file, jobs, given, why) {
  const job = jobs.length === 1 ? jobs[0].id : (jobs.find(({ id }) => id === given.job)?.id ?? "");
  const form = new Form(/** @type {Terms} */ ({ ...given, job, start_at: onTheClock(given.start_at) }), { guard: false });
  const sending = new Sending();
  const hasAmount = () => Boolean(jobs.find(({ id }) => id === form.values.job)?.files?.amount);
  const tooLarge = file.size > 2 * 1024 ** 3;

  async function submit() {
    const { start_at, expect_total } = form.values;
    const terms = { ...form.values, start_at: start_at && new Date(start_at).toISOString(), expect_total: hasAmount() ? expect_total : "" };
    page.go(`/batches/${(await sending.send(file, terms)).id}`);
  }
  const content = () => [
    h("p", { class: "chosen-file" }, h("strong", null, file.name), " ", h("span", { class: "muted" }, sizeOf(file.size))),
    tooLarge && notice("bad", "This file is larger than 2 GiB. Gzip it, or split it."),
    /[-.]summary\b/i.test(file.name) &&
      notice("warn", "This looks like a whole summary. Its failed records run again, and the others are left out."),
    form.select("job", "Job", [["", "Choose a job"], ...jobs.map(({ id, name, paused }) => [id, paused ? `${name} (paused)` : name])], {
      required: true,
      hint: "Nothing runs yet. You will see the rows and their totals first.",
    }),
    h(
      "div",
      { class: "field-grid" },
      form.text("expect_count", NAMES.expect_count, { ...WHOLE, placeholder: "Optional" }),
      hasAmount() && form.text("expect_total", NAMES.expect_total, { inputmode: "decimal", placeholder: "Optional" }),
    ),
    why && notice("warn", why),
    fold("Options", options(form), Boolean(why) || READING.some((name) => given[name])),
    sending.view(),
  ];
  await confirm("Upload this file", content, { form, action: "Upload and check", submit, disabled: () => tooLarge });
}

/** @param {Form<Terms>} form */
const options = (form) =>
  h(
    "div",
    { class: "field-grid" },
    form.select("format", NAMES.format, FORMATS),
    form.text("encoding", NAMES.encoding, { placeholder: "utf-8", hint: "Such as windows-1252 or utf-16." }),
    form.text("delimiter", NAMES.delimiter, { placeholder: "Recognised", hint: "A punctuation mark, or the word tab." }),
    form.text("sheet", NAMES.sheet, { hint: "Of a workbook that has several." }),
    form.text("columns", NAMES.columns, { hint: "Names for a table that has no header, separated by commas." }),
    form.select("hidden_rows", NAMES.hidden_rows, HIDDEN_ROWS),
    form.text("skip_rows", NAMES.skip_rows, WHOLE),
    form.text("trailer_rows", NAMES.trailer_rows, WHOLE),
    form.text("start_at", "Not before", { type: "datetime-local", max: "8999-12-31T00:00", hint: "In your own time zone." }),
    form.text("max_failed", NAMES.max_failed, { ...WHOLE, placeholder: "No limit", hint: "The batch stops when more fail." }),
  );

/** An instant as a field shows it. @param {string | undefined} instant */
function onTheClock(instant) {
  if (!instant) return "";
  const at = new Date(instant);
  return new Date(Number(at) - at.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}
