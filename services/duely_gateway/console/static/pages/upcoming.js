// What a schedule has to come: a month at a time, with the list of a month's or a day's occurrences.

import { get, withQuery } from "../api.js";
import { fill, h } from "../dom.js";
import { button } from "../forms.js";
import { may } from "../roles.js";
import { card, empty, notice } from "../widgets.js";
import { count } from "../words.js";
import { monthGrid } from "./month_grid.js";
import { MARKS, mark, marked, occurrenceButtons, occurrenceLine } from "./occurrences.js";
import { dateAndClock, dayName, monthAfter, monthName, wallAt, zoneWords } from "./wall_clock.js";

const LINES = 8;
// The API lists from now on, so a far day of an every-second rule is out of reach. This covers a month of quarter-hours.
const PAGES_AT_ONCE = 3;

export async function upcoming(page, schedule, orders) {
  const items = [];
  let cursor;
  async function read(limit) {
    const reply = await get(`/v1/schedules/${schedule.id}/upcoming`, { skipped: true, limit, cursor });
    items.push(...reply.items.map((one) => marked(one, schedule)));
    cursor = reply.next_cursor;
  }
  await read(100);
  if (!items.length) return card("Coming up", nothingComing(schedule));

  const today = wallAt(Date.now(), schedule.timezone).slice(0, 10);
  const fallsShort = (month) => cursor && items.at(-1).due.slice(0, 7) <= month;
  const [title, grid, rest, list] = [h("h3", { "aria-live": "polite" }), h("div"), h("div"), h("div", { class: "stack" })];
  let view = {};
  let lastVisit = Promise.resolve();

  // Visits run one at a time, since each visit goes on from the cursor of the one before.
  const queueVisit = (next) => (lastVisit = lastVisit.catch(() => {}).then(() => visit(next())));
  const earlier = button("←", () => queueVisit(() => ({ month: monthAfter(view.month, view.month > today.slice(0, 7) ? -1 : 0) })));
  const later = button("→", () => queueVisit(() => ({ month: monthAfter(view.month, 1) })));
  [earlier.ariaLabel, later.ariaLabel] = ["Previous month", "Next month"];

  async function visit(next) {
    for (let pages = 0; pages < PAGES_AT_ONCE && fallsShort(next.month); pages++) await read(1000);
    draw(next);
  }

  function draw({ month, day, lines = LINES }) {
    if (page.signal.aborted) return;
    // The view is kept in the address, so that the page comes back here after a skip.
    if (view.month) history.replaceState(null, "", `#${withQuery(page.path, { month, day })}`);
    view = page.query = { month, day };
    const focused = element.contains(document.activeElement) && document.activeElement;
    const cut = cursor ? items.at(-1).due.slice(0, 10) : undefined;
    const shown = items.filter((one) => one.due.startsWith(day ?? month));
    earlier.ariaDisabled = String(month <= today.slice(0, 7));
    fill(title, monthName(month));
    fill(grid, monthGrid(items, { month, day, today, cut, choose: (day) => draw({ month, day }) }));
    fill(rest, fallsShort(month) && notice("plain",
      h("p", null, `The next ${count(items.length)} occurrences are listed, up to ${dateAndClock(items.at(-1).due)}. More follow.`),
      button("List more", () => queueVisit(() => view))));
    fill(list,
      h("h3", null, day ? dayName(day) : `In ${monthName(month)}`),
      shown.length
        ? h("ol", { class: "occurrences" }, shown.slice(0, lines).map((one) => occurrenceLine(one, may("operate") && occurrenceButtons(schedule, one, page.reload, orders))))
        : nothingIn(month),
      shown.length > lines && button("Show more", () => {
        draw({ month, day, lines: lines * 4 });
        const first = list.querySelectorAll("li")[lines];
        (first.querySelector("button") ?? Object.assign(first, { tabIndex: -1 })).focus();
      }));
    if (focused && !focused.isConnected) (element.querySelector(`[name="${focused.name}"]`) ?? later).focus();
  }

  function nothingIn(month) {
    const next = items.find((one) => one.due.slice(0, 7) > month)?.due.slice(0, 7);
    return [
      h("p", { class: "muted" }, fallsShort(month) ? "These are not listed yet." : next ? "Nothing is to come." : "Nothing more is to come."),
      next && button(`Go to ${monthName(next)}`, () => queueVisit(() => ({ month: next }))),
    ];
  }

  const element = card("Coming up",
    h("div", { class: "upcoming" },
      h("div", { class: "stack" },
        h("div", { class: "row" }, earlier, later, title, h("span", { class: "muted" }, zoneWords(schedule.timezone))),
        grid, legend(schedule), rest),
      list));
  const { month, day } = page.query;
  const asked = /^\d{4}-(0[1-9]|1[0-2])$/.test(month) && month >= today.slice(0, 7);
  await visit(asked ? { month, day: day?.startsWith(month) ? day : undefined } : { month: items[0].due.slice(0, 7) });
  return element;
}

function legend({ calendar }) {
  return h("div", { class: "row legend", role: "group", "aria-label": "Legend" },
    Object.keys(MARKS).map((kind) => mark(kind)),
    h("small", null, "→ Went to another day"),
    calendar?.roll === "skip" && h("small", null, "Closed days have no occurrence, so they are blank."));
}

function nothingComing({ state, error }) {
  if (error) return empty("Nothing is to come", "Edit the timing to start it again.");
  if (state === "paused") return empty("Nothing runs while it is paused", "Resume it to see what is to come.");
  return empty("Nothing more is to come", "To go on, edit its rule, its end or its most runs.");
}
