// The inbox of runs that need a person, grouped by what went wrong.

import { all, withQuery } from "../api.js";
import { button } from "../dialogs.js";
import { h } from "../dom.js";
import { may } from "../roles.js";
import { table } from "../table.js";
import { clipped, empty, heading, link, time } from "../widgets.js";
import { count, counted } from "../words.js";
import { bulkActions, decideMany, matching } from "./run_bulk.js";
import { moneyOfJobs } from "./run_money.js";
import { amountOf, exportButton, jobOf, reason, runFilters, runList, who } from "./run_table.js";

const MOST_GROUPS = 8;
const IN_REVIEW = { state: "needs_review" };

/** @type {import("../table.js").Columns<import("./run_table.js").Row>} */
const COLUMNS = {
  For: (run) => who(run, { in: "review" }),
  Amount: amountOf,
  Job: jobOf,
  Due: (run) => time(run.due_at),
  "Why it is in doubt": (run) => reason(run.error),
};

/** @param {Page} page */
export async function open(page) {
  const [jobs, runs] = await Promise.all([all("/v1/jobs"), runList(page, IN_REVIEW)]);
  // The causes stand above the rows, and would push them from under the pointer if they came later.
  await runs.counted();

  /** @param {Schema<"RunGroup">} group */
  function filterOf({ job_id, cause }) {
    const { cursor: _, ...query } = page.query;
    return { ...query, job: job_id, cause: cause ?? "" };
  }

  /** @param {Schema<"RunGroup">} group */
  function resolveAll(group) {
    const isGuarded = jobs.find(({ id }) => id === group.job_id)?.files?.second_approver;
    const resolve = async () => {
      const found = await matching("resolve", { ...filterOf(group), ...IN_REVIEW });
      await decideMany(
        page,
        "resolve",
        found.filter(({ cause }) => cause === group.cause),
      );
    };
    return (isGuarded ? may("approve") : may("approve", "operate")) && button(group.count === 1 ? "Resolve…" : "Resolve all…", resolve);
  }

  function causes() {
    const groups = runs.groups();
    /** @type {import("../table.js").Columns<Schema<"RunGroup">>} */
    const columns = {
      Cause: (group) => (group.cause ? link(withQuery("/review", filterOf(group)), reason(group.cause)) : "None was recorded"),
      Job: (group) => clipped(group.job),
      Runs: (group) => count(group.count),
      Amount: (group) => moneyOfJobs([group]),
      _Actions: may("approve", "operate") && resolveAll,
    };
    return h(
      "section",
      { class: "stack" },
      h("h2", null, "By cause"),
      table(columns, groups.slice(0, MOST_GROUPS), {
        name: "Causes",
        key: ({ job_id, cause }) => `${job_id} ${cause}`,
        numeric: ["Runs", "Amount", "_Actions"],
      }),
      groups.length > MOST_GROUPS &&
        h("p", { class: "muted" }, `The runs below also have ${counted(groups.length - MOST_GROUPS, "rarer cause")}.`),
      h("h2", null, "One by one"),
    );
  }

  const none = () =>
    runs.rows.filtered
      ? empty("None of these needs review", "Others may.", link("/review", "Show the whole inbox"))
      : empty("Nothing needs review", "A run waits here when nobody can tell whether its call took effect.");
  return () => [
    heading("Review", { note: "These runs may or may not have taken effect. None is called again until you, or its check, can tell." }),
    (runs.rows.filtered || runs.rows.items.length > 0) && runFilters(page, jobs),
    runs.rows.items.length > 0 && runs.groups().length > 0 && causes(),
    runs.rows.view({
      columns: COLUMNS,
      numeric: ["Amount"],
      empty: none(),
      tools: exportButton(page, IN_REVIEW),
      ...bulkActions(page, runs),
    }),
  ];
}
