// Numbers, times and names as people read them.

/** @param {number} n */
export const count = (n) => Number(n).toLocaleString("en");

/** @param {number} n @param {string} one */
export const counted = (n, one, many = `${one}s`) => `${count(n)} ${Number(n) === 1 ? one : many}`;

/** @param {string} text */
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** "needs_review" becomes "Needs review". @param {string} name */
export const label = (name) => capital(name.replaceAll("_", " "));

/** "1234.50" becomes "1,234.50". It works on the text, so no digit changes. @param {unknown} exact */
export const amount = (exact) => String(exact).replace(/^-?\d+(?=\.\d+$|$)/, (whole) => whole.replace(/\B(?=(\d{3})+$)/g, ","));

export const localZone = Intl.DateTimeFormat().resolvedOptions().timeZone;

// Making a format takes far longer than using one, and a list has many times.
/** @type {Map<string, Intl.DateTimeFormat>} */
const formats = new Map();

/** @param {string | number | Date} instant */
export function moment(instant, timeZone = localZone) {
  const format = formats.get(timeZone) ?? new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "medium", timeZone });
  formats.set(timeZone, format);
  return format.format(new Date(instant));
}

/** @param {number} seconds */
export function span(seconds) {
  if (seconds < 1) return `${Math.round(seconds * 1000)} ms`;
  /** @type {[number, string][]} */
  const units = [
    [86400, "d"],
    [3600, "h"],
    [60, "min"],
  ];
  const [size, name] = units.find(([size]) => seconds >= size) ?? [1, "s"];
  return `${Number((seconds / size).toFixed(1))} ${name}`;
}

/** @param {string | number | Date} first @param {string | number | Date} last */
export const secondsBetween = (first, last) => (Number(new Date(last)) - Number(new Date(first))) / 1000;
