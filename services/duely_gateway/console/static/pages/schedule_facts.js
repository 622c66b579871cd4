// A schedule at a glance, and its settings.

import { h } from "../dom.js";
import { lasting } from "../durations.js";
import { card, code, facts, json, labelList, link } from "../widgets.js";
import { capital, count, counted } from "../words.js";
import { inBrief } from "./payload_parts.js";
import { ON_MISSED, OVERLAP } from "./schedule_fields.js";
import { outcomeBadge } from "./schedule_standing.js";
import { boundary, dayAndClock, fullDate, wallAt } from "./wall_clock.js";

/** @param {Schema<"Schedule">} schedule @param {ItemOf<"/v1/runs"> | undefined} run The latest. @param {import("./upcoming.js").Coming} coming */
export function glance(schedule, run, coming) {
  const { timezone: zone, max_runs, runs_before, last_success_at, state } = schedule;
  /** @param {string} instant */
  const when = (instant) => h("time", { datetime: instant }, dayAndClock(wallAt(instant, zone)));
  /** @param {string} name @param {View} value @param {...View} notes */
  const figure = (name, value, ...notes) =>
    h(
      "section",
      { class: "card", "aria-label": name },
      h("h2", null, name),
      h("p", { class: "figure" }, value),
      notes.map((note) => note && h("p", { class: "muted" }, note)),
    );
  const last = run ?? schedule.last_run;
  const next = coming.items.find((one) => !one.skip && !one.paused);
  const nextAt = state !== "deleted" && schedule.next_at;
  return h(
    "div",
    { class: "glance" },
    last
      ? figure(
          "Last order",
          [link(`/runs/${last.id}`, when(last.due_at)), " ", outcomeBadge(last)],
          run?.state !== "done" && capital(run?.error ?? ""),
          run?.state === "retrying" && run.next_at ? ["Next try: ", when(run.next_at)] : run?.waiting_for,
        )
      : figure("Last order", "None yet"),
    figure(
      "Next order",
      nextAt ? when(nextAt) : state === "paused" ? "None while it is paused" : "None",
      nextAt && next && inBrief(next.payload),
    ),
    figure(
      "Regular orders so far",
      count(schedule.runs) + (max_runs ? ` of ${count(max_runs)}` : ""),
      runs_before > 0 && `${count(runs_before)} paid elsewhere`,
      last_success_at && ["Last success: ", when(last_success_at)],
    ),
  );
}

/** @param {Schema<"Schedule">} schedule @param {import("./schedule_standing.js").ItsJob} job */
export function settings(schedule, job) {
  const { timezone: zone, calendar, payload, pause_after_failures } = schedule;
  const [[kind, rule]] = Object.entries(schedule.recurrence);
  const closed =
    calendar &&
    [
      calendar.holidays && `Weekends and holidays of ${calendar.holidays}`,
      calendar.bank && "its bank days",
      ...(calendar.dates ?? []),
    ].filter(Boolean);
  return card(
    "Details",
    facts({
      Job: job === null ? `${schedule.job} (deleted)` : link(`/jobs/${schedule.job_id}`, job?.name ?? schedule.job),
      Reference: schedule.external_id,
      Labels: labelList(schedule.labels),
      Rule: code(`${kind}: ${rule}`),
      "Time zone": zone,
      Start: kind !== "at" && fullDate(schedule.start_at),
      End: schedule.end_at && boundary(schedule.end_at, zone).replace(" at 23:59:59", ""),
      Closed: closed && closed.length > 0 && h("div", { class: "closed", tabindex: closed.length > 3 && 0 }, closed.join(", ")),
      Spread: schedule.jitter !== "PT0S" && `Up to ${lasting(schedule.jitter)} late`,
      "Overdue after": schedule.expect_done_within && lasting(schedule.expect_done_within),
      "Pauses itself": pause_after_failures && `After ${counted(pause_after_failures, "failed order")} in a row`,
      Reminder: schedule.remind_before && `${lasting(schedule.remind_before)} before`,
      Downtime: `${ON_MISSED[schedule.on_missed]}, if it was over ${lasting(schedule.missed_after)}`,
      "If one is unfinished": schedule.overlap !== "allow" && OVERLAP[schedule.overlap],
      Owner: schedule.owner,
      Id: code(schedule.id),
    }),
    payload !== null && [h("h3", null, "Payload"), json(payload)],
  );
}
