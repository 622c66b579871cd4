// What a person must know of a schedule before anything else, each with what can be done about it.

import { button } from "../dialogs.js";
import { h } from "../dom.js";
import { link, notice, toast } from "../widgets.js";
import { capital } from "../words.js";
import { difference } from "./payload_parts.js";
import { callOffPause, pauseCause, pauseWords } from "./schedule_pauses.js";
import { callOffPrice, payloadBefore } from "./schedule_price.js";
import { jobHold, UNFINISHED } from "./schedule_standing.js";
import { boundary } from "./wall_clock.js";

/** @param {Page} page @param {import("./schedule_standing.js").Shown} shown @param {{ state: string }[]} runs The latest ones. */
export function notices(page, { schedule, job, orders }, runs) {
  const { id, state, error, overdue_since, paused_until, timezone: zone } = schedule;
  const waits = schedule.finishing || runs.some((run) => UNFINISHED.includes(run.state));
  const itsRuns = link(`/runs?schedule_id=${id}`, "See its runs");
  if (state === "deleted") {
    const when = schedule.deleted_at ? ` on ${boundary(schedule.deleted_at, zone)}` : "";
    return notice("plain", `This schedule was deleted${when}. `, waits && ["A run that had begun has yet to end. ", itsRuns]);
  }
  /** @param {string} tone @param {string} words @param {string} name @param {(() => Promise<boolean>) | false} ask */
  function booked(tone, words, name, ask) {
    async function press() {
      if (ask && (await ask())) toast("It is called off.");
      await page.refresh();
    }
    return notice(
      tone,
      h(
        "div",
        { key: name, class: "booked" },
        h("p", null, words),
        orders && ask && button("Call off", press, undefined, { "aria-label": `Call off ${name}` }),
      ),
    );
  }
  /** @param {typeof schedule.changes[number]} change */
  function waiting(change) {
    const from = boundary(change.effective_at, zone);
    const isTiming = change.changed.includes("timing");
    const differs = difference(payloadBefore(schedule, change), change.payload);
    const parts = [
      isTiming && `a new timing takes over. ${change.description.replace(/\.$/, "")}`,
      differs && `the payload changes: ${differs}`,
    ].filter((part) => part !== false && part !== "");
    const words = `From ${from}, ${parts.map((part, index) => (index ? capital(String(part)) : part)).join(". ")}.`;
    return parts.length > 0 && booked("busy", words, `the change from ${from}`, !isTiming && (() => callOffPrice(schedule, change)));
  }
  const hold = (state !== "done" || waits) && jobHold(job);
  return [
    job === null
      ? notice(
          state === "done" ? "plain" : "bad",
          `Its job, ${schedule.job}, has been deleted.`,
          state !== "done" && " Nothing runs until you edit the schedule, give it another job, and resume it.",
        )
      : error && notice("bad", whyPaused(schedule, error)),
    hold && notice("warn", hold, " ", link(`/jobs/${schedule.job_id}`, "Open the job")),
    overdue_since &&
      notice("bad", `Overdue since ${boundary(overdue_since, zone)}: an order was not done in time, and none has succeeded since.`),
    state === "done" &&
      waits &&
      notice("warn", "This schedule has ended, but runs of its own still wait, and may yet be carried out. ", itsRuns),
    state === "paused" && !error && notice("warn", `Paused ${pauseWords({ until: paused_until }, zone)}. Orders in the pause are skipped.`),
    schedule.pauses.map((one) =>
      booked("warn", `A pause is booked ${pauseWords(one, zone)}.`, `the pause from ${boundary(one.from, zone)}`, () =>
        callOffPause(schedule, one),
      ),
    ),
    schedule.changes.map(waiting),
  ];
}

/** @param {Schema<"Schedule">} schedule @param {string} error */
function whyPaused({ description }, error) {
  const cause = pauseCause(error);
  return `Duely paused this schedule: ${cause}. ${description.startsWith("It cannot run") ? "Edit its timing to go on." : "Put that right, and resume it."}`;
}
