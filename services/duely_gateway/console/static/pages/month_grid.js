// One month of a schedule's orders, as a table of weeks.

import { h } from "../dom.js";
import { count } from "../words.js";
import { MARKS, mark } from "./occurrences.js";
import { clock, dateOf, dayAfter, dayName, fieldsOf, monthName, range, WEEKDAYS } from "./wall_clock.js";

/** @typedef {import("./occurrences.js").Order} Order */

/** @type {Record<string, number>} */
const ARROWS = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -7, ArrowDown: 7 };

/** @param {Order[]} items @param {(one: Order) => string} keyOf */
function grouped(items, keyOf) {
  /** @type {Map<string, Order[]>} */
  const groups = new Map();
  for (const one of items) groups.get(keyOf(one))?.push(one) ?? groups.set(keyOf(one), [one]);
  return groups;
}

/**
 * `cut` is the date on which `items` break off, if more are to come.
 * @param {Order[]} items
 * @param {{ month: string, day?: string, today: string, cut?: string, isPaused: (date: string) => boolean, choose: (day?: string) => void }} options
 */
export function monthGrid(items, { month, day, today, cut, isPaused, choose }) {
  const due = grouped(
    items.filter((one) => one.due.startsWith(month)),
    (one) => dateOf(one.due),
  );
  const stop = day && due.has(day) ? day : [...due.keys()][0];

  /** @param {string} date */
  function cell(date) {
    if (!date.startsWith(month)) return h("td", { class: "outside" });
    const number = h("span", { class: "number" }, Number(date.slice(8)));
    const attributes = { class: date < today ? "past" : isPaused(date) && "in-pause warn", "aria-current": date === today && "date" };
    if (cut && date > cut) return h("td", { class: "unlisted" }, h("div", null, number, h("small", { title: "Not listed yet" }, "?")));
    const orders = due.get(date);
    if (!orders) return h("td", attributes, h("div", null, number));
    const more = date === cut ? "+" : "";
    const kinds = [...grouped(orders, (one) => one.kind)].map(([kind, some]) => [
      kind,
      some.length === 1 && !more ? clock(some[0].due).slice(0, 5) : count(some.length) + (more || "×"),
    ]);
    const [weekday, , ...rest] = dayName(date).split(" ");
    const unseen = (/** @type {string} */ text) => h("span", { class: "unseen" }, text);
    const own = { type: "button", name: date, tabindex: date === stop ? 0 : -1, "aria-pressed": String(date === day) };
    return h(
      "td",
      attributes,
      h(
        "button",
        { ...own, onclick: () => choose(date === day ? undefined : date) },
        unseen(`${weekday} `),
        number,
        unseen(` ${rest.join(" ")}: `),
        kinds.map(([kind, text]) => [unseen(`${MARKS[kind][1]} `), mark(kind, text)]),
      ),
    );
  }

  const monday = dayAfter(`${month}-01`, -((fieldsOf(month).getUTCDay() + 6) % 7));
  const weeks = range(0, 5).map((week) => range(0, 6).map((weekday) => dayAfter(monday, week * 7 + weekday)));
  const names = [1, 2, 3, 4, 5, 6, 0].map((one) => h("th", { scope: "col", abbr: WEEKDAYS[one] }, WEEKDAYS[one].slice(0, 3)));
  return h(
    "table",
    { class: "month", "aria-label": monthName(month), onkeydown: move },
    h("thead", null, h("tr", null, names)),
    h(
      "tbody",
      null,
      weeks.filter(([first]) => first.slice(0, 7) <= month).map((week) => h("tr", null, week.map(cell))),
    ),
  );
}

/** The month is one stop for Tab. Arrows go between the days that have something. @param {KeyboardEvent & { currentTarget: Element, target: HTMLButtonElement }} event */
function move(event) {
  const step = ARROWS[event.key];
  if (!step) return;
  event.preventDefault();
  const days = [...event.currentTarget.querySelectorAll("button")];
  const goal = dayAfter(event.target.name, step);
  (step > 0 ? days.find(({ name }) => name >= goal) : days.reverse().find(({ name }) => name <= goal))?.focus();
}
