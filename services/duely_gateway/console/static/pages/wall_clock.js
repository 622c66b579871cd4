// Wall-clock times, as text such as "2027-01-31T09:00:00", and the dates and months that they start with.

export const WEEKDAYS = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];
const MONTHS = ["January", "February", "March", "April", "May", "June", "July", "August", "September", "October", "November", "December"];
const CITY = /^(?:Africa|America|Antarctica|Asia|Atlantic|Australia|Europe|Indian|Pacific)\/(?:.+\/)?(.+)$/;
const DAY = 86_400_000;
/** @type {Map<string, Intl.DateTimeFormat>} */
const formats = new Map();

/** @param {number} first @param {number} last */
export const range = (first, last) => Array.from({ length: last - first + 1 }, (_, index) => first + index);

/** @param {string} zone */
export function zoneWords(zone) {
  return zone === "UTC" ? zone : `${zone.match(CITY)?.[1].replaceAll("_", " ") ?? zone} time`;
}

/** @param {string | number} instant @param {string} timeZone */
export function wallAt(instant, timeZone) {
  // Swedish writes dates as ISO 8601 does.
  const format = formats.get(timeZone) ?? new Intl.DateTimeFormat("sv-SE", { dateStyle: "short", timeStyle: "medium", timeZone });
  formats.set(timeZone, format);
  return format.format(new Date(instant)).replace(" ", "T");
}

/** @param {string} wall */
export const dateOf = (wall) => wall.slice(0, 10);

/** @param {string} zone */
export const todayIn = (zone) => dateOf(wallAt(Date.now(), zone));

/** A Date whose UTC fields are the wall's. An offset is dropped. @param {string} wall */
export const fieldsOf = (wall) => new Date(`${wall.slice(0, 19)}${"0000-01-01T00:00:00".slice(wall.length)}Z`);

/** @param {string} wall */
const monthOf = (wall) => MONTHS[Number(wall.slice(5, 7)) - 1];
/** @param {string} wall */
export const monthName = (wall) => `${monthOf(wall)} ${wall.slice(0, 4)}`;
/** @param {string} wall */
export const fullDate = (wall) => `${Number(wall.slice(8, 10))} ${monthOf(wall).slice(0, 3)} ${wall.slice(0, 4)}`;
/** @param {string} wall */
export const dayName = (wall) => `${WEEKDAYS[fieldsOf(wall).getUTCDay()].slice(0, 3)} ${fullDate(wall)}`;
/** @param {string} wall */
export const clock = (wall) => fieldsOf(wall).toISOString().slice(11, 19).replace(/:00$/, "");
/** @param {string} wall */
export const dayAndClock = (wall) => `${dayName(wall)}, ${clock(wall)}`;

/** "2 Aug 2027", with the time of day unless that is midnight. @param {string} instant @param {string} zone */
export function boundary(instant, zone) {
  const wall = wallAt(instant, zone);
  return clock(wall) === "00:00" ? fullDate(wall) : `${fullDate(wall)} at ${clock(wall)}`;
}

/** @param {string} date @param {number} days */
export const dayAfter = (date, days = 1) => dateOf(new Date(Number(fieldsOf(date)) + days * DAY).toISOString());

/** @param {string} month @param {number} months */
export function monthAfter(month, months) {
  const first = fieldsOf(month);
  first.setUTCMonth(first.getUTCMonth() + months);
  return first.toISOString().slice(0, 7);
}
