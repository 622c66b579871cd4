// What a schedule has to come: its next orders, beside a calendar.

import { get, nullIfGone } from "../api.js";
import { button } from "../dialogs.js";
import { h } from "../dom.js";
import { card, empty, notice } from "../widgets.js";
import { count } from "../words.js";
import { monthGrid } from "./month_grid.js";
import { occurrenceButtons } from "./occurrence_actions.js";
import { MARKS, mark, marked, occurrenceLine } from "./occurrences.js";
import { isPausedAt } from "./schedule_pauses.js";
import { dateOf, dayAndClock, dayName, monthAfter, monthName, todayIn, zoneWords } from "./wall_clock.js";

/** @typedef {import("./occurrences.js").Order} Order */
/** @typedef {import("./schedule_standing.js").Shown} Shown */
/** `more` says that the orders go on after `items`. @typedef {{ items: Order[], more: boolean }} Coming */

const LINES = 8;
const FIRST_PAGE = 100;
// The API lists from now on, so a far day of an every-second rule is out of reach. This covers a month of quarter-hours.
const PAGES_AT_ONCE = 3;

/** @param {Page} page @param {() => Shown} shown */
export async function upcoming(page, shown) {
  /** @type {{ month?: string, day?: string }} */
  let chosen = {};
  let [lines, pages] = [LINES, PAGES_AT_ONCE];
  /** @param {Order[]} items */
  const monthOf = (items) => chosen.month ?? items[0].due.slice(0, 7);
  /** @param {Coming} coming */
  const fallsShort = ({ items, more }) => more && items[items.length - 1].due.slice(0, 7) <= monthOf(items);

  async function read() {
    const { schedule } = shown();
    /** @type {Coming} */
    const found = { items: [], more: false };
    /** @type {string | null | undefined} */
    let cursor;
    // A rule that cannot be computed has nothing to list.
    if (schedule.description.startsWith("It cannot run") || schedule.state === "deleted") return found;
    for (let read = 0; read === 0 || (read <= pages && (fallsShort(found) || (found.more && found.items.length < lines))); read++) {
      const query = { id: schedule.id, skipped: true, paused: true, limit: read ? 1000 : FIRST_PAGE, cursor };
      /** @type {Reply<"get", "/v1/schedules/{id}/upcoming"> | null} */
      const reply = await get("/v1/schedules/{id}/upcoming", query).catch(nullIfGone);
      found.items.push(...(reply?.items ?? []).map((one) => marked(one, schedule)));
      cursor = reply?.next_cursor;
      found.more = Boolean(cursor);
    }
    return found;
  }
  const coming = await page.load(read, { every: ({ items }) => (items.length > FIRST_PAGE ? 60 : 10) });

  /** @param {typeof chosen} next */
  async function choose(next) {
    [chosen, lines] = [next, LINES];
    if (fallsShort(coming.value)) await coming.reload();
  }

  function calendar() {
    const { schedule } = shown();
    const { items, more } = coming.value;
    const [month, today, last] = [monthOf(items), todayIn(schedule.timezone), items[items.length - 1].due];
    const isFirst = month <= today.slice(0, 7);
    /** @param {string} date */
    const isPaused = (date) => isPausedAt(schedule, `${date}T00:00:00`) && isPausedAt(schedule, `${date}T23:59:59`);
    const kinds = new Set(items.map(({ kind }) => kind));
    async function listMore() {
      pages += PAGES_AT_ONCE;
      await coming.reload();
    }
    return h(
      "div",
      { class: "stack" },
      h(
        "div",
        { class: "row months" },
        h("h3", { "aria-live": "polite" }, monthName(month)),
        h(
          "button",
          {
            type: "button",
            "aria-label": "Previous month",
            "aria-disabled": isFirst,
            onclick: () => isFirst || choose({ month: monthAfter(month, -1) }),
          },
          "←",
        ),
        h("button", { type: "button", "aria-label": "Next month", onclick: () => choose({ month: monthAfter(month, 1) }) }, "→"),
      ),
      monthGrid(items, {
        month,
        day: chosen.day,
        today,
        cut: more ? dateOf(last) : undefined,
        isPaused,
        choose: (day) => choose({ month, day }),
      }),
      kinds.size > 1 &&
        h(
          "div",
          { class: "row", role: "group", "aria-label": "Legend" },
          Object.keys(MARKS)
            .filter((kind) => kinds.has(kind))
            .map((kind) => mark(kind)),
        ),
      fallsShort(coming.value) &&
        notice(
          "plain",
          h("p", null, `The next ${count(items.length)} orders are listed, up to ${dayAndClock(last)}.`),
          button("List more", listMore),
        ),
    );
  }

  function list() {
    const { schedule } = shown();
    const { items, more } = coming.value;
    const { month = "", day } = chosen;
    const wanted = items.filter(({ due }) => (day ? due.startsWith(day) : due >= month));
    const later = wanted.length > 0 && wanted[0] !== items[0];
    async function showMore() {
      lines *= 3;
      if (more && items.length < lines) await coming.reload();
    }
    return h(
      "div",
      { class: "stack" },
      h(
        "div",
        { class: "row months" },
        h("h3", null, day ? dayName(day) : later || !wanted.length ? `From ${monthName(month)}` : "Next orders"),
        h("span", { class: "muted" }, zoneWords(schedule.timezone)),
      ),
      wanted.length
        ? h(
            "ol",
            { class: "occurrences", "aria-label": "Next orders" },
            wanted.slice(0, lines).map((one) => occurrenceLine(one, schedule.payload, occurrenceButtons(page, shown(), one, items))),
          )
        : h("p", { class: "muted" }, more ? "These are not listed yet." : "No order is left to come."),
      h(
        "div",
        { class: "row" },
        wanted.length > lines && button("Show more", showMore),
        (day || wanted[0] !== items[0]) && button("Back to the next orders", () => choose({})),
      ),
    );
  }

  function nothing() {
    const { error, state } = shown().schedule;
    return empty(
      "No order is left to come",
      state !== "done" && error ? "Edit the timing to start it again." : "To go on, edit its rule, its end or its number of orders.",
    );
  }

  return {
    get coming() {
      return coming.value;
    },
    reload: coming.reload,
    view: () => card("Coming up", coming.value.items.length ? h("div", { class: "upcoming" }, list(), calendar()) : nothing()),
  };
}
