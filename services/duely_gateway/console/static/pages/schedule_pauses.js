// Pausing a schedule now or from a date, calling that off, and resuming it.

import { invalid, post, remove } from "../api.js";
import { confirm } from "../dialogs.js";
import { h } from "../dom.js";
import { Form } from "../forms.js";
import { notice } from "../widgets.js";
import { counted } from "../words.js";
import { boundary, clock, dayAfter, dayAndClock, dayName, fullDate, todayIn, wallAt, zoneWords } from "./wall_clock.js";

/** @typedef {Schema<"Schedule">} Schedule */
/** @typedef {import("./upcoming.js").Coming} Coming */
/** @typedef {{ from?: string | null, until?: string | null }} Pause */

const NAMED = 6;

/** @param {Schedule} schedule @param {string} wall */
export function isPausedAt({ state, paused_until, pauses, timezone }, wall) {
  /** @param {Pause} pause */
  const covers = ({ from, until }) => (!from || wallAt(from, timezone) <= wall) && (!until || wall < wallAt(until, timezone));
  return (state === "paused" && covers({ until: paused_until })) || pauses.some(covers);
}

/** "from 2 Aug 2027 to 15 Aug 2027". An end at midnight is said as the last day before it. @param {Pause} pause @param {string} zone */
export function pauseWords({ from, until }, zone) {
  const end = until && wallAt(until, zone);
  const to = !end
    ? "until it is resumed"
    : clock(end) === "00:00"
      ? `to the end of ${fullDate(dayAfter(end, -1))}`
      : `until ${boundary(until, zone)}`;
  return from ? `from ${boundary(from, zone)} ${to}` : to;
}

/** Why Duely paused a schedule, in the console's words. @param {string} error */
export const pauseCause = (error) =>
  error
    .replace(/^pause_after_failures: /, "")
    .replace(/\ba cycle\b/, "an order")
    .replace(/\bcycle(s?)\b/, "order$1")
    .replace(/\.$/, "");

/** @param {{ due: string }[]} orders */
const dates = (orders) =>
  orders
    .slice(0, NAMED)
    .map(({ due }) => dayName(due))
    .join(", ") + (orders.length > NAMED ? ", …" : "");

/** `orders` is whether this key may give the pause an end. @param {Schedule} schedule @param {Coming} coming @param {boolean} orders */
export function pause(schedule, { items, more }, orders) {
  const zone = schedule.timezone;
  const form = new Form({ from: "", until: "" });
  const { values } = form;
  // A rule that fires several times a day is paused between two times, and any other for whole days.
  const byDay = !/^\d{4}-\d\d-\d\dT/.test(items[0]?.cycle ?? "");
  const isPaused = schedule.state === "paused";
  // A pause from today would replace the one that is on, and could cut it short.
  const earliest = dayAfter(todayIn(zone), isPaused ? 1 : 0);
  const picker = byDay
    ? { type: "date", min: earliest, max: "8999-12-31" }
    : { type: "datetime-local", min: `${earliest}T00:00`, max: "8999-12-31T00:00" };
  const until = () => (byDay && values.until ? dayAfter(values.until) : values.until);

  function effect() {
    const end = until();
    const running = items.filter((one) => !one.skip && !one.paused && one.due >= values.from);
    const skipped = running.filter(({ due }) => !end || due < end);
    const next = running[skipped.length];
    if (!end)
      return `No order will run until you resume it.${skipped.length ? ` The first to be skipped is that of ${dayName(skipped[0].due)}.` : ""}`;
    if (more && !next) return "Every order in that time is skipped.";
    return [
      skipped.length
        ? `This skips ${counted(skipped.length, "order")}${byDay ? `: ${dates(skipped)}` : ""}.`
        : "No order falls in that time.",
      next && ` It goes on by itself, with the order of ${dayAndClock(next.due)}.`,
      skipped.length > 0 && Boolean(schedule.max_runs) && " Skips are not counted, so the plan ends later.",
    ];
  }

  async function submit() {
    if (values.until && until() <= values.from) throw invalid("until", "must not be before the pause begins");
    await post("/v1/schedules/{id}/pause", { id: schedule.id }, { from: values.from || undefined, until: until() || undefined });
  }

  const replaced = () =>
    schedule.pauses.find(({ from }) => wallAt(from, zone) === values.from + "0000-00-00T00:00:00".slice(values.from.length));
  return confirm(
    "Pause this schedule",
    () => [
      h(
        "p",
        null,
        "Orders that fall in a pause are skipped, and do not run later. Runs that have already begun go on, with their retries.",
      ),
      h(
        "div",
        { class: "side" },
        form.text("from", byDay ? "First day" : "From", {
          ...picker,
          required: isPaused,
          hint: `In ${zoneWords(zone)}.${isPaused ? "" : " Empty means now."}`,
        }),
        orders && form.text("until", byDay ? "Last day" : "Until", { ...picker, hint: "Empty means until you resume it." }),
      ),
      h("div", { role: "status" }, notice("plain", effect(), replaced() && " It replaces the pause that is booked from that day.")),
    ],
    { form, submit, action: () => (values.from > todayIn(zone) ? "Book the pause" : "Pause now") },
  );
}

/** @param {Schedule} schedule @param {Schedule["pauses"][number]} booked */
export function callOffPause({ id, timezone }, booked) {
  const submit = () => remove("/v1/schedules/{id}/pauses/{start}", { id, start: booked.from });
  const words = `The orders ${booked.until ? pauseWords(booked, timezone) : `from ${boundary(booked.from, timezone)}`} will run, unless another pause covers them.`;
  return confirm("Call off this pause?", h("p", null, words), { action: "Call off the pause", dismiss: "Keep the pause", submit });
}

/** @param {Schedule} schedule @param {Coming} coming */
export function resume({ id, pauses, timezone }, { items }) {
  const next = items.find((one) => !one.skip);
  return confirm(
    "Resume this schedule?",
    [
      h(
        "p",
        null,
        next && `It goes on with the order of ${dayAndClock(next.due)}. `,
        "Orders that it skipped meanwhile do not run, unless you backfill them.",
      ),
      pauses.length > 0 &&
        notice(
          "warn",
          `This also calls off what is booked: the pause ${pauses.map((one) => pauseWords(one, timezone)).join(", and the pause ")}.`,
        ),
    ],
    { action: "Resume", dismiss: "Keep it paused", submit: () => post("/v1/schedules/{id}/resume", { id }) },
  );
}
