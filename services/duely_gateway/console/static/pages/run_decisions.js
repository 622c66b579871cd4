// What a person may do to a run, each behind a confirmation. The API says which of them it would accept.

import { ApiError, get, hasStatus, invalid, post } from "../api.js";
import { button, confirm } from "../dialogs.js";
import { h } from "../dom.js";
import { stringify } from "../exact.js";
import { Form } from "../forms.js";
import { code, fold, notice, time, toast } from "../widgets.js";
import { money } from "./run_money.js";
import { gist, nameOf } from "./run_table.js";
import { jobNotice, plainRefusal, remarkFields, remarkOf, VERDICTS, verdictOf } from "./run_words.js";

/** @typedef {import("./run.js").Run} Run */
/** @typedef {import("./run_words.js").Choice} Choice */

/** `after` is told whether a verdict was given. @param {Run} run @param {(isSettled: boolean) => unknown} after */
export function decisions(run, after) {
  /** @param {Choice[]} choices @param {string} text @param {(run: Run) => Promise<boolean>} ask @param {string | false} [kind] */
  const offer = (choices, text, ask, kind) =>
    choices.some((choice) => run.actions.includes(choice)) &&
    button(text, async () => after((await ask(run)) && ask === resolve), kind || undefined, { key: text });
  const isFailed = run.state === "failed";
  return [
    offer(VERDICTS, "Resolve", resolve, run.state === "needs_review" && "primary"),
    offer(["reconcile"], run.state === "waiting" ? "Ask the check now" : "Ask the check again", reconcile),
    offer(["retry"], isFailed ? "Retry" : run.declined ? "Try again now" : "Retry now", retry, isFailed && "primary"),
    offer(["cancel"], "Cancel the run", cancel, "danger"),
  ];
}

/** @param {Run} run */
function resolve(run) {
  const steps = run.steps_in_doubt;
  const form = new Form({ verdict: "", step: steps[0]?.name ?? "", result: "", note: "", by: "" });
  const isEarly = run.state !== "waiting" && !steps[0]?.undo && run.deadline && new Date(run.deadline) > new Date();
  const content = () => [
    isEarly && notice("warn", "The call may still take effect until ", time(run.deadline), ". Before then, you can only say that it has."),
    steps.length > 1 &&
      form.select(
        "step",
        "The verdict is on",
        steps.map(({ name }) => [name, `The step ${name}`]),
      ),
    form.radios(
      "verdict",
      question(run),
      answers(run).filter(([choice]) => run.actions.includes(choice)),
      { required: true, at: ["outcome", "retry"] },
    ),
    form.values.verdict === "not_applied_retry" && jobNotice([run]),
    form.values.verdict === "applied" &&
      !steps[0]?.undo &&
      form.area("result", "Result, as JSON (optional)", { rows: 2, hint: "What the call would have returned." }),
  ];
  const send = () => {
    const { verdict, step } = form.values;
    const result = verdict === "applied" ? form.json("result") : null;
    // The attempt that was on the screen: someone else may have retried the run since.
    return post(
      "/v1/runs/{id}/resolve",
      { id: run.id },
      { ...verdictOf(verdict), result, attempt: run.attempt, step: step || null, ...remarkOf(form) },
    );
  };
  return decide(run, form, "Resolve this run", content, { action: "Confirm", send, done: "Resolved" });
}

/** @param {Run} run */
function question({ steps_in_doubt: steps, attempt }) {
  if (steps[0]?.undo) return ["Has the step ", code(steps[0].name), " been undone?"];
  if (steps.length === 1) return ["Did the step ", code(steps[0].name), " take effect?"];
  return steps.length || attempt < 2 ? "Did it take effect?" : `Did any of its ${attempt} attempts take effect?`;
}

/** @param {Run} run @returns {[Choice, string, string][]} */
function answers({ steps_in_doubt: steps, cancelling, batch_id }) {
  if (steps[0]?.undo) {
    return [
      ["applied", "Yes, it has been undone", "Any earlier steps are undone next."],
      ["not_applied_retry", "No, run its undo again", "If it was undone after all, that will happen twice."],
    ];
  }
  const afterStep = cancelling ? "No further step is run, as the run was cancelled." : "The handler goes on from that step.";
  return [
    [
      "applied",
      "Yes, it took effect",
      steps.length > 1 ? "The other steps then need their verdicts." : steps.length ? afterStep : "The run ends as done.",
    ],
    ["not_applied", "No, and leave it there", batch_id ? "The record fails, and its batch can run it again." : "No further call is made."],
    ["not_applied_retry", "No, and try it again", "If it did take effect after all, it will happen twice."],
  ];
}

/** A second press after a lost reply, or a dialog that a colleague has overtaken, must not make one more call. @param {Run} run */
async function stillAsSeen({ id, attempt, decisions }) {
  const now = await get("/v1/runs/{id}", { id });
  if (now.attempt !== attempt || now.decisions.length > decisions.length)
    throw new ApiError(
      409,
      "This run has been tried or decided since you opened this, so nothing more was done. Go back, and look at it again.",
    );
}

/** @param {Run} run */
function reconcile(run) {
  const form = new Form({ note: "", by: "" });
  const what =
    run.state === "waiting"
      ? "If the check says that it is still pending, the run goes on waiting."
      : "If the check says that it had no effect, the run may be called again.";
  const send = () => stillAsSeen(run).then(() => post("/v1/runs/{id}/reconcile", { id: run.id }, remarkOf(form)));
  return decide(run, form, "Ask the check?", () => [h("p", null, what), jobNotice([run])], {
    action: "Ask",
    send,
    done: "Asked the check about",
  });
}

/** @param {Run} run */
function retry(run) {
  const payload = stringify(run.payload, 2);
  const form = new Form({ payload, note: "", by: "" });
  const isNew = () => form.values.payload !== payload;
  function what() {
    if (isNew()) return "It is called with the new payload, under a new idempotency key.";
    if (run.declined) return `Try ${run.try} was declined. The next is made now, under a new idempotency key.`;
    if (run.state === "retrying") return "Its next attempt is brought forward.";
    if (run.steps.some(({ state }) => state === "undone"))
      return "It gets a fresh allowance of attempts, and the steps that were undone run again.";
    return "It gets a fresh allowance of attempts, under the same idempotency key.";
  }
  const wasClosed = run.state === "failed" && run.decisions.at(-1)?.action === "resolve";
  const content = () => [
    h("p", null, what()),
    wasClosed && notice("warn", "A person closed this run. Make sure that it has not been paid in some other way since."),
    jobNotice([run]),
    !run.batch_id && (run.state === "failed" || run.declined) && fold("Change the payload", form.area("payload", "Payload, as JSON")),
  ];
  async function send() {
    const given = isNew() ? form.json("payload") : null;
    if (isNew() && given === null) throw invalid("payload", "cannot be empty");
    await stillAsSeen(run);
    return post("/v1/runs/{id}/retry", { id: run.id }, { payload: given, ...remarkOf(form) });
  }
  return decide(run, form, run.declined ? "Make a new try now?" : "Retry this run?", content, {
    action: run.declined ? "Try again" : "Retry",
    send,
    done: "Retried",
  });
}

/** @param {Run} run */
function cancel(run) {
  const form = new Form({ note: "", by: "" });
  const inReview = run.state === "needs_review" && "It is not called again. It stays in review until you say whether it took effect.";
  const what =
    run.state === "waiting"
      ? "Its call has been accepted, and may still take effect. The run goes on waiting for its report, and gets no further try."
      : "It gets no further attempt. A call that is under way cannot be taken back. If it may have taken effect, it goes to review.";
  const send = () => post("/v1/runs/{id}/cancel", { id: run.id }, remarkOf(form));
  return decide(run, form, "Cancel this run?", () => h("p", null, inReview || what), {
    action: "Cancel the run",
    send,
    done: "Cancelled",
    kind: "danger",
    dismiss: "Keep it",
  });
}

/**
 * @param {Run} run @param {Form<any>} form @param {string} title @param {() => View} content
 * @param {{ action: string, send: () => Promise<unknown>, done: string, kind?: string, dismiss?: string }} options
 */
function decide(run, form, title, content, { send, done, ...options }) {
  const about = h(
    "div",
    { class: "run-summary" },
    h("strong", null, nameOf(run), run.amounts.length > 0 && ` for ${money(run.amounts)}`),
    h("p", { class: "muted" }, gist(run.payload)),
  );
  async function submit() {
    await send().catch((error) => {
      throw hasStatus(error, 409) ? new ApiError(409, plainRefusal(error.message)) : error;
    });
    toast(`${done} “${nameOf(run)}”.`);
  }
  return confirm(title, () => [about, content(), remarkFields(form)], { form, submit, ...options });
}
