// The remedies that a refusal names. They rest on the server's words, and tests/console/test_remedies.py holds the two together.

/** @typedef {import("./batch_sending.js").Terms} Terms */

/** @type {Record<string, string>} */
const FORMATS = { csv: "CSV", xlsx: "an Excel workbook", json: "JSON", jsonl: "JSON Lines" };
/** @type {Record<string, string>} */
const MARKS = { ",": "commas", ";": "semicolons", "\\t": "tabs", "|": "bars" };
const QUOTED = /'([^']*)'|"([^"]*)"/g;

/** The API names an upload's parameter in backticks where setting it may help. @param {string} error @param {Terms} terms @returns {[string, Terms][]} */
export function remediesFor(error, terms) {
  const after = (/** @type {RegExp} */ pattern) => error.match(pattern)?.[1] ?? "";
  const quoted = (/** @type {string} */ text) => [...text.matchAll(QUOTED)].map(([, single, double]) => single ?? double);
  const plusOne = (/** @type {string} */ name) => ({ [name]: String(Number(terms[name] || 0) + 1) });
  const row = after(/\brow (\d+)/);
  /** @type {([string, Terms] | false)[]} */
  const found = [
    /is not UTF-8; set `encoding`/.test(error) && ["Read it as Windows text", { encoding: "windows-1252" }],
    /is not (?!UTF-8)\S+; set `encoding`/.test(error) && ["Read it as UTF-8", { encoding: "utf-8" }],
    /not text; check `format` and `encoding`/.test(error) && ["Read it as UTF-16", { encoding: "utf-16-le" }],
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
