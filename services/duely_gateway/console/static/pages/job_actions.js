// What can be done to a job. Each asks first, and says what will follow.

import { all, get, post, remove } from "../api.js";
import { confirm } from "../dialogs.js";
import { h } from "../dom.js";
import { Form } from "../forms.js";
import { me } from "../roles.js";
import { code, facts, link, notice, toast } from "../widgets.js";
import { count, counted } from "../words.js";
import { stateOf } from "./job_words.js";
import { moneyOfJobs } from "./run_money.js";
import { destination } from "./subscription_words.js";

/** @typedef {Schema<"Job">} Job */

const USES_COUNTED = 100;
const USES_NAMED = 5;

const paragraph = (/** @type {View[]} */ ...text) => h("p", null, text);

/** @param {Page} page @param {Job} job */
export async function pause(page, job) {
  const what = "Calls in flight finish. Other runs wait, and schedules go on adding to them, until you resume the job.";
  await confirm(`Pause ${job.name}?`, paragraph(what), {
    action: "Pause job",
    submit: () => post("/v1/jobs/{job}/pause", { job: job.id }),
  });
  await page.refresh();
}

/** @param {Job} job @param {"scheduled" | "retrying"} state */
async function waiting(job, state) {
  const { count: n, more, groups } = await get("/v1/runs/totals", { job: job.id, state });
  const sum = !more && moneyOfJobs(groups);
  const runs = more ? `Over ${count(n)} runs` : counted(n, "run");
  return n > 0 && [link(`/runs?job=${job.id}&state=${state}`, runs), sum && ` (${sum})`, n === 1 ? " waits" : " wait"];
}

/** For a job that is down too, which a resume has tried at once. @param {Page} page @param {Job} job */
export async function resume(page, job) {
  const [fresh, retrying, batches] = await Promise.all([
    waiting(job, "scheduled"),
    waiting(job, "retrying"),
    // A job must still be resumable while the batch service is away.
    all("/v1/batches", { job: job.id, state: ["processing"] }).catch(() => null),
  ]);
  const inProgress = `/batches?job=${job.id}&state=processing`;
  const form = new Form({ retry_now: false }, { guard: false });
  const down = job.health.state === "down";
  const when = me.recovery === "held" ? "once the operator ends the hold" : down ? "once that succeeds" : "now";
  const content = () => [
    down && paragraph("The job is down, so Duely first makes one call. It may be a real order."),
    fresh
      ? paragraph(
          fresh,
          ` for a first attempt. What is due starts ${when}${job.expires_after ? ", unless it has expired" : ""}. Cancel first any that you no longer want.`,
        )
      : paragraph("No run waits for its first attempt."),
    batches?.length !== 0 &&
      paragraph(
        link(inProgress, batches ? `${counted(batches.length, "batch", "batches")} in progress` : "Any batch in progress"),
        " will go on too, and may have records that are not counted above.",
      ),
    retrying && [
      paragraph(retrying, " for a retry. A retry whose time has passed starts too, and any other keeps its time."),
      form.check("retry_now", "Bring the retries forward too", { hint: "A declined payment still waits for the time of its next try." }),
    ],
  ];
  const submit = () => post("/v1/jobs/{job}/resume", { job: job.id }, form.values);
  const [title, action] = job.paused ? [`Resume ${job.name}?`, "Resume job"] : [`Try ${job.name} now?`, "Try it now"];
  await confirm(title, content, { form, action, submit, startOnDismiss: true });
  await page.refresh();
}

/** @param {Page} page @param {Job} job @param {string} idempotencyKey */
export function runNow(page, job, idempotencyKey) {
  const form = new Form({ payload: "{}", external_id: "" });
  async function submit() {
    /** @type {any} */
    const order = { job: job.id, payload: form.json("payload"), external_id: form.values.external_id.trim() || null };
    page.go(`/runs/${(await post("/v1/runs", {}, order, { idempotencyKey })).id}`);
  }
  const waits = {
    paused: "It waits until the job is resumed.",
    down: "It may wait, as the job is down.",
    slowed: "It may wait, as the job is slowed.",
    active: "It starts at once.",
  };
  const content = () => [
    paragraph("This is a real run. ", me.recovery === "held" ? "It waits until the operator ends the hold." : waits[stateOf(job)]),
    form.area("payload", "Payload", { rows: 6, hint: "JSON. Its numbers are sent exactly as you type them." }),
    form.text("external_id", "Reference (optional)", { hint: "You can search for the run by it." }),
  ];
  return confirm(`Run ${job.name} now?`, content, { form, action: "Run it", submit });
}

/** @param {Job} job */
export function preview(job) {
  /** @type {Schema<"PreviewedCall"> | undefined} */
  let call;
  const form = new Form({ payload: "{}" }, { guard: false, onchange: () => (call = undefined) });
  async function submit() {
    call = await post("/v1/jobs/{job}/preview", { job: job.id }, /** @type {any} */ ({ payload: form.json("payload") }));
    return false;
  }
  const content = () => [
    paragraph("See the request that a run would send, with its secrets hidden. Nothing is called."),
    form.area("payload", "Payload"),
    h(
      "div",
      { class: "stack", role: "status" },
      call && [
        paragraph(h("strong", null, code(`${call.method} ${call.url}`))),
        facts(Object.fromEntries(Object.entries(call.headers).map(([name, value]) => [name, code(value)]))),
        call.body && h("pre", { tabindex: 0 }, call.body),
      ],
    ),
  ];
  return confirm(`Preview a call of ${job.name}`, content, { form, action: "Show the request", dismiss: "Close", submit, wide: true });
}

/** @param {Page} page @param {Job} job */
export async function erase(page, job) {
  const [schedules, everySubscription] = await Promise.all([
    all("/v1/schedules", { job: [job.id], state: ["active", "paused"] }, USES_COUNTED + 1),
    all("/v1/subscriptions"),
  ]);
  const subscriptions = everySubscription.filter(({ job_id }) => job_id === job.id);
  const uses = [
    schedules.length > USES_COUNTED ? `over ${USES_COUNTED} schedules` : schedules.length && counted(schedules.length, "schedule"),
    subscriptions.length && counted(subscriptions.length, "subscription"),
  ]
    .filter(Boolean)
    .join(" and ");
  const named = [
    ...schedules.slice(0, USES_NAMED).map(({ id, external_id }) => link(`/schedules/${id}`, `Schedule ${external_id ?? id.slice(0, 8)}`)),
    schedules.length > USES_NAMED && link(`/schedules?job=${job.id}`, "All its schedules"),
    ...subscriptions.slice(0, USES_NAMED).map((one) => link(`/subscriptions/${one.id}`, `Subscription ${destination(one)}`)),
  ];
  const form = new Form({ cascade: false }, { guard: false });
  const content = () => [
    paragraph("Its waiting runs are cancelled, and so is every later run of its batches. Past runs stay in the history."),
    uses && [
      paragraph(h("strong", null, `It is in use by ${uses}.`)),
      h(
        "ul",
        { class: "uses" },
        named.map((one) => one && h("li", null, one)),
      ),
      form.check("cascade", `Delete ${uses} too`, { required: true }),
    ],
    notice("bad", "This cannot be undone. To stop for a while, pause the job instead."),
  ];
  async function submit() {
    await remove("/v1/jobs/{job}", { job: job.id, cascade: form.values.cascade });
    toast(`${job.name} has been deleted.`);
    page.go("/jobs");
  }
  await confirm(`Delete ${job.name}?`, content, {
    form,
    action: "Delete job",
    kind: "danger",
    dismiss: "Keep it",
    submit,
    startOnDismiss: true,
  });
}
