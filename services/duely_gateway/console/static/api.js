// Calls to the public API, with the key that this tab signed in with.

const KEY = "duely.key";
const DONE_BEFORE = "Your earlier request did take effect, as it was then, so this one was refused. Look for what it made in its list.";
const STALE = "This has been changed since the page was opened, so nothing was saved. Reload the page, and look again.";

export const session = {
  get key() {
    return sessionStorage.getItem(KEY);
  },
  begin(key) {
    sessionStorage.setItem(KEY, key);
  },
  end(reason) {
    sessionStorage.removeItem(KEY);
    dispatchEvent(new CustomEvent("signedout", { detail: reason }));
  },
};

// `status` is 0 when no reply came. A request that is `inDoubt` may have taken effect.
export class ApiError extends Error {
  constructor(status, detail, inDoubt = false, warnings = []) {
    super(detail);
    this.status = status;
    this.inDoubt = inDoubt;
    this.warnings = warnings;
  }
}

// JSON that a person typed, which is sent as it stands: 19.990 must not become 19.99.
export class JsonText {
  constructor(text, field) {
    this.text = text.trim() || "null";
    try {
      JSON.parse(this.text);
    } catch (error) {
      throw new ApiError(422, `${field}: is not valid JSON (${error.message})`);
    }
  }
}

// A tag for paths, as in path`/v1/jobs/${name}`.
export function path(parts, ...values) {
  return String.raw(parts, ...values.map(encodeURIComponent));
}

// Empty parameters are left out.
export function withQuery(target, parameters) {
  const given = Object.entries(parameters ?? {}).filter(([, value]) => (value ?? "") !== "");
  return given.length ? `${target}?${new URLSearchParams(given)}` : target;
}

// An Idempotency-Key. Make it once for each page, not for each dialog, so that asking again after a lost reply creates nothing more.
export function newIdempotencyKey() {
  return [...crypto.getRandomValues(new Uint32Array(4))].map((part) => part.toString(16)).join("-");
}

export const get = (target, parameters) => send("GET", withQuery(target, parameters));
export const post = (target, fields, idempotencyKey) => send("POST", target, fields, idempotencyKey && { "Idempotency-Key": idempotencyKey });
export const put = (target, fields) => send("PUT", target, fields);
export const patch = (target, fields, etag) => send("PATCH", target, fields, etag && { "If-Match": etag });
export const remove = (target) => send("DELETE", target);

// A page of large items is shorter than its limit, so even `most` items may take several.
export async function all(target, parameters, most = Infinity) {
  const items = [];
  let cursor;
  do {
    const page = await get(target, { ...parameters, limit: Math.min(1000, most - items.length), cursor });
    items.push(...page.items);
    cursor = page.next_cursor;
  } while (cursor && items.length < most);
  return items;
}

// The body of the reply to a request that succeeded, as its "text" or as a "blob".
export async function request(method, target, { body, headers, key = session.key, as = "text" } = {}) {
  let reply, content;
  try {
    reply = await fetch(target, { method, body, headers: { Authorization: `Bearer ${key}`, ...headers } });
    content = await reply[reply.ok ? as : "text"]();
  } catch {
    throw new ApiError(0, reply ? "The reply broke off." : "Duely did not answer.", method !== "GET");
  }
  if (reply.ok) return content;
  throw refusal(method, reply.status, content, key);
}

export function refusal(method, status, text, key) {
  if (status === 401 && key && key === session.key) session.end("That key has been revoked, or has expired. Sign in with another.");
  const inDoubt = method !== "GET" && status >= 500;
  try {
    const { type, detail = `The reply was ${status}.`, warnings } = JSON.parse(text);
    const said = type === "urn:duely:key-reused" ? DONE_BEFORE : status === 412 ? STALE : detail;
    return new ApiError(status, said, inDoubt && type !== "urn:duely:nothing-changed", warnings);
  } catch {
    return new ApiError(status, `The reply was ${status}, from something in front of Duely.`, inDoubt);
  }
}

async function send(method, target, fields, headers) {
  return read(await request(method, target, { headers, body: fields && encode(fields) }));
}

function encode(fields) {
  const text = (value) => (value instanceof JsonText ? value.text : JSON.stringify(value));
  const given = Object.entries(fields).filter(([, value]) => value !== undefined);
  return `{${given.map(([name, value]) => `${JSON.stringify(name)}:${text(value)}`)}}`;
}

// A number that a float would change, as in a payload, keeps its text for JSON.stringify.
function read(text) {
  const exact = (_, value, { source }) =>
    typeof value === "number" && String(value) !== source ? JSON.rawJSON(source) : value;
  return JSON.parse(text || "null", exact);
}

// For a field of Duely's own that may have a fraction, such as 2.0.
export function number(value) {
  return JSON.isRawJSON(value) ? Number(value.rawJSON) : value;
}
