// One schedule: how it stands, what is to come, what has been, and what can be done to it.

import { all, get, hasStatus, newIdempotencyKey, nullIfGone, post, remove } from "../api.js";
import { button, confirm } from "../dialogs.js";
import { h } from "../dom.js";
import { may, mayOrder } from "../roles.js";
import { heading, linkButton, notice, toast } from "../widgets.js";
import { hasAmount, inBrief } from "./payload_parts.js";
import { backfill } from "./schedule_backfill.js";
import { glance, settings } from "./schedule_facts.js";
import { notices } from "./schedule_notices.js";
import { pause, resume } from "./schedule_pauses.js";
import { changePrice } from "./schedule_price.js";
import { jobHold, nameOf, stateBadges } from "./schedule_standing.js";
import { FIRST_ENTRIES, readHistory, timeline, unknownIfDown } from "./schedule_timeline.js";
import { upcoming } from "./upcoming.js";
import { boundary, wallAt } from "./wall_clock.js";

const BESIDE = {
  allow: "Its usual orders still run.",
  skip: "It is skipped if a run is unfinished, and a usual order is skipped while this one is.",
  queue: "It waits for any unfinished run, and the usual orders wait for it.",
};

/** A deleted schedule is only in the list. @param {string} id */
async function find(id) {
  try {
    return await get("/v1/schedules/{id}", { id });
  } catch (error) {
    const deleted = hasStatus(error, 404) && (await all("/v1/schedules", { q: id, state: ["deleted"] })).find((one) => one.id === id);
    if (deleted) return deleted;
    throw error;
  }
}

/** @param {Page} page */
export async function open(page) {
  const { id } = page;
  let size = FIRST_ENTRIES;
  let key = newIdempotencyKey();

  async function read() {
    const [schedule, history] = await Promise.all([find(id), readHistory(id, size)]);
    const job = await get("/v1/jobs/{job}", { job: schedule.job_id }).catch(nullIfGone).catch(unknownIfDown);
    return { schedule, history, job, orders: job ? mayOrder(job) : may("operate") };
  }
  const loaded = await page.load(read, {
    every: ({ schedule }) => (["scheduled", "reconciling"].includes(schedule.last_run?.state ?? "") ? 2 : 5),
  });
  const ahead = await upcoming(page, () => loaded.value);

  function showEarlier() {
    size *= 4;
    return loaded.reload();
  }

  /** @param {string} text @param {() => Promise<unknown>} ask @param {string} [done] @param {string} [kind] */
  function offer(text, ask, done, kind) {
    async function press() {
      if ((await ask()) && done) toast(done);
      await page.refresh();
    }
    return button(text, press, kind, { key: text });
  }

  function runNow() {
    const { schedule, job } = loaded.value;
    const [hold, brief] = [jobHold(job), inBrief(schedule.payload)];
    async function submit() {
      await post("/v1/schedules/{id}/trigger", { id }, undefined, { idempotencyKey: key });
      key = newIdempotencyKey();
    }
    return confirm(
      "Run an extra order now?",
      [
        h("p", null, `This starts one extra run of ${schedule.job}${brief && `, with ${brief}`}. ${BESIDE[schedule.overlap]}`),
        hold && notice("warn", hold),
      ],
      { action: "Run now", submit },
    );
  }

  function end() {
    const words = "No further order will run, and its runs that still wait are cancelled. Its history stays. This cannot be undone.";
    const submit = () => remove("/v1/schedules/{id}", { id }).catch(nullIfGone);
    return confirm("Delete this schedule?", h("p", null, words), {
      action: "Delete the schedule",
      dismiss: "Keep it",
      kind: "danger",
      submit,
    });
  }

  function actions() {
    const { schedule, job, orders } = loaded.value;
    const { state, timezone } = schedule;
    const canRun = orders && job !== null && !schedule.description.startsWith("It cannot run");
    const price = hasAmount(schedule.payload) ? "Change price" : "Change payload";
    return (
      may("operate") &&
      state !== "deleted" && [
        canRun && state === "paused" && offer("Resume", () => resume(schedule, ahead.coming), "The schedule is resumed.", "primary"),
        (state === "active" || schedule.paused_until) &&
          offer(state === "active" ? "Pause" : "Book a pause", () => pause(schedule, ahead.coming, orders), "The pause is saved."),
        canRun && state !== "done" && offer(price, () => changePrice(schedule, `${price} from a date`), "The change is saved."),
        orders && linkButton(`/schedules/${id}/edit`, "Edit"),
        canRun && offer("Run now", runNow, "The order has been started."),
        canRun && schedule.start_at < wallAt(Date.now(), timezone) && offer("Backfill", () => backfill(loaded.value)),
        offer("Delete", end, "The schedule is deleted.", "danger"),
      ]
    );
  }

  return () => {
    const { schedule, history, job } = loaded.value;
    const later = schedule.changes.filter(({ changed }) => changed.includes("timing")).at(-1);
    const note = (later ? `From ${boundary(later.effective_at, schedule.timezone)}: ` : "") + schedule.description;
    return [
      heading(nameOf(schedule), { back: ["/schedules", "Schedules"], state: stateBadges(schedule, job), note, actions: actions() }),
      notices(page, loaded.value, history.runs),
      glance(
        schedule,
        history.runs.find((run) => run.id === schedule.last_run?.id),
        ahead.coming,
      ),
      schedule.state !== "deleted" && ahead.view(),
      h("div", { class: "schedule-past" }, timeline(page, loaded.value, history, showEarlier), settings(schedule, job)),
    ];
  };
}
