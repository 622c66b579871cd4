// The audit log: who changed what, and from what to what.

import { all, download, get } from "../api.js";
import { same } from "../changes.js";
import { button, tell } from "../dialogs.js";
import { h } from "../dom.js";
import { lasting } from "../durations.js";
import { stringify } from "../exact.js";
import { dayFilter, filters, selectFilter, textFilter } from "../filters.js";
import { list } from "../list.js";
import { may } from "../roles.js";
import { table } from "../table.js";
import { clipped, code, empty, facts, heading, link, time } from "../widgets.js";
import { counted, label } from "../words.js";

/** @typedef {Schema<"AuditEntry">} Entry */
/** @typedef {{ name: string, before: unknown, after: unknown }} Difference */

const ID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i;
const DURATION_FIELD = /(timeout|_after|_delay|_for|_within|heartbeat|every)$/;

/** @type {Record<string, string>} */
const PAGES = { job: "jobs", run: "runs", schedule: "schedules", batch: "batches", subscription: "subscriptions", delivery: "deliveries" };
/** @type {Record<string, string>} */
const VERBS = {
  create: "Created",
  edit: "Edited",
  delete: "Deleted",
  pause: "Paused",
  auto_pause: "Paused",
  resume: "Resumed",
  revoke: "Revoked",
  retry: "Retried",
  resolve: "Resolved",
  cancel: "Cancelled",
  reconcile: "Checked",
  report: "Reported on",
  upload: "Uploaded",
  approve: "Approved",
  redrive: "Redrove",
  backfill: "Backfilled",
  trigger: "Triggered",
  rotate_secret: "Rotated the secret of",
  override: "Changed one order of",
  remove_override: "Restored one order of",
};

/** @param {Page} page */
export async function open(page) {
  /** @param {Record<string, string>} query */
  const wanted = ({ subject, key_id, from, until }) => ({ subject, key_id, from, until });
  const [jobs, keys, entries] = await Promise.all([
    all("/v1/jobs"),
    may("admin") ? all("/v1/keys") : [],
    list(page, {
      noun: "change",
      every: 15,
      read: async (query, place) =>
        query.subject && !ID.test(query.subject) ? { items: [] } : get("/v1/audit", { ...wanted(query), ...place }),
    }),
  ]);
  const names = new Map([...jobs, ...keys].map(({ id, name }) => [id, name]));
  const keyNames = new Map(keys.map(({ id, name, last_four }) => [id, name || `Ends in ${last_four}`]));

  /** @type {import("../table.js").Columns<Entry>} */
  const columns = {
    What: (entry) => what(entry, names),
    Who: who,
    When: (entry) => time(entry.at),
    Change: (entry) => clipped(summary(entry)),
    _Details: (entry) => button("Details", () => details(entry, names), "quiet"),
  };
  return () => {
    // Only an admin key can list the keys. The others learn them from the log.
    for (const entry of entries.items) if (entry.key_id && !keyNames.has(entry.key_id)) keyNames.set(entry.key_id, who(entry));
    const none = entries.filtered
      ? empty("No change matches", "Loosen a filter. An id must be given whole.", link("/audit", "Show all changes"))
      : empty("No changes yet", "Each change that a key makes is recorded here.");
    const csv = button("Download CSV", () => download("audit.csv", "/v1/audit", { ...wanted(page.query), format: "csv" }));
    return [
      heading("Audit log", { note: "Every change that a key has made, the newest first." }),
      filters(
        selectFilter(page, "key_id", "Key", [["", "All keys"], ...keyNames]),
        textFilter(page, "subject", "Id of what was changed"),
        dayFilter(page, "from", "From"),
        dayFilter(page, "until", "Until", { end: true }),
      ),
      entries.view({ columns, empty: none, tools: csv }),
    ];
  };
}

const who = (/** @type {Entry} */ entry) => entry.key_name || (entry.key_id ? "A key with no name" : "The operator");

/** @param {Entry} entry @param {Map<string, string | null>} names */
function what({ action, subject, before, after }, names) {
  const [kind, deed = ""] = action.split(".");
  const done = deed.replace(/_many$/, "");
  const verb = VERBS[done] ?? `${label(done)}:`;
  if (!subject) return `${verb} ${counted(Number(after?.count ?? 1), kind, PAGES[kind])}`;
  const given = [names.get(subject), after?.name, before?.name, after?.external_id, before?.external_id].find(
    (one) => one && typeof one === "string",
  );
  const name = `${kind} ${given ?? subject.slice(0, 8)}`;
  const isGone = done === "delete" || (kind === "job" && !names.has(subject));
  return h("span", { class: "audit-value" }, `${verb} `, PAGES[kind] && !isGone ? link(`/${PAGES[kind]}/${subject}`, name) : name);
}

/** @param {unknown} value @returns {value is Record<string, unknown>} */
const isGroup = (value) => typeof value === "object" && value !== null && Object.getPrototypeOf(value) === Object.prototype;

/** Down to the parts that differ, so that a new price is not lost in its payload. @param {unknown} before @param {unknown} after @returns {Difference[]} */
function differences(before, after, name = "") {
  if (same(before ?? null, after ?? null)) return [];
  const [old, now] = [before ?? {}, after ?? {}];
  if (!isGroup(old) || !isGroup(now) || same(old, now)) return name ? [{ name, before, after }] : [];
  return Object.keys({ ...old, ...now }).flatMap((part) => differences(old[part], now[part], name ? `${name}.${part}` : part));
}

/** @param {string} name @param {unknown} value */
function valueText(name, value) {
  if (value === null || value === undefined) return "none";
  if (typeof value !== "string") return stringify(value);
  return DURATION_FIELD.test(name) && /^PT?\d/.test(value) && !name.startsWith("payload") ? lasting(value) : value;
}

/** @param {Entry} entry */
function summary({ before, after }) {
  if (!before || !after) return "";
  const lines = differences(before, after).map(
    ({ name, before, after }) => `${name}: ${valueText(name, before)} → ${valueText(name, after)}`,
  );
  return lines.slice(0, 5).join("; ");
}

/** @param {Entry} entry @param {Map<string, string | null>} names */
function details(entry, names) {
  const found = differences(entry.before, entry.after);
  /** @param {"before" | "after"} side */
  const cell = (side) =>
    entry[side] && ((/** @type {Difference} */ one) => h("span", { class: "audit-value" }, valueText(one.name, one[side])));
  return tell(
    "One change",
    [
      facts({
        What: what(entry, names),
        Who: who(entry),
        When: time(entry.at),
        Id: entry.subject && code(entry.subject),
        Request: entry.request_id && code(entry.request_id),
      }),
      found.length > 0 &&
        table({ Field: (one) => code(one.name), Before: cell("before"), After: cell("after") }, found, {
          key: (one) => one.name,
          name: "Fields",
        }),
    ],
    { wide: true },
  );
}
