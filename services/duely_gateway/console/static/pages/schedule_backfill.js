// Running past orders that did not run. They are always listed before the button that starts them.

import { ApiError, invalid, post } from "../api.js";
import { confirm } from "../dialogs.js";
import { h } from "../dom.js";
import { Form } from "../forms.js";
import { notice, toast } from "../widgets.js";
import { count, counted } from "../words.js";
import { DATE } from "./schedule_fields.js";
import { jobHold } from "./schedule_standing.js";
import { boundary, dateOf, dayAndClock, todayIn, wallAt } from "./wall_clock.js";

const LINES = 12;

/** `skip` is an entry of the history, whose orders it starts with. @param {import("./schedule_standing.js").Shown} shown @param {Schema<"PastOccurrence">} [skip] */
export async function backfill({ schedule, job }, skip) {
  const { id, timezone: zone } = schedule;
  /** @param {string} instant */
  const day = (instant) => dateOf(wallAt(instant, zone));
  let exact = skip && { from: skip.nominal_at, until: skip.until ?? skip.nominal_at };
  /** What the range as it stands would run. @type {Schema<"PastOccurrence">[] | undefined} */
  let listed;
  const form = new Form(
    { from: exact ? day(exact.from) : "", until: exact ? day(exact.until) : todayIn(zone) },
    { onchange: () => (listed = exact = undefined), guard: false },
  );

  /** @param {{ from: string, until: string }} range @param {boolean} dry_run */
  async function send(range, dry_run) {
    try {
      return (await post("/v1/schedules/{id}/backfill", { id }, { ...range, dry_run })).items;
    } catch (error) {
      if (error instanceof ApiError) {
        error.message = error.message.replace(/\d{4}-\d\d-\d\dT[\d:.]+Z/g, (instant) => boundary(instant, zone));
        error.inDoubt &&= !dry_run;
      }
      throw error;
    }
  }

  async function list() {
    const asked = exact ?? { ...form.values };
    if (asked.until < asked.from) throw invalid("until", "must not be before the first day");
    const found = await send(asked, true);
    if (asked === exact || (asked.from === form.values.from && asked.until === form.values.until)) listed = found;
    return false;
  }

  async function submit() {
    if (!listed?.length) return list();
    // Only the range that was seen: more orders may have been skipped since.
    const times = listed.map((one) => one.nominal_at).sort((one, other) => Date.parse(one) - Date.parse(other));
    const started = await send({ from: times[0], until: times[times.length - 1] }, false);
    toast(started.length ? `Started ${counted(started.length, "order")}.` : "Those orders had already been started.");
  }

  /** @param {Schema<"PastOccurrence">[]} orders */
  function summary(orders) {
    if (!orders.length) return notice("plain", "No order in that time is left to run.");
    const older = orders.filter((one) => Date.parse(one.nominal_at) < Date.parse(schedule.created_at)).length;
    const hold = jobHold(job);
    return [
      h("h3", null, `${counted(orders.length, "order")} would run now`),
      h(
        "ol",
        { class: "occurrences" },
        orders.slice(0, LINES).map((one) => h("li", { key: one.nominal_at }, dayAndClock(wallAt(one.nominal_at, zone)))),
      ),
      orders.length > LINES && h("p", { class: "muted" }, `And ${count(orders.length - LINES)} more.`),
      older > 0 &&
        notice(
          "warn",
          `${counted(older, "order")} here ${older === 1 ? "is" : "are"} from before this schedule was made. Check that nothing was paid elsewhere.`,
        ),
      Boolean(schedule.max_runs) &&
        notice(
          "warn",
          `A backfill does not count towards the plan's ${counted(Number(schedule.max_runs), "order")}, so these come on top.`,
        ),
      hold && notice("warn", hold),
    ];
  }

  if (exact) await list().catch((error) => form.show(error));
  await confirm(
    "Backfill past orders",
    () => [
      h(
        "p",
        null,
        "This runs orders that were missed or paused, each with the payload of its own date. It leaves out those that ran, and those that were skipped by hand.",
      ),
      h(
        "div",
        { class: "side" },
        form.text("from", "First day", { ...DATE, max: todayIn(zone), required: true }),
        form.text("until", "Last day", { ...DATE, max: todayIn(zone), required: true }),
      ),
      h("div", { class: "stack", role: "status" }, listed && summary(listed)),
    ],
    {
      form,
      submit,
      action: () => (listed?.length ? `Run ${counted(listed.length, "order")} now` : "List the orders"),
      startOnDismiss: Boolean(skip),
    },
  );
}
