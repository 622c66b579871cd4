// The fields that say how a job's files are held, checked and read.

import { h } from "../dom.js";
import { fold } from "../widgets.js";
import { grid } from "./job_call_fields.js";
import { HOLDS, REPEATS } from "./job_words.js";

/** @param {import("./form_rows.js").AnyForm} form */
export function fileFields(form) {
  const { second_approver, unique_by } = form.get("files");
  const rowCount = { type: "number", min: 0, placeholder: "None" };
  return [
    form.check("files.second_approver", "Needs a second approver", {
      hint: "Every file waits for another key than its uploader's, and any other order needs an admin key.",
    }),
    grid(
      !second_approver &&
        form.select("files.hold", "A file waits for approval", Object.entries(HOLDS), { hint: "An upload from the console always waits." }),
      form.duration("files.hold_for", "Cancel a held file after", { required: true }),
      form.select("files.repeats", "A file that repeats another", Object.entries(REPEATS)),
    ),
    grid(
      form.text("files.amount", "Amount field", { placeholder: "Such as amount", hint: "It is added up for whoever approves." }),
      form.text("files.currency", "Currency field", { placeholder: "Such as currency" }),
      form.select("files.decimal", "Decimal mark", [
        [".", "A point, as in 19.90"],
        [",", "A comma, as in 19,90"],
      ]),
    ),
    grid(
      form.area("files.unique_by", "Fields that identify a record", {
        rows: 2,
        hint: "One on each line. Such a record runs once over all files.",
      }),
      unique_by.trim() && form.duration("files.unique_for", "Remember them for", { required: true }),
    ),
    fold("How a file is read", [
      h("p", { class: "muted" }, "Duely works these out from each file, unless you set them here or in an upload."),
      grid(
        form.select("files.format", "Format", [
          ["", "From the file"],
          ["csv", "CSV"],
          ["xlsx", "Excel"],
          ["json", "JSON"],
          ["jsonl", "JSON Lines"],
        ]),
        form.text("files.encoding", "Encoding", { placeholder: "Such as windows-1252" }),
        form.text("files.delimiter", "Delimiter", { placeholder: "Such as ; or tab" }),
        form.text("files.sheet", "Sheet"),
        form.text("files.skip_rows", "Lines above the header", rowCount),
        form.text("files.trailer_rows", "Rows of totals at the end", rowCount),
        form.select("files.hidden_rows", "Hidden rows", [
          ["", "Refuse the file"],
          ["skip", "Skip them"],
          ["run", "Run them"],
        ]),
      ),
      form.area("files.columns", "Names of the columns", { rows: 3, hint: "One on each line, for files that have no header." }),
    ]),
  ];
}
