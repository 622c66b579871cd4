// Creates a job, or edits one.

import { get, newIdempotencyKey, number, path, post } from "../api.js";
import { changes, guardedSave } from "../changes.js";
import { h } from "../dom.js";
import { amountAndUnit, UNITS } from "../durations.js";
import { field, form, input, select, showWarnings } from "../forms.js";
import { card, code, heading, notice, toast } from "../widgets.js";
import { headerRows } from "./job_headers.js";
import { showSecret } from "./job_secret.js";

const NEW_JOB = {
  timeout: "PT30S",
  retry: { max_attempts: 20, initial_delay: "PT1S", max_delay: "PT1H" },
  concurrency: 50,
  records_per_call: 1,
};

const NAMED = {
  name: "name",
  http: "endpoint",
  handler: "handler",
  idempotent: "idempotent",
  on_doubt: "when in doubt",
  owner: "owner",
  timeout: "timeout",
  expires_after: "expiry",
  retry: "attempts and waits",
  wait: "wait for a report",
  declines: "declines",
  concurrency: "calls at once",
  calls_per_second: "calls a second",
  records_per_call: "records in a call",
  payload_schema: "payload schema",
  files: "rules for files",
  paused: "paused or resumed",
};

export async function show(page) {
  const [job, me] = await Promise.all([page.id ? get(path`/v1/jobs/${page.id}`) : NEW_JOB, get("/v1/me")]);
  const headers = headerRows(job.http?.headers ?? {});
  const back = job.id ? [`/jobs/${job.id}`, job.name] : ["/jobs", "Jobs"];
  const key = newIdempotencyKey();
  const send = guardedSave(path`/v1/jobs/${job.id}`, job, NAMED);

  async function create(values) {
    const created = await post("/v1/jobs", settings(values, headers), key);
    if (created.http) await showSecret(created);
    await showWarnings("The job has been created, but check this", created.warnings);
    page.go(`/jobs/${created.id}`);
  }

  async function save(values) {
    const edited = settings(values, headers);
    const saved = await send((latest) => changes(before, edited, latest));
    if (saved) await showWarnings("The job has been saved, but check this", saved.warnings);
    toast(saved ? "The job has been saved." : "Nothing was changed.");
    page.go(back[0]);
  }

  const editor = form([target(job, headers, me), doubt(job), limits(job)], {
    action: job.id ? "Save changes" : "Create job",
    submit: job.id ? save : create,
    beside: h("a", { class: "button", href: `#${back[0]}` }, "Cancel"),
  });
  const before = settings(Object.fromEntries(new FormData(editor)), headers);
  return [heading(job.id ? "Edit job" : "New job", { back }), h("div", { class: "job-editor" }, editor)];
}

function settings(values, headers) {
  const amount = (name) => (values[name] === "" ? null : Number(values[name]));
  const seconds = (name) => amount(name) && amount(name) * values[`${name}_unit`];
  const isHttp = values.kind === "http";
  return {
    name: values.name.trim(),
    http: isHttp ? { url: values.url.trim(), headers: headers.read(), reconcile_url: values.reconcile_url?.trim() || null } : null,
    handler: isHttp ? null : values.handler.trim(),
    idempotent: "idempotent" in values,
    timeout: seconds("timeout"),
    expires_after: seconds("expires_after"),
    retry: { max_attempts: amount("max_attempts"), initial_delay: seconds("initial_delay"), max_delay: seconds("max_delay") },
    concurrency: amount("concurrency"),
    calls_per_second: amount("calls_per_second"),
    records_per_call: amount("records_per_call"),
  };
}

function target(job, headers, me) {
  const kind = select("kind", [["http", "An HTTP endpoint"], ["handler", "A handler that the operator has installed"]], job.handler ? "handler" : "http");
  const handlers = ["echo", "noop", ...me.handlers.filter((name) => name !== "*")];
  const kinds = {
    http: h("fieldset", { class: "stack" },
      job.handler && notice("plain", "After saving, use Rotate secret to get the secret that signs the calls."),
      field("Endpoint URL", input("url", { type: "url", required: true, value: job.http?.url, placeholder: "https://shop.example/checkout" }),
        `Gets a signed ${job.http?.method ?? "POST"} for each attempt.`),
      job.http?.check
        ? notice("plain", "Its check is ", code(job.http.check.url), ". Change that with “duely jobs edit --http”.")
        : field("Check URL", input("reconcile_url", { type: "url", value: job.http?.reconcile_url }),
          "Optional. After a call with no clear answer, it is asked whether the call took effect."),
      headers.element),
    handler: h("fieldset", { class: "stack" },
      field("Handler", input("handler", { required: true, value: job.handler, list: "handlers" }), "Echo returns its payload, and noop does nothing."),
      h("datalist", { id: "handlers" }, handlers.map((value) => h("option", { value })))),
  };
  const showChosen = () => Object.entries(kinds).forEach(([name, fields]) => (fields.hidden = fields.disabled = name !== kind.value));
  kind.addEventListener("change", showChosen);
  showChosen();
  return card("What it calls",
    h("div", { class: "field-grid" },
      field("Name", input("name", { required: true, value: job.name, autofocus: !job.id }),
        job.id ? "Callers that use the old name must be changed too." : "Such as checkout. It has no slash."),
      field("Kind", kind)),
    Object.values(kinds));
}

function doubt(job) {
  const idempotent = input("idempotent", { type: "checkbox", checked: job.idempotent });
  return card("When a call fails",
    field("Idempotent: safe to call twice", idempotent,
      "A call that times out may still have taken effect. With this set and no check, Duely calls again without asking anyone. " +
      `If your endpoint does not drop a repeated Idempotency-Key, a customer is charged twice. Unset, the run ${job.on_doubt === "fail" ? "fails" : "waits for review"}.`),
    h("div", { class: "field-grid" },
      duration("Timeout", "timeout", job.timeout, "For the whole call."),
      whole("Most attempts", "max_attempts", job.retry.max_attempts, "The first counts too."),
      duration("First wait", "initial_delay", job.retry.initial_delay, "It doubles after each attempt."),
      duration("Longest wait", "max_delay", job.retry.max_delay),
      duration("Expires after", "expires_after", job.expires_after, "No attempt starts later than this past the due time.", "Never")));
}

const limits = (job) => card("How fast", h("div", { class: "field-grid" },
  whole("Calls at once", "concurrency", job.concurrency),
  field("Calls a second", input("calls_per_second", { type: "number", min: 0, step: "any", value: number(job.calls_per_second), placeholder: "No limit" })),
  whole("Records in a call", "records_per_call", job.records_per_call, "Above 1, a batch's records come as lists.")));

const whole = (text, name, value, hint) => field(text, input(name, { type: "number", min: 1, required: true, value }), hint);

// `whenEmpty` makes the field optional.
function duration(text, name, value, hint, whenEmpty) {
  const [amount, size] = value ? amountAndUnit(value) : [null, 3600];
  const control = input(name, { type: "number", min: 0, step: "any", required: !whenEmpty, placeholder: whenEmpty, value: amount });
  const unit = select(`${name}_unit`, UNITS.map(([seconds, word]) => [seconds, `${word}s`]).reverse(), size);
  unit.ariaLabel = `${text}, unit`;
  const element = field(text, control, hint);
  control.after(unit);
  element.classList.add("job-duration");
  return element;
}
