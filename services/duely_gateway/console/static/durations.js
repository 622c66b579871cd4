// Durations as the API takes and gives them.

import { counted } from "./words.js";

/** @type {[number, string][]} */
export const UNITS = [
  [86400, "day"],
  [3600, "hour"],
  [60, "minute"],
  [1, "second"],
];

const ISO = /\bP(?=T?\d)(?:[\d.]+[YMWD])*(?:T(?:[\d.]+[HMS])+)?\b/g;

/** An ISO 8601 duration or a number of seconds, as its months and its other seconds. @param {string | number} duration */
function read(duration) {
  const typed = String(duration).trim().toUpperCase().replaceAll(",", ".");
  if (!typed.startsWith("P")) return { months: 0, seconds: Number(typed) };
  const [date, time = ""] = typed.split("T");
  /** @param {string} part @param {Record<string, number>} sizes */
  const sum = (part, sizes) => [...part.matchAll(/([\d.]+)(\D)/g)].reduce((all, [, n, unit]) => all + Number(n) * (sizes[unit] ?? 0), 0);
  const seconds = sum(date, { W: 7 * 86400, D: 86400 }) + sum(time, { H: 3600, M: 60, S: 1 });
  return { months: sum(date, { Y: 12, M: 1 }), seconds: Number(seconds.toFixed(6)) };
}

/** For a duration that has no months. @param {string | number} duration */
export const secondsIn = (duration) => read(duration).seconds;

/** [amount, seconds in the unit], in the largest unit that fits it exactly. @param {string | number} duration */
export function amountAndUnit(duration) {
  const seconds = secondsIn(duration);
  const [size] = UNITS.find(([size]) => seconds && seconds % size === 0) ?? [1];
  return [seconds / size, size];
}

/** "PT90M" becomes "90 minutes". @param {string | number} duration */
export function lasting(duration) {
  const { months, seconds } = read(duration);
  const [amount, unit] = amountAndUnit(duration);
  const rest = counted(amount, new Map(UNITS).get(unit) ?? "second");
  return months ? counted(months, "month") + (seconds ? ` and ${rest}` : "") : rest;
}

/** A sentence of the API's, with each ISO duration in words. @param {string} text */
export const inWords = (text) => text.replace(ISO, (found) => (/[A-Z]$/.test(found.slice(1)) ? lasting(found) : found));
