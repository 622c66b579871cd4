// Calls to the public API, with the key that this tab signed in with. The types come from the OpenAPI document.

import { parse, randomText, stringify } from "./exact.js";
import { session } from "./session.js";

const DONE_BEFORE = "Your earlier request did take effect, as it was then, so this one was refused. Look for what it made in its list.";
const STALE = "This has been changed since the page was opened, so nothing was saved. Reload the page, and look again.";

// `status` is 0 when no reply came. A request that is `inDoubt` may have taken effect.
export class ApiError extends Error {
  /** @param {number} status @param {string} detail @param {Caution[]} warnings */
  constructor(status, detail, inDoubt = false, warnings = []) {
    super(detail);
    this.status = status;
    this.inDoubt = inDoubt;
    this.warnings = warnings;
    /** The whole reply. @type {Record<string, any>} */
    this.problem = {};
  }
}

/** A refusal of our own, which a form shows at that field. @param {string} field @param {string} cause */
export const invalid = (field, cause) => new ApiError(422, `${field}: ${cause}`);

/** @param {unknown} error @param {number} status @returns {error is ApiError} */
export const hasStatus = (error, status) => error instanceof ApiError && error.status === status;

/** Whether asking again later may help. @param {unknown} error */
export const isOutage = (error) => error instanceof ApiError && (error.status === 0 || error.status >= 500);

/** For `.catch`, where something may have been deleted. @param {unknown} error */
export function nullIfGone(error) {
  if (hasStatus(error, 404)) return null;
  throw error;
}

/** Empty parameters are left out, and a list repeats its name. @param {string} target @param {object} [parameters] */
export function withQuery(target, parameters = {}) {
  const pairs = Object.entries(parameters).flatMap(([name, value]) => [value].flat().map((one) => [name, one]));
  const given = pairs.filter(([, value]) => (value ?? "") !== "");
  return given.length ? `${target}?${new URLSearchParams(given)}` : target;
}

/** Fills each `{name}` of `path`. The other parameters are the query. @param {string} path @param {object} [parameters] */
export function address(path, parameters) {
  /** @type {Record<string, any>} */
  const rest = { ...parameters };
  const filled = path.replace(/\{(\w+)\}/g, (_, name) => {
    const value = rest[name];
    delete rest[name];
    return encodeURIComponent(value);
  });
  return withQuery(filled, rest);
}

// Make it once for each page, not for each dialog, so that asking again after a lost reply creates nothing more.
export const newIdempotencyKey = randomText;

/** @template {Method} M @param {M} method @returns {Call<M>} */
function caller(method) {
  return async (path, parameters, body, { idempotencyKey, etag } = {}) => {
    const headers = { ...(idempotencyKey && { "Idempotency-Key": idempotencyKey }), ...(etag && { "If-Match": etag }) };
    const reply = await request(method.toUpperCase(), address(path, parameters), { headers, body: body ? stringify(body) : undefined });
    return parse((await reply.text()) || "null");
  };
}

export const get = caller("get");
export const post = caller("post");
export const put = caller("put");
export const patch = caller("patch");
export const remove = caller("delete");

/**
 * A page of large items is shorter than its limit, so even `most` items may take several.
 * @template {PathOf<"get">} P @param {P} path @param {ParametersOf<"get", P>} [parameters] @returns {Promise<ItemOf<P>[]>}
 */
export async function all(path, parameters, most = Infinity) {
  const items = [];
  let cursor;
  do {
    /** @type {any} */
    const page = await get(path, /** @type {any} */ ({ ...parameters, limit: Math.min(1000, most - items.length), cursor }));
    items.push(...page.items);
    cursor = page.next_cursor;
  } while (cursor && items.length < most);
  return items;
}

/** Saves a reply as a file. @template {PathOf<"get">} P @param {string} name @param {P} path @param {ParametersOf<"get", P>} [parameters] */
export async function download(name, path, parameters) {
  save(name, await request("GET", address(path, parameters)));
}

/** @param {string} name @param {Blob} content */
export function save(name, content) {
  const href = URL.createObjectURL(content);
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/**
 * The whole body of the reply to a request that succeeded.
 * @param {string} method @param {string} target @param {{ body?: BodyInit, headers?: Record<string, string>, key?: string }} [options]
 */
export async function request(method, target, { body, headers, key = session.key } = {}) {
  let reply, content;
  try {
    reply = await fetch(target, { method, body, headers: { Authorization: `Bearer ${key}`, ...headers } });
    content = await reply.blob();
  } catch {
    throw new ApiError(0, reply ? "The reply broke off." : "Duely did not answer.", method !== "GET");
  }
  if (reply.ok) return content;
  throw refusal(method, reply.status, await content.text(), key);
}

/** @param {string} method @param {number} status @param {string} text @param {string} key */
export function refusal(method, status, text, key) {
  if (status === 401 && key && key === session.key) session.end("That key has been revoked, or has expired. Sign in with another.");
  const inDoubt = method !== "GET" && status >= 500;
  try {
    const problem = parse(text);
    const { type, detail = `The reply was ${status}.`, warnings } = problem;
    const said = type === "urn:duely:key-reused" ? DONE_BEFORE : status === 412 ? STALE : detail;
    return Object.assign(new ApiError(status, said, inDoubt && type !== "urn:duely:nothing-changed", warnings), { problem });
  } catch {
    return new ApiError(status, `The reply was ${status}, from something in front of Duely.`, inDoubt);
  }
}
