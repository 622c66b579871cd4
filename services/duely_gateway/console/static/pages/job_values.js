// From a job to what its form holds, and back. A field is named as the API names it, so that a refusal lands there.

import { invalid } from "../api.js";
import { stringify } from "../exact.js";
import { HIDDEN, readHeaders, readPairs, storedHeaders } from "./form_rows.js";

/** @typedef {import("./form_rows.js").AnyForm} AnyForm */
/** @typedef {Partial<Schema<"Job">>} Given */

const asJson = (/** @type {unknown} */ value) => (value === null || value === undefined ? "" : stringify(value, 2));
const asText = (/** @type {unknown} */ value) => String(value ?? "");

/** A job's call, or its check. @param {Partial<Schema<"Http"> | Schema<"Check">> | null | undefined} call @param {string} method */
function callValues(call, method) {
  const json = asJson(call?.json);
  return {
    url: call?.url ?? "",
    method: call?.method ?? method,
    body: call?.form ? "form" : json ? "json" : "usual",
    json,
    form: Object.entries(call?.form ?? {}).map(([name, value]) => ({ name, value: asText(value) })),
    outcomes: (call?.outcomes ?? []).map(({ status, where, outcome }) => ({
      status: asText(status),
      where: Object.keys(where ?? {}).length ? stringify(where) : "",
      outcome,
    })),
  };
}

/** What is missing from `job` gets the API's default. @param {Given} job */
export function valuesOf({ http, retry, wait, declines, files, ...job }) {
  return {
    name: job.name ?? "",
    kind: job.handler ? "handler" : "http",
    handler: job.handler ?? "",
    check_kind: http?.check ? "shaped" : http?.reconcile_url ? "usual" : "none",
    has: { oauth2: Boolean(http?.oauth2), wait: Boolean(wait), declines: Boolean(declines) },
    http: {
      ...callValues(http, "POST"),
      headers: storedHeaders(http?.headers),
      reconcile_url: http?.reconcile_url ?? "",
      check: callValues(http?.check, "GET"),
      oauth2: {
        token_url: asText(http?.oauth2?.token_url),
        client_id: asText(http?.oauth2?.client_id),
        client_secret: "",
        scope: asText(http?.oauth2?.scope),
      },
      tls: { ca: asText(http?.tls?.ca), cert: asText(http?.tls?.cert), key: asText(http?.tls?.key) },
    },
    idempotent: job.idempotent ?? false,
    on_doubt: job.on_doubt ?? "review",
    timeout: job.timeout ?? "PT30S",
    expires_after: job.expires_after ?? "",
    retry: {
      max_attempts: asText(retry?.max_attempts ?? 20),
      initial_delay: retry?.initial_delay ?? "PT1S",
      max_delay: retry?.max_delay ?? "PT1H",
    },
    wait: { timeout: wait?.timeout ?? "P7D", heartbeat: wait?.heartbeat ?? "" },
    declines: { statuses: (declines?.statuses ?? [402]).join(", "), retry_after: [...(declines?.retry_after ?? [])] },
    concurrency: asText(job.concurrency ?? 50),
    calls_per_second: asText(job.calls_per_second && Number(job.calls_per_second)),
    records_per_call: asText(job.records_per_call ?? 1),
    breaker: job.breaker ?? true,
    payload_schema: asJson(job.payload_schema),
    files: fileValues(files),
  };
}

/** @param {Partial<Schema<"Files">>} [files] */
function fileValues(files = {}) {
  const { hold = "never", hold_for = "P14D", second_approver = false, unique_for = "P90D", decimal = ".", repeats = "refuse" } = files;
  const texts = /** @type {const} */ (["amount", "currency", "skip_rows", "trailer_rows", "hidden_rows", "format", "encoding", "sheet"]);
  return {
    ...{ hold, hold_for, second_approver, unique_for, decimal, repeats },
    ...Object.fromEntries(texts.map((name) => [name, asText(files[name])])),
    unique_by: asText(files.unique_by?.join("\n")),
    columns: asText(files.columns?.join("\n")),
    delimiter: files.delimiter === "\t" ? "tab" : asText(files.delimiter),
  };
}

const numberOrNull = (/** @type {string} */ text) => (text === "" ? null : Number(text));
const linesOrNull = (/** @type {string} */ text) =>
  text.trim()
    ? text
        .split("\n")
        .map((line) => line.trim())
        .filter(Boolean)
    : null;

/** @param {AnyForm} form @param {string} name */
function readCall(form, name) {
  /** @type {ReturnType<typeof callValues>} */
  const { url, method, body, outcomes } = form.get(name);
  const sent = method === "GET" ? "none" : body;
  return {
    url: url.trim(),
    method,
    json: sent === "json" ? form.json(`${name}.json`) : null,
    form: sent === "form" ? readPairs(form, `${name}.form`) : null,
    outcomes: outcomes.map(({ status, outcome }, at) => ({
      status: numberOrNull(status),
      where: form.json(`${name}.outcomes.${at}.where`) ?? {},
      outcome,
    })),
  };
}

/** @param {AnyForm} form */
function readHttp(form) {
  const { check_kind, has, http } = form.values;
  const { token_url, client_id, client_secret, scope } = http.oauth2;
  const [ca, cert] = [http.tls.ca, http.tls.cert].map((pem) => (pem.trim() ? pem : null));
  if (check_kind === "shaped" && !http.check.outcomes.length)
    throw invalid("check_kind", "add at least one rule that says what the check's reply means");
  return {
    ...readCall(form, "http"),
    headers: readHeaders(form, "http.headers"),
    reconcile_url: check_kind === "usual" ? http.reconcile_url.trim() : null,
    check: check_kind === "shaped" ? readCall(form, "http.check") : null,
    oauth2: has.oauth2
      ? { token_url: token_url.trim(), client_id: client_id.trim(), client_secret: client_secret || HIDDEN, scope: scope.trim() || null }
      : null,
    tls: ca || cert ? { ca, cert, key: (cert && http.tls.key) || null } : null,
  };
}

/** @param {Record<string, any>} files */
function readFiles(files) {
  const texts = ["amount", "currency", "hidden_rows", "format", "encoding", "delimiter", "sheet"];
  return {
    ...files,
    ...Object.fromEntries(texts.map((name) => [name, files[name].trim() || null])),
    unique_by: linesOrNull(files.unique_by),
    columns: linesOrNull(files.columns),
    skip_rows: numberOrNull(files.skip_rows),
    trailer_rows: numberOrNull(files.trailer_rows),
  };
}

/** @param {string} text */
function readStatuses(text) {
  if (!/^[\d\s,]*$/.test(text)) throw invalid("declines.statuses", "must be numbers, such as 402, 422");
  return (text.match(/\d+/g) ?? []).map(Number);
}

/** The whole job, as the API takes it. @param {AnyForm} form @returns {any} */
export function settingsOf(form) {
  const { name, kind, handler, has, idempotent, on_doubt, timeout, expires_after, retry, wait, declines, breaker, ...rest } = form.values;
  return {
    name: name.trim(),
    http: kind === "http" ? readHttp(form) : null,
    handler: kind === "http" ? null : handler.trim(),
    ...{ idempotent, on_doubt, timeout, breaker },
    expires_after: expires_after || null,
    retry: { ...retry, max_attempts: Number(retry.max_attempts) },
    wait: has.wait ? { timeout: wait.timeout, heartbeat: wait.heartbeat || null } : null,
    declines: has.declines ? { statuses: readStatuses(declines.statuses), retry_after: [...declines.retry_after] } : null,
    concurrency: Number(rest.concurrency),
    calls_per_second: numberOrNull(rest.calls_per_second),
    records_per_call: Number(rest.records_per_call),
    payload_schema: form.json("payload_schema"),
    files: readFiles(rest.files),
  };
}
