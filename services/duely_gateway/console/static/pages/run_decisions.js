// What a person may do to a run, each behind a confirmation.

import { JsonText, post } from "../api.js";
import { h } from "../dom.js";
import { button, confirm, field, input, select } from "../forms.js";
import { may } from "../roles.js";
import { code, notice, time, toast } from "../widgets.js";
import { checkUrl } from "./job_words.js";

const UNFINISHED = ["scheduled", "started", "waiting", "retrying", "reconciling"];

// The one step whose effect is in doubt, if there is just one.
export const openStep = ({ steps_in_doubt: steps }) => steps.length === 1 && !steps[0].undo && steps[0];

// The name of the step whose undo did not finish.
export const undoInDoubt = (run) => run.steps_in_doubt.find((step) => step.undo)?.name;

// `job` is null if it has been deleted.
export function decisions(page, run, job) {
  const offer = (text, ask, kind) => mayAsk(ask, job) && button(text, async () => (await ask(run)) && page.reload(), kind);
  if (undoInDoubt(run)) return [offer("Resolve", resolveUndo, "primary")];
  // The API does not say whether a handler has a check.
  const mayHaveCheck = Boolean(job && (job.handler || checkUrl(job)));
  // Between steps, as while they are undone, nothing is in question.
  const isInQuestion = !run.steps.length || run.steps_in_doubt.length > 0;
  return [
    run.state === "needs_review" && [mayHaveCheck && offer("Ask the check again", reconcile), offer("Resolve", resolve, "primary")],
    run.state === "waiting" && [mayHaveCheck && offer("Ask the check now", askNow), isInQuestion && offer("Resolve", resolve)],
    run.state === "reconciling" && isInQuestion && offer("Resolve", resolve),
    run.state === "retrying" && (run.declined ? offer("Try again now", tryAgain) : offer("Retry now", hurry)),
    run.state === "failed" && !run.batch_id && job && offer("Retry", run.declined ? tryAgain : retry, "primary"),
    UNFINISHED.includes(run.state) && !run.cancelling && offer("Cancel the run", cancel, "danger"),
  ];
}

// With a second approver, an operate key cannot have a payment made again, nor say that it had no effect.
function mayAsk(ask, job) {
  const isGuarded = job?.files.second_approver;
  if ([resolve, resolveUndo].includes(ask)) return isGuarded ? may("approve") : may("approve", "operate");
  return may(isGuarded && [retry, tryAgain].includes(ask) ? "admin" : "operate");
}

function resolve(run) {
  const step = openStep(run);
  const names = run.steps_in_doubt.map(({ name }) => [name, `The step ${name}`]);
  const which = names.length > 1 && field("The verdict is on", select("step", names, names[0][0]));
  const afterStep = run.cancelling ? "No further step is run, as the run was cancelled." : "The handler goes on from that step.";
  const afterYes = which ? "The other steps then need their verdicts." : step ? afterStep : "The run ends as done.";
  const result = field("Result, as JSON (optional)", h("textarea", { name: "result", rows: 2 }), "What the call would have returned.");
  const choices = h("fieldset", { class: "stack", onchange: ({ target }) => (result.hidden = target.value !== "applied") },
    h("legend", null, step ? ["Did the step ", code(step.name), " take effect?"] : which ? "Did it take effect?" : `Did attempt ${run.attempt} take effect?`),
    choice("applied", "Yes, it took effect", afterYes),
    run.state === "needs_review" && [
      choice("not_applied", "No, and leave it there", run.batch_id ? "The record fails, and a redrive can run it again." : "No further call is made."),
      choice("retry", "No, and try it again", "If it did take effect after all, it will happen twice."),
    ]);
  result.hidden = true;
  const early = run.state !== "waiting" && new Date(run.deadline) > new Date();
  const warning = early && notice("warn", "The call may still take effect until ", time(run.deadline), ". Before then, you can only say that it has.");
  return decide(run, "resolve", "Resolve this run", [warning, which, choices, result], "Confirm", ({ verdict, result, step: chosen }) => ({
    outcome: verdict === "applied" ? "applied" : "not_applied",
    retry: verdict === "retry",
    result: verdict === "applied" ? new JsonText(result, "result") : undefined,
    // Someone else may have retried the run while this dialog was open.
    attempt: run.attempt,
    step: step ? step.name : chosen || undefined,
  }));
}

function resolveUndo(run) {
  const step = undoInDoubt(run);
  const choices = h("fieldset", { class: "stack" },
    h("legend", null, "Has the step ", code(step), " been undone?"),
    choice("applied", "Yes, it has been undone", "Any earlier steps are undone next."),
    choice("not_applied", "No, run its undo again", "If it was undone after all, that will happen twice."));
  return decide(run, "resolve", "Resolve this run", choices, "Confirm", ({ verdict }) => ({ outcome: verdict, retry: verdict !== "applied", attempt: run.attempt, step }));
}

const choice = (value, text, hint) => field(text, input("verdict", { type: "radio", value, required: true }), hint);

const reconcile = (run) =>
  decide(run, "reconcile", "Ask the check again?", h("p", null, "If the check says that it had no effect, the run may be tried again."), "Ask");

const askNow = (run) =>
  decide(run, "reconcile", "Ask the check now?", h("p", null, "If the check says that it is still pending, the run goes on waiting."), "Ask");

const tryAgain = (run) =>
  decide(run, "retry", "Make a new try now?", h("p", null, `Try ${run.try} was declined. The next is made now, under a new idempotency key.`), "Try again");

function retry(run) {
  const what = run.steps.some((step) => step.state === "undone")
    ? "It gets a fresh allowance of attempts, and the steps that were undone run again."
    : "It gets a fresh allowance of attempts, under the same idempotency key.";
  return decide(run, "retry", "Retry this run?", h("p", null, what), "Retry");
}

const hurry = (run) =>
  decide(run, "retry", "Retry this run now?", h("p", null, "Its next attempt is brought forward."), "Retry");

function cancel(run) {
  const what = run.state === "waiting"
    ? "Its call has been accepted, and may still take effect. The run goes on waiting for its report, and gets no further try. The reply to a heartbeat tells the job of the cancel."
    : "It gets no further attempt. A call that is under way cannot be taken back. If it may have taken effect, it goes to review.";
  return decide(run, "cancel", "Cancel this run?", h("p", null, what), "Cancel the run");
}

function decide(run, route, title, content, action, fieldsOf = () => ({})) {
  const remark = [field("Note (optional)", input("note", { maxlength: 2000 })), field("Your name (optional)", input("by", { maxlength: 200 }))];
  async function submit(values) {
    await post(`/v1/runs/${run.id}/${route}`, { ...fieldsOf(values), note: values.note || null, by: values.by || null });
    toast("Your decision is recorded.");
  }
  return confirm(title, [content, remark], { action, submit });
}
