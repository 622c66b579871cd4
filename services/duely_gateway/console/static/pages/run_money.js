// The amounts of runs, added up exactly.

import { amount, counted } from "../words.js";

/** @typedef {Schema<"Amount">} Amount */

/** "1,200.00 EUR and 35.50 GBP", or "" for none. @param {Amount[]} amounts */
export function money(amounts) {
  /** @type {Map<string, string>} */
  const sums = new Map();
  for (const { currency, total } of amounts) sums.set(currency ?? "", add(sums.get(currency ?? "") ?? "0", total));
  return [...sums].map(([currency, total]) => `${amount(total)} ${currency}`.trim()).join(" and ");
}

/**
 * Jobs are summed apart, since one may count in cents and another in euros.
 * @param {{ job: string, amounts: Amount[], without_amount?: number }[]} parts runs, or groups of runs
 */
export function moneyOfJobs(parts) {
  const jobs = [...new Set(parts.filter(({ amounts }) => amounts.length).map(({ job }) => job))];
  const sums = jobs.map((name) => {
    const sum = money(parts.flatMap(({ job, amounts }) => (job === name ? amounts : [])));
    return jobs.length > 1 ? `${sum} in ${name}` : sum;
  });
  const without = parts.reduce((n, part) => n + (part.without_amount ?? Number(!part.amounts.length)), 0);
  const shown = sums.length > 3 ? [...sums.slice(0, 3), `more in ${counted(sums.length - 3, "other job")}`] : sums;
  return shown.join(", ") + (jobs.length && without ? `, and ${counted(without, "run")} with no amount` : "");
}

/** @param {string} one @param {string} other */
function add(one, other) {
  const parts = [one, other].map((text) => text.split("."));
  const places = Math.max(...parts.map(([, fraction = ""]) => fraction.length));
  const sum = parts.reduce((total, [whole, fraction = ""]) => total + BigInt(whole + fraction.padEnd(places, "0")), 0n);
  const digits = String(sum < 0n ? -sum : sum).padStart(places + 1, "0");
  return (sum < 0n ? "-" : "") + (places ? `${digits.slice(0, -places)}.${digits.slice(-places)}` : digits);
}
