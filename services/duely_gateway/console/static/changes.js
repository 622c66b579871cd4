// What an edit sends: only what was changed in its form, so that a colleague's edit of anything else stands.

import { ApiError, hasStatus } from "./api.js";

/** @typedef {Record<string, any>} Fields */

/** @param {unknown} one @param {unknown} other */
export const same = (one, other) => JSON.stringify(one) === JSON.stringify(other);

/** @param {unknown} value */
const isGroup = (value) => typeof value === "object" && value !== null && Object.getPrototypeOf(value) === Object.prototype;

/**
 * PATCH replaces a field whole, so a changed field's untouched parts are copied from `latest`, which is freshly read.
 * The fields in `whole` are a person's own JSON, and are sent as they were typed.
 * @param {Fields} before @param {Fields} after @param {Fields} latest @param {string[]} whole @returns {Fields}
 */
export function changes(before, after, latest = {}, whole = ["payload", "payload_schema", "body"]) {
  const changed = Object.keys(after).filter((name) => !same(before[name], after[name]));
  return Object.fromEntries(
    changed.map((name) => {
      const parts = [before[name], after[name], latest[name]];
      if (whole.includes(name) || !parts.every(isGroup)) return [name, after[name]];
      const kept = Object.entries(latest[name]).filter(([part]) => part in after[name] || !(part in before[name]));
      return [name, { ...Object.fromEntries(kept), ...changes(before[name], after[name], latest[name], whole) }];
    }),
  );
}

/**
 * Gives a function that saves `fieldsFor(latest)` with If-Match, and returns the reply, or null if there is nothing to send.
 * After a 412 it says which of the `named` fields differ, and the next save goes on top of that edit.
 * @template {Fields} T @template R
 * @param {T} opened @param {Record<string, string>} named
 * @param {{ read: () => Promise<T>, write: (fields: Fields, etag: string) => Promise<R> }} calls
 */
export function guardedSave(opened, named, { read, write }) {
  let latest = opened;
  return async (/** @type {(latest: T) => Fields | Promise<Fields>} */ fieldsFor) => {
    const fields = await fieldsFor(latest);
    if (!Object.keys(fields).length) return null;
    try {
      return await write(fields, latest.etag);
    } catch (error) {
      if (!hasStatus(error, 412)) throw error;
    }
    const seen = latest;
    latest = await read();
    const differing = Object.entries(named).filter(([name]) => !same(seen[name], latest[name]));
    const which = differing.length ? ` (${differing.map(([, words]) => words).join(", ")})` : "";
    const advice = "Reload the page to see how it stands, or save again to make your changes on top of that.";
    throw new ApiError(412, `This has been changed since you opened it${which}, so nothing was saved. ${advice}`);
  };
}
