// The partner's keys: who has which role, making one, and revoking one.

import { all, newIdempotencyKey, post, remove } from "../api.js";
import { button, confirm } from "../dialogs.js";
import { h } from "../dom.js";
import { Form } from "../forms.js";
import { me } from "../roles.js";
import { table } from "../table.js";
import { badge, clipped, code, fold, heading, link, notice, time } from "../widgets.js";
import { label } from "../words.js";
import { showOnce } from "./shown_once.js";

/** @typedef {Schema<"Key">} Key */

/** @type {Record<Key["role"], string>} */
const ROLES = {
  read: "For support staff and auditors. It reads everything but keys, and changes nothing.",
  operate: "For your application, and clerks. It handles schedules, runs and files, but approves none.",
  approve: "For whoever signs off payments. It approves and cancels files, and resolves runs.",
  report: "For a provider's callback. It only sends reports, and cannot use the console.",
  admin: "For one or two people. It does everything, and alone makes keys, jobs and subscriptions.",
};

const endOf = (/** @type {Key} */ key) => (key.expires_at ? Date.parse(key.expires_at) : Infinity);
const works = (/** @type {Key} */ key) => !key.revoked_at && endOf(key) > Date.now();
const nameOf = (/** @type {Key} */ key) => key.name || `The key that ends in ${key.last_four}`;

/** The API refuses to revoke it, as that would lock the partner out. @param {Key} key @param {Key[]} working */
const isLastAdmin = (key, working) =>
  key.role === "admin" && !working.some((other) => other !== key && other.role === "admin" && endOf(other) >= endOf(key));

/** @type {import("../table.js").Columns<Key>} */
const COLUMNS = {
  Name: (key) => [clipped(key.name || "No name"), key.id === me.key_id && h("small", null, "You are signed in with it")],
  Role: (key) => badge(key.role),
  "Ends in": (key) => code(key.last_four),
  Created: (key) => time(key.created_at),
};
const changesOf = (/** @type {Key} */ key) => link(`/audit?key_id=${key.id}`, "Changes");

/** @param {Page} page */
export async function open(page) {
  const keys = await page.load(() => all("/v1/keys"), { every: 30 });
  let idempotencyKey = newIdempotencyKey();

  async function create() {
    const form = new Form({ name: "", role: /** @type {Key["role"]} */ ("read"), expires_at: "" });
    let made = "";
    const content = () => [
      form.text("name", "Name", { required: true, maxlength: 200, hint: "The person or program that it is for. The audit log shows it." }),
      form.radios(
        "role",
        "Role",
        Object.entries(ROLES).map(([role, hint]) => [role, label(role), hint]),
      ),
      form.text("expires_at", "Last day (optional)", {
        type: "date",
        max: "8999-12-31",
        hint: "It is refused after this day, in your time zone.",
      }),
    ];
    async function submit() {
      const { name, role, expires_at: day } = form.values;
      const expires_at = day ? new Date(`${day}T23:59:59`).toISOString() : null;
      made = (await post("/v1/keys", {}, { name: name.trim(), role, expires_at }, { idempotencyKey })).api_key;
      idempotencyKey = newIdempotencyKey();
    }
    if (await confirm("New key", content, { form, action: "Create key", submit }))
      await showOnce("Key", made, `Give it to ${form.values.name.trim()}, and to nobody else.`);
    await page.refresh();
  }

  /** @param {Key} key */
  async function revoke(key) {
    const content = [
      h("p", null, "Whoever uses it is refused from the next request on. This cannot be undone."),
      key.id === me.key_id && notice("warn", "You are signed in with this key, so you will need another to sign in again."),
    ];
    const submit = () => remove("/v1/keys/{id}", { id: key.id });
    await confirm(`Revoke ${nameOf(key)}?`, content, {
      action: "Revoke key",
      kind: "danger",
      dismiss: "Keep it",
      submit,
      startOnDismiss: true,
    });
    await page.refresh();
  }

  return () => {
    const working = keys.value.filter(works);
    const ended = keys.value.filter((key) => !works(key));
    const action = (/** @type {Key} */ key) =>
      isLastAdmin(key, working)
        ? h("small", { title: "No other admin key lasts as long. Make one first." }, "The last admin key")
        : button("Revoke", () => revoke(key), "danger", { "aria-label": `Revoke ${nameOf(key)}` });
    return [
      heading("Keys", {
        note: "Give each person and each program a key of its own, with the least role that does the job.",
        actions: button("New key", create, "primary"),
      }),
      table({ ...COLUMNS, Expires: (key) => time(key.expires_at) || "Never", _Log: changesOf, _Actions: action }, working, {
        name: "Keys that work",
      }),
      ended.length > 0 &&
        fold(
          `Revoked and expired keys (${ended.length})`,
          table(
            {
              ...COLUMNS,
              Ended: (key) => [key.revoked_at ? "Revoked " : "Expired ", time(key.revoked_at ?? key.expires_at)],
              _Log: changesOf,
            },
            ended,
            { name: "Ended keys" },
          ),
        ),
    ];
  };
}
