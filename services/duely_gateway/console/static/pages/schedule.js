// One schedule: its facts, what is to come, what has been, and what can be done to it.

import { all, get, newIdempotencyKey, post, remove } from "../api.js";
import { fill, h } from "../dom.js";
import { lasting } from "../durations.js";
import { button, confirm, field, input } from "../forms.js";
import { may, mayOrder, me } from "../roles.js";
import { pagedTable } from "../table.js";
import { badge, card, code, empty, facts, heading, json, labelList, link, notice, time, toast } from "../widgets.js";
import { count, counted, label } from "../words.js";
import { ON_MISSED, OVERLAP } from "./schedule_fields.js";
import { upcoming } from "./upcoming.js";
import { dateAndClock, wallAt, zoneWords } from "./wall_clock.js";

const BACK = ["/schedules", "Schedules"];
const ORIGINS = { rule: "Run started by its rule", trigger: "Run started by hand", backfill: "Run started by a backfill" };
const BESIDE = {
  allow: "Its usual times still run.",
  skip: "It is skipped if a run is unfinished, and a usual time is skipped while this one is.",
  queue: "It waits for any unfinished run, and its usual times wait for it.",
};
const REASONS = { missed: "Missed in a downtime", paused: "Skipped while paused", override: "Skipped by hand", suspended: "Skipped in a suspension" };
// The fields that the heading, its buttons and the notices show.
const AT_THE_TOP = ["state", "description", "paused_until", "pauses", "changes", "overdue_since"];

export async function show(page) {
  const target = `/v1/schedules/${page.id}`;
  let schedule;
  try {
    schedule = await get(target);
  } catch (error) {
    if (error.status !== 404) throw error;
    // The history outlives the schedule. Where there is none, this is a 404 too.
    const deleted = (await all("/v1/schedules", { q: page.id, state: "deleted" })).find(({ id }) => id === page.id);
    const note = deleted && [`${deleted.description}. Deleted on `, time(deleted.deleted_at, deleted.timezone)];
    return [heading("A deleted schedule", { back: BACK, note }), deleted && summary(deleted), await past(deleted ?? { id: page.id, timezone: "UTC" })];
  }
  const orders = await mayOrderFor(schedule);
  const parts = [() => upcoming(page, schedule, orders), () => summary(schedule), () => past(schedule)];
  const places = (await Promise.all(parts.map((part) => part()))).map((content) => h("div", null, content));
  page.every(10, async () => {
    const [before, now] = [schedule, await get(target)];
    if (JSON.stringify(now) === JSON.stringify(before)) return;
    if (AT_THE_TOP.some((name) => JSON.stringify(now[name]) !== JSON.stringify(before[name]))) return page.reload();
    schedule = now;
    // A part that is in use is left as it is.
    const idle = (place) => !place.matches(":focus-within, :hover");
    for (const [index, place] of places.entries()) {
      const content = idle(place) && (await parts[index]());
      if (content && idle(place)) fill(place, content);
    }
  });
  const { state, external_id, job } = schedule;
  return [
    heading(external_id ?? job, { back: BACK, state, note: schedule.description, actions: may("operate") && actions(page, schedule, target, orders) }),
    notices(schedule),
    places,
  ];
}

// With a second approver, an operate key can only stop orders. A job that has been deleted has none.
async function mayOrderFor({ job_id }) {
  if (me.role !== "operate") return may("operate");
  return get(`/v1/jobs/${job_id}`).then(mayOrder, (error) => error.status === 404 || Promise.reject(error));
}

function notices({ error, overdue_since, paused_until, pauses, changes, timezone }) {
  const said = (instant) => `${dateAndClock(wallAt(instant, timezone))}, ${zoneWords(timezone)}`;
  const waiting = ({ effective_at, changed, description, payload }) => notice("busy",
    h("p", null, `A new ${changed.join(" and ")} will take over on ${said(effective_at)}. Earlier runs stay as they were.`),
    changed.includes("timing") && h("p", null, description),
    changed.includes("payload") && json(payload));
  return [
    error && notice("bad", whyPaused(error)),
    overdue_since && notice("bad", `Overdue since ${said(overdue_since)}: a run was not done in time, and none has succeeded since.`),
    paused_until && notice("warn", `Paused until ${said(paused_until)}. The times before then never run, and are not in the calendar.`),
    pauses.map(({ from, until }) => notice("warn", `A pause is booked from ${said(from)}, until ${until ? said(until) : "you resume it"}.`)),
    changes.map(waiting),
  ];
}

function whyPaused(error) {
  const cause = error.replace(/^pause_after_failures: /, "");
  const mend = cause !== error ? "Mend the cause, and resume it."
    : error === "its job was deleted" ? "Give it another job with “duely schedules edit --job”, and resume it."
    : "Edit its timing to go on.";
  return `Duely paused this schedule: ${cause}. ${mend}`;
}

function summary(schedule) {
  const { timezone, calendar, max_runs, last_run } = schedule;
  const [[kind, rule]] = Object.entries(schedule.recurrence);
  const closed = calendar && [calendar.holidays && `Weekends and holidays of ${calendar.holidays}`, calendar.bank && "its bank days", ...calendar.dates].filter(Boolean);
  return h("div", { class: "columns" },
    card("Timing", facts({
      "Next run": time(schedule.next_at, timezone) ?? "None",
      "Last run": last_run ? [link(`/runs/${last_run.id}`, time(last_run.due_at, timezone)), " ", badge(last_run.state)] : time(schedule.last_at, timezone),
      "Last success": time(schedule.last_success_at, timezone),
      "Overdue after": schedule.expect_done_within && `${lasting(schedule.expect_done_within)} from each due time`,
      Runs: count(schedule.runs) + (max_runs ? ` of at most ${count(max_runs)}` : ""),
      "Paid elsewhere": schedule.runs_before > 0 && `${count(schedule.runs_before)} of those`,
      Rule: code(`${kind}: ${rule}`),
      Zone: timezone,
      Start: kind !== "at" && dateAndClock(schedule.start_at),
      End: time(schedule.end_at, timezone),
      Closed: closed?.length > 0 && h("div", { class: "closed", tabindex: closed.length > 8 && 0 }, closed.join(", ")),
      Jitter: schedule.jitter !== "PT0S" && `Up to ${lasting(schedule.jitter)}`,
      Downtime: `${ON_MISSED[schedule.on_missed]}, if it was over ${lasting(schedule.missed_after)}`,
      Overlap: OVERLAP[schedule.overlap],
      "Pauses itself": schedule.pause_after_failures && `After ${counted(schedule.pause_after_failures, "failed run")} in a row`,
      Reminder: schedule.remind_before && `${lasting(schedule.remind_before)} before`,
    })),
    card("What runs",
      facts({
        Job: link(`/jobs/${schedule.job_id}`, schedule.job),
        "External id": schedule.external_id,
        Labels: labelList(schedule.labels),
        Owner: schedule.owner,
        Id: code(schedule.id),
        Created: time(schedule.created_at, timezone),
        Payload: schedule.payload === null && "None",
      }),
      schedule.payload !== null && [h("h3", null, "Payload"), json(schedule.payload)]));
}

async function past({ id, timezone }) {
  const columns = {
    Due: (one) => time(one.due_at, timezone),
    "What happened": (one) => (one.run_id ? link(`/runs/${one.run_id}`, ORIGINS[one.origin]) : REASONS[one.reason]),
    "Nominal time": (one) => [time(one.nominal_at, timezone), one.until && [" to ", time(one.until, timezone)]],
  };
  const none = empty("Nothing has been due yet", "Each run and each skip will be listed here.");
  return card("History",
    h("p", { class: "muted" }, `In ${zoneWords(timezone)}. `, link(`/runs?schedule_id=${id}`, "See its runs and how they ended")),
    await pagedTable(`/v1/schedules/${id}/occurrences`, { limit: 10 }, columns, none));
}

function actions(page, schedule, target, orders) {
  const say = (text) => h("p", null, text);
  // `ask` gives the dialog's content and its request, afresh each time that it opens.
  function asking(action, ask, done, { kind, title = `${action} this schedule?`, then = page.reload } = {}) {
    return button(action, async () => {
      const [content, submit] = ask();
      if (!(await confirm(title, content, { action, kind, submit }))) return;
      toast(done);
      await then();
    }, kind);
  }
  const key = newIdempotencyKey();
  const runNow = () => [
    say(`This starts one extra run of ${schedule.job}, with the schedule's payload. ${BESIDE[schedule.overlap]}`),
    () => post(`${target}/trigger`, undefined, key),
  ];
  const pause = () => [
    [
      say("Times that pass while it is paused are skipped, and do not run later. Runs that it has already started go on."),
      field("From", input("from", { type: "datetime-local" }), "Leave it empty to pause now."),
      orders && field("Until", input("until", { type: "datetime-local" }), `${label(zoneWords(schedule.timezone))}. Leave it empty to pause until you resume.`),
    ],
    ({ from, until }) => post(`${target}/pause`, { from: from || undefined, until: until || undefined }),
  ];
  const booked = schedule.pauses.length > 0 && say("Every pause that is booked is called off, so the times in it will run.");
  const resume = () => [
    [schedule.state === "paused" && say("It goes on from its next time. Those that passed meanwhile do not run."), booked],
    () => post(`${target}/resume`),
  ];
  const end = () => [say("Its runs that are still waiting are cancelled, and its history stays. This cannot be undone."), () => remove(target)];
  return [
    orders && asking("Run now", runNow, "The run has been started.", { title: "Run this schedule now?" }),
    schedule.state === "active" && asking("Pause", pause, "The pause is saved."),
    orders && schedule.state === "active" && booked && asking("Call off pauses", resume, "No pause is booked.", { title: "Call off the booked pauses?" }),
    orders && schedule.state === "paused" && asking("Resume", resume, "The schedule is resumed."),
    orders && h("a", { class: "button", href: `#/schedules/${schedule.id}/edit` }, "Edit"),
    asking("Delete", end, "The schedule is deleted.", { kind: "danger", then: () => page.go("/schedules") }),
  ];
}
