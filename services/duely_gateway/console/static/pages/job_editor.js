// Creates a job, or edits one. What most jobs leave alone is folded away.

import { get, newIdempotencyKey, patch, post } from "../api.js";
import { changes, guardedSave } from "../changes.js";
import { showWarnings } from "../dialogs.js";
import { h } from "../dom.js";
import { Form } from "../forms.js";
import { me } from "../roles.js";
import { card, fold, heading, linkButton, notice, toast } from "../widgets.js";
import { rows } from "./form_rows.js";
import { checkFields, endpointFields, grid } from "./job_call_fields.js";
import { fileFields } from "./job_file_fields.js";
import { settingsOf, valuesOf } from "./job_values.js";
import { showSecret } from "./signing_secret.js";

/** @typedef {import("./form_rows.js").AnyForm} AnyForm */

const NAMED = {
  name: "name",
  http: "endpoint",
  handler: "handler",
  idempotent: "safe to call twice",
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
  breaker: "slowing down",
  payload_schema: "payload schema",
  files: "rules for files",
  paused: "paused or resumed",
};
const WHOLE = { type: "number", min: 1, required: true };

/** @param {Page} page */
export async function open(page) {
  const read = () => get("/v1/jobs/{job}", { job: page.id });
  const job = page.id ? await read() : undefined;
  const form = new Form(valuesOf(job ?? {}));
  const before = settingsOf(form);
  const back = job ? [`/jobs/${job.id}`, job.name] : ["/jobs", "Jobs"];
  const idempotencyKey = newIdempotencyKey();
  /** @param {any} fields @param {string} etag */
  const write = (fields, etag) => patch("/v1/jobs/{job}", { job: page.id }, fields, { etag });
  const send = job && guardedSave(job, NAMED, { read, write });

  async function create() {
    const created = await post("/v1/jobs", {}, settingsOf(form), { idempotencyKey });
    if (created.http) await showSecret(created);
    await showWarnings("The job has been created, but check this", created.warnings);
    page.go(`/jobs/${created.id}`);
  }

  async function save() {
    const saved = await send?.((latest) => changes(before, settingsOf(form), latest, ["payload_schema", "json"]));
    await showWarnings("The job has been saved, but check this", saved?.warnings);
    toast(saved ? "The job has been saved." : "Nothing was changed.");
    page.go(back[0]);
  }

  return () => [
    heading(job ? "Edit job" : "New job", { back }),
    job?.owner && notice("plain", `This job is kept by ${job.owner}. The next “duely apply” of its file undoes what you change here.`),
    h(
      "div",
      { class: "set-up-editor" },
      form.view(
        [
          card("What it calls", target(form, job)),
          card("When a call is in doubt", doubt(form)),
          card(
            "More settings",
            fold("Timeout and retries", retries(form)),
            fold("Declines, and outcomes that come later", laterOutcomes(form), Boolean(job?.wait || job?.declines)),
            fold("Speed", speed(form)),
            fold("Files", fileFields(form)),
            fold(
              "Payload schema",
              form.area("payload_schema", "JSON Schema", {
                rows: 8,
                placeholder: '{"type": "object", "required": ["amount"]}',
                hint: "A run, schedule or file whose payload does not meet it is refused.",
              }),
            ),
          ),
        ],
        { action: job ? "Save changes" : "Create job", submit: job ? save : create, beside: linkButton(back[0], "Cancel") },
      ),
    ),
  ];
}

/** @param {AnyForm} form @param {Schema<"Job">} [job] */
function target(form, job) {
  const handlers = ["echo", "noop", ...me.handlers.filter((name) => name !== "*")];
  const hint = job ? "Callers that use the old name must be changed too." : "Such as checkout. It has no slash.";
  return [
    grid(
      form.text("name", "Name", { required: true, autofocus: !job, hint }),
      form.select("kind", "Kind", [
        ["http", "An HTTP endpoint"],
        ["handler", "A handler that the operator has installed"],
      ]),
    ),
    form.get("kind") === "http"
      ? [
          job?.handler && notice("plain", "After saving, press Rotate secret to get the secret that signs the calls."),
          endpointFields(form, job?.http),
        ]
      : [
          form.text("handler", "Handler", { required: true, list: "handlers", hint: "Echo returns its payload, and noop does nothing." }),
          h(
            "datalist",
            { id: "handlers" },
            handlers.map((value) => h("option", { value })),
          ),
        ],
  ];
}

/** @param {AnyForm} form */
const doubt = (form) => [
  h("p", { class: "muted" }, "A call that times out, or is answered with a 500, may still have taken effect."),
  form.get("kind") === "http" && checkFields(form),
  form.check("idempotent", "Safe to call twice (idempotent)", {
    hint: "With no check, Duely then calls again without asking anyone. If your endpoint does not drop a repeated Idempotency-Key, a customer is charged twice.",
  }),
  form.select("on_doubt", "A run that stays in doubt", [
    ["review", "Waits for a person's review"],
    ["fail", "Fails with no review"],
  ]),
  form.get("on_doubt") === "fail" &&
    notice("warn", "A failed run may then have taken effect. Choose this only for work that moves no money."),
];

/** @param {AnyForm} form */
const retries = (form) =>
  grid(
    form.duration("timeout", "Timeout", { required: true, hint: "For the whole call." }),
    form.text("retry.max_attempts", "Most attempts", { ...WHOLE, hint: "The first counts too." }),
    form.duration("retry.initial_delay", "First wait", { required: true, hint: "It doubles after each attempt." }),
    form.duration("retry.max_delay", "Longest wait", { required: true }),
    form.duration("expires_after", "Expires after", { placeholder: "Never", hint: "No attempt starts later than this past the due time." }),
  );

/** @param {AnyForm} form */
const laterOutcomes = (form) => [
  form.check("has.declines", "A payment can be declined", { hint: "A decline can lead to a new try, under a new idempotency key." }),
  form.get("has.declines") && [
    grid(form.text("declines.statuses", "Statuses that mean a decline", { hint: "Such as 402, 422." })),
    rows(form, "declines.retry_after", {
      legend: "New tries",
      noun: "try",
      blank: "P3D",
      hint: "When the last try is declined, the run fails.",
      fields: (path, number) => form.duration(path, `Wait after decline ${number}`, { required: true }),
    }),
  ],
  form.check("has.wait", "The outcome can come later", { hint: "After a 202, the run waits for a report of its outcome." }),
  form.get("has.wait") &&
    grid(
      form.duration("wait.timeout", "Wait for the report", { required: true, hint: "Then the check is asked, or the run needs review." }),
      form.duration("wait.heartbeat", "Longest silence", { placeholder: "No limit", at: "wait", hint: "For work that sends heartbeats." }),
    ),
];

/** @param {AnyForm} form */
const speed = (form) => [
  grid(
    form.text("concurrency", "Calls at once", WHOLE),
    form.text("calls_per_second", "Calls a second", { type: "number", min: 0, step: "any", placeholder: "No limit" }),
    form.text("records_per_call", "Records in a call", { ...WHOLE, hint: "Above 1, a file's records are sent as lists." }),
  ),
  form.check("breaker", "Slow or stop the calls while the endpoint is failing"),
];
