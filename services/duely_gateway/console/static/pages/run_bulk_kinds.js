// What can be done to many runs at once, and the words for it.

import { VERDICTS } from "./run_words.js";

/** @typedef {import("./run_table.js").Row} Row */
/** @typedef {import("./run_words.js").Choice} Choice */
/** @typedef {"resolve" | "reconcile" | "retry" | "cancel"} Kind */

/** @type {Record<Kind, { verb: string, done: string, states: string[], choices: Choice[], means?: string, passedOver: string }>} */
export const KINDS = {
  resolve: {
    verb: "Resolve",
    done: "Resolved",
    states: ["needs_review", "reconciling", "waiting"],
    choices: VERDICTS,
    passedOver:
      "A run cannot take this answer if it is not in doubt, if its call may still take effect, if it has expired, or if it needs a look of its own.",
  },
  reconcile: {
    verb: "Check",
    done: "Asked the check about",
    states: ["needs_review"],
    choices: ["reconcile"],
    means: "Duely asks each run's check whether it took effect. A run that did not may be called again.",
    passedOver: "Only a run in review can be checked, if its job has a check and no report contradicts it.",
  },
  retry: {
    verb: "Retry",
    done: "Retried",
    states: ["failed", "retrying"],
    choices: ["retry"],
    means: "A failed run is called again, with a fresh allowance of attempts. A run that waits for a retry is brought forward.",
    passedOver:
      "A run that a person has closed, or that waits after a decline or had a final one, is retried from its own page. A file's failed record is retried from its batch.",
  },
  cancel: {
    verb: "Cancel",
    done: "Cancelled",
    states: ["scheduled", "started", "waiting", "retrying", "reconciling"],
    choices: ["cancel"],
    means:
      "They get no further attempt. A call that is under way cannot be taken back, and a run that may have taken effect goes to review.",
    passedOver: "A run cannot be cancelled once it has ended or has been cancelled, nor in review unless a restore put it there.",
  },
};

/** @param {Row} run @param {Choice[]} choices */
export const allows = (run, choices) => choices.some((choice) => run.bulk_actions.includes(choice));
