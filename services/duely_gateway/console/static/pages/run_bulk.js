// One decision on many runs. It is made on exactly the runs, and the attempts, that its dialog has counted.

import { all, post } from "../api.js";
import { button, confirm, tell } from "../dialogs.js";
import { h, redraw } from "../dom.js";
import { Form } from "../forms.js";
import { may } from "../roles.js";
import { table } from "../table.js";
import { link, notice, toast } from "../widgets.js";
import { count, counted } from "../words.js";
import { allows, KINDS } from "./run_bulk_kinds.js";
import { moneyOfJobs } from "./run_money.js";
import { asFilter, nameOf, reason } from "./run_table.js";
import { jobNotice, plainRefusal, remarkFields, remarkOf, verdictOf } from "./run_words.js";

/** @typedef {import("./run_table.js").Row} Row */
/** @typedef {import("./run_words.js").Choice} Choice */
/** @typedef {import("./run_bulk_kinds.js").Kind} Kind */
/** @typedef {Schema<"ResolvedItem">} Result */

const MOST_RUNS = 10_000;
const AT_ONCE = 250;

/**
 * The parts of a list's view that let its runs be selected and acted on.
 * @param {Page} page @param {Awaited<ReturnType<typeof import("./run_table.js").runList>>} source
 */
export function bulkActions(page, { rows, fixed, groups }) {
  /** @param {import("../list.js").Chosen<Row>} chosen */
  function actions(chosen) {
    // A run's deadline may have passed since it was ticked. A later attempt must not take the place of the one that was seen.
    const ticked = chosen.items.map((run) => rows.items.find(({ id, attempt }) => id === run.id && attempt === run.attempt) ?? run);
    const unseen = chosen.all
      ? groups().filter(({ job_id, state }) => !rows.items.some((run) => run.job_id === job_id && run.state === state))
      : [];
    const offered = /** @type {Kind[]} */ (Object.keys(KINDS)).filter((kind) => {
      const { choices, states } = KINDS[kind];
      const isOpen = kind === "resolve" ? may("approve", "operate") : may("operate");
      return (
        (chosen.all ? rows.items : ticked).some((run) => allows(run, choices)) ||
        (isOpen && unseen.some(({ state }) => states.includes(state)))
      );
    });
    /** @param {Kind} kind */
    async function act(kind) {
      if (await decideMany(page, kind, chosen.all ? await matching(kind, { ...chosen.query, ...fixed }) : ticked)) chosen.clear();
    }
    return [
      offered.map((kind) => button(`${KINDS[kind].verb}…`, () => act(kind), kind === "cancel" ? "danger" : undefined, { key: kind })),
      !offered.length && h("span", { class: "muted" }, "Nothing can be done to these together."),
      !chosen.all && h("span", { class: "muted run-sum" }, moneyOfJobs(ticked)),
    ];
  }
  const isOfUse =
    rows.items.some((run) => run.bulk_actions.length) ||
    groups().some(({ state }) => Object.values(KINDS).some(({ states }) => states.includes(state)));
  return { actions: may("approve", "operate") && isOfUse && actions, nameOf };
}

/** The runs of a filter that are in a state for this, with one more if there are too many. @param {Kind} kind @param {Record<string, string>} query */
export async function matching(kind, query) {
  const filter = asFilter(query);
  // Of the runs in review, only those that a restore put there can be cancelled.
  const states = kind === "cancel" && query.state === "needs_review" ? [query.state] : KINDS[kind].states;
  const state = states.filter((one) => filter.state?.includes(one) ?? true);
  return state.length ? /** @type {Row[]} */ (await all("/v1/runs", { ...filter, state, include: "actions" }, MOST_RUNS + 1)) : [];
}

/** Resolves to whether anything was sent. @param {Page} page @param {Kind} kind @param {Row[]} found */
export async function decideMany(page, kind, found) {
  const { verb, done, choices, means, passedOver } = KINDS[kind];
  const runs = found.slice(0, MOST_RUNS);
  if (page.signal.aborted) return false;
  if (!runs.some((run) => allows(run, choices))) {
    await tell(`There is nothing to ${verb.toLowerCase()}`, h("p", null, passedOver));
    await page.refresh();
    return false;
  }
  /** @type {Form<{ verdict: string, sure: boolean, note: string, by: string }>} */
  const form = new Form(
    { verdict: "", sure: false, note: "", by: "" },
    { guard: false, onchange: (name) => name === "verdict" && (form.values.sure = false) },
  );
  const verdict = () => /** @type {Choice} */ (form.values.verdict);
  const taken = once(() => runs.filter((run) => allows(run, verdict() ? [verdict()] : choices)), verdict);
  const summary = once(() => summaryOf(taken()), verdict);
  const leftOut = once(() => passedOverNotice(runs, taken(), passedOver), verdict);
  /** Kept when a request fails, so that a second press sends only the rest. @type {Map<string, Result>} */
  const results = new Map();
  let wasSent = false;

  async function submit() {
    const waiting = taken().filter(({ id }) => !results.has(id));
    const [said, remark] = [verdictOf(verdict()), remarkOf(form)];
    for (let start = 0; start < waiting.length; start += AT_ONCE) {
      const some = waiting.slice(start, start + AT_ONCE);
      wasSent = true;
      const reply = await (kind === "resolve"
        ? post(
            "/v1/runs/resolve",
            {},
            { items: some.map(({ id, attempt, steps_in_doubt }) => ({ id, attempt, step: steps_in_doubt[0]?.name, ...said, ...remark })) },
          )
        : post(
            "/v1/runs/decide",
            {},
            { action: kind, ...remark, items: some.map(({ id, attempt }) => (kind === "cancel" ? { id } : { id, attempt })) },
          ));
      for (const result of reply.items) results.set(result.id, result);
      redraw();
    }
  }

  const content = () => [
    summary(),
    found.length > MOST_RUNS && notice("warn", `More runs match. These are the latest ${count(MOST_RUNS)}, so repeat this for the rest.`),
    kind === "resolve" ? form.radios("verdict", "Did they take effect?", answers(runs), { required: true }) : h("p", null, means),
    leftOut(),
    (kind === "retry" || verdict() === "not_applied_retry") && jobNotice(taken()),
    verdict() === "not_applied_retry" && form.check("sure", "I have checked that none of these took effect", { required: true }),
    remarkFields(form),
    results.size > 0 && h("p", { role: "status" }, `${count(results.size)} of ${count(taken().length)} have been sent.`),
  ];
  const action = () => `${verb} ${counted(taken().length, "run")}`;
  await confirm(`${verb} ${runs.length === 1 ? "this run" : "these runs"}?`, content, {
    form,
    action,
    submit,
    kind: kind === "cancel" ? "danger" : "primary",
    dismiss: kind === "cancel" ? "Keep them" : "Go back",
  });
  // Even after a failure, whose request may have taken effect.
  await page.refresh();
  await report(done, runs, results);
  // After a lost reply too: "all that match" would now take in the runs that were called again and are in doubt again.
  return wasSent;
}

/** Works `make` out again only when `key` changes, since a dialog is drawn at every keystroke. @template T @param {() => T} make @param {() => string} key */
function once(make, key) {
  /** @type {[string, T] | undefined} */
  let kept;
  return () => {
    if (kept?.[0] !== key()) kept = [key(), make()];
    return kept[1];
  };
}

/** @param {Row[]} runs */
function summaryOf(runs) {
  /** @type {Map<string, number>} */
  const groups = new Map();
  for (const { job, cause, steps_in_doubt } of runs) {
    const text = [job, steps_in_doubt[0] && `step ${steps_in_doubt[0].name}`, cause].filter(Boolean).join(" · ");
    groups.set(text, (groups.get(text) ?? 0) + 1);
  }
  const lines = [...groups].sort(([, one], [, other]) => other - one).map(([text, n]) => h("li", null, `${count(n)} of ${text}`));
  const sum = moneyOfJobs(runs);
  return h(
    "div",
    { class: "run-summary", role: "status" },
    h("strong", null, counted(runs.length, "run"), sum && ` for ${sum}`),
    h("ul", { class: "muted" }, lines.slice(0, 5), lines.length > 5 && h("li", null, `and ${counted(lines.length - 5, "smaller group")}`)),
  );
}

/** @param {Row[]} runs @param {Row[]} taken @param {string} why */
function passedOverNotice(runs, taken, why) {
  const chosen = new Set(taken);
  const others = runs.filter((run) => !chosen.has(run));
  const names = `${others.slice(0, 3).map(nameOf).join(", ")}${others.length > 3 ? " and more" : ""}`;
  return (
    others.length > 0 &&
    notice(
      "plain",
      h("p", null, h("strong", null, `${counted(others.length, "other run")} will be left unchanged: `), names),
      h("p", null, why),
    )
  );
}

/** @param {Row[]} runs */
function answers(runs) {
  /** @type {[Choice, string, string][]} */
  const texts = [
    ["applied", "Yes, they took effect", "Each ends as done, or goes on from the step that was in doubt."],
    ["not_applied", "No, and leave them there", "No further call is made for them."],
    ["not_applied_retry", "No, and try them again", "One that did take effect after all will happen twice."],
  ];
  return texts.filter(([choice]) => runs.some((run) => allows(run, [choice])));
}

/** @param {string} done @param {Row[]} runs @param {Map<string, Result>} results */
async function report(done, runs, results) {
  const refused = runs.filter(({ id }) => (results.get(id)?.status ?? 200) !== 200);
  const text = `${done} ${counted(results.size - refused.length, "run")}.`;
  if (!refused.length) return results.size && toast(text);
  /** @type {import("../table.js").Columns<Row>} */
  const columns = {
    Run: (run) => link(`/runs/${run.id}`, nameOf(run)),
    Why: (run) => reason(plainRefusal(results.get(run.id)?.error ?? "")),
  };
  const rest = refused.length > 100 && h("p", { class: "muted" }, "These are the first 100.");
  await tell(
    `${counted(refused.length, "run")} could not be changed`,
    [h("p", null, text), table(columns, refused.slice(0, 100), { name: "Refusals" }), rest],
    { wide: true },
  );
}
