// Creates a subscription, or edits one.

import { all, get, invalid, newIdempotencyKey, patch, post } from "../api.js";
import { changes, guardedSave } from "../changes.js";
import { h } from "../dom.js";
import { field } from "../fields.js";
import { Form } from "../forms.js";
import { me } from "../roles.js";
import { card, heading, linkButton, notice, toast } from "../widgets.js";
import { headerRows, KEPT, readHeaders, storedHeaders } from "./form_rows.js";
import { showSecret } from "./signing_secret.js";
import { destination, EVENTS } from "./subscription_words.js";

/** @typedef {import("./form_rows.js").AnyForm} AnyForm */
/** @typedef {Schema<"Subscription">} Subscription */

const NEED_A_PERSON = ["run.failed", "run.needs_review", "run.reversed", "schedule.overdue", "batch.held", "batch.failed", "job.down"];
const GROUPS = { run: "Runs", schedule: "Schedules", batch: "Batches", job: "Jobs" };
const NAMED = {
  name: "name",
  events: "events",
  job_id: "job",
  schedule_id: "schedule",
  webhook: "webhook",
  email: "addresses",
  listener: "listener",
  enabled: "enabled or disabled",
};

/** @param {Page} page */
export async function open(page) {
  const read = () => get("/v1/subscriptions/{id}", { id: page.id });
  const [stored, jobs] = await Promise.all([page.id ? read() : undefined, all("/v1/jobs")]);
  const form = new Form(valuesOf(stored));
  const before = settingsOf(form, stored);
  const back = stored ? [`/subscriptions/${stored.id}`, destination(stored)] : ["/subscriptions", "Subscriptions"];
  const idempotencyKey = newIdempotencyKey();
  /** @param {any} fields @param {string} etag */
  const write = (fields, etag) => patch("/v1/subscriptions/{id}", { id: page.id }, fields, { etag });
  const send = stored && guardedSave(stored, NAMED, { read, write });
  const jobOptions = [["", "All jobs"], ...jobs.map(({ id, name }) => [id, name])];
  if (stored?.job_id && !jobs.some(({ id }) => id === stored.job_id)) jobOptions.push([stored.job_id, `${stored.job} (deleted)`]);

  async function submit() {
    const settings = settingsOf(form, stored);
    if (!settings.events.length) throw invalid("events", "choose at least one event");
    if (send) {
      toast((await send((latest) => changes(before, settings, latest))) ? "The subscription has been saved." : "Nothing was changed.");
      return page.go(back[0]);
    }
    const created = await post("/v1/subscriptions", {}, settings, { idempotencyKey });
    if (form.values.kind === "webhook") await showSecret(created);
    page.go(`/subscriptions/${created.id}`);
  }

  return () => [
    heading(stored ? "Edit subscription" : "New subscription", { back }),
    stored?.owner &&
      notice("plain", `This subscription is kept by ${stored.owner}. The next “duely apply” of its file undoes what you change here.`),
    h(
      "div",
      { class: "set-up-editor" },
      form.view(
        [
          card("Where it sends", where(form, stored)),
          card(
            "What it sends",
            h(
              "div",
              { class: "field-grid" },
              form.select("job", "Job", jobOptions),
              form.text("schedule_id", "Only this schedule (optional)", {
                pattern: "\\s*[0-9a-fA-F\\-]{36}\\s*",
                hint: "The schedule's id, as its page shows it.",
              }),
            ),
            events(form),
          ),
        ],
        { action: stored ? "Save changes" : "Create subscription", submit, beside: linkButton(back[0], "Cancel") },
      ),
    ),
  ];
}

/** @param {Subscription} [stored] */
function valuesOf(stored) {
  const isSlack = stored?.webhook?.format === "slack";
  return {
    name: stored?.name ?? "",
    kind: stored?.email ? "email" : stored?.listener ? "listener" : isSlack ? "slack" : "webhook",
    webhook: { url: isSlack ? "" : (stored?.webhook?.url ?? ""), headers: storedHeaders(stored?.webhook?.headers) },
    slack: "",
    email: stored?.email?.to.join(", ") ?? "",
    listener: stored?.listener ?? "",
    job: stored?.job_id ?? "",
    schedule_id: stored?.schedule_id ?? "",
    events: stored?.events ?? NEED_A_PERSON,
  };
}

/** @param {AnyForm} form @param {Subscription} [stored] @returns {any} */
function settingsOf(form, stored) {
  const { name, kind, webhook, slack, email, listener, job, schedule_id, events } = form.values;
  const storedSlack = stored?.webhook?.format === "slack" ? stored.webhook : undefined;
  /** @type {Record<string, () => object>} */
  const webhooks = {
    webhook: () => ({ url: webhook.url.trim(), headers: readHeaders(form, "webhook.headers"), format: "cloudevents" }),
    slack: () => ({ url: slack.trim() || storedSlack?.url, headers: storedSlack?.headers ?? {}, format: "slack" }),
  };
  return {
    name: name.trim() || null,
    events,
    job: job || null,
    schedule_id: schedule_id.trim() || null,
    webhook: webhooks[kind]?.() ?? null,
    email: kind === "email" ? { to: email.split(/[\s,;]+/).filter(Boolean) } : null,
    listener: kind === "listener" ? listener.trim() : null,
  };
}

/** @param {AnyForm} form @param {Subscription} [stored] */
function where(form, stored) {
  const { kind } = form.values;
  const kinds = [
    ["webhook", "A webhook"],
    ["slack", "Slack"],
    (me.email_recipients.length > 0 || stored?.email) && ["email", "Email"],
    (me.handlers.length > 0 || stored?.listener) && ["listener", "A listener that the operator has installed"],
  ].filter((one) => Array.isArray(one));
  const hasSlack = stored?.webhook?.format === "slack";
  return [
    h(
      "div",
      { class: "field-grid" },
      form.text("name", "Name (optional)", { autofocus: !stored, placeholder: "Such as on-call" }),
      form.select("kind", "Send to", kinds, {
        hint: !me.email_recipients.length && "For email, ask the operator to allow your addresses.",
      }),
    ),
    kind === "webhook" && [
      stored &&
        stored.webhook?.format !== "cloudevents" &&
        notice("plain", "After saving, press Rotate secret to get the secret that signs the events."),
      form.text("webhook.url", "Webhook URL", {
        required: true,
        inputmode: "url",
        placeholder: "https://shop.example/events",
        hint: "It gets each event as a signed POST.",
      }),
      headerRows(form, "webhook.headers", "Values are stored encrypted, and never shown again."),
    ],
    kind === "slack" &&
      form.secret("slack", "Slack webhook URL", {
        at: "webhook.url",
        required: !hasSlack,
        placeholder: hasSlack && KEPT,
        hint: "Make an incoming webhook in Slack, and paste its URL. It is stored encrypted.",
      }),
    kind === "email" &&
      form.text("email", "Addresses", {
        required: true,
        at: ["email.to", ...Array.from({ length: 50 }, (_, at) => `email.to.${at}`)],
        hint: `With commas between them. The operator allows ${me.email_recipients.join(", ") || "none"}.`,
      }),
    kind === "listener" && form.text("listener", "Listener", { required: true }),
  ];
}

/** @param {AnyForm} form */
function events(form) {
  /** @type {string[]} */
  const chosen = form.values.events;
  /** A type that a wider pattern covers is shown as ticked. @param {string} type @returns {Attributes} */
  function box(type) {
    const covered = ["*", `${type.split(".")[0]}.*`].some((wider) => type !== "*" && wider !== type && chosen.includes(wider));
    const oninput = (/** @type {{ target: HTMLInputElement }} */ { target }) =>
      form.set("events", target.checked ? [...chosen, type] : chosen.filter((one) => one !== type));
    return { type: "checkbox", value: null, checked: covered || chosen.includes(type), disabled: covered, oninput };
  }
  const groups = Object.entries(GROUPS).map(([kind, legend]) =>
    h(
      "fieldset",
      { class: "stack" },
      h("legend", null, legend),
      Object.keys(EVENTS)
        .filter((type) => type.startsWith(`${kind}.`))
        .map((type) => field(EVENTS[type], h("input", { id: `event-${type}`, ...box(type) }))),
    ),
  );
  const missesReview = chosen.includes("run.failed") && !["run.needs_review", "run.*", "*"].some((type) => chosen.includes(type));
  return [
    form.field("events", EVENTS["*"], {}, (attributes) => h("input", { ...attributes, ...box("*") })),
    h("div", { class: "event-groups" }, groups),
    missesReview &&
      notice(
        "warn",
        "A run whose call is in doubt needs review, and does not fail. To hear of every run that goes wrong, tick “A run needs review” too.",
      ),
  ];
}
