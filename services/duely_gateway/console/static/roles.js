// What the key of this tab may do. It only decides what is offered: the API decides what is allowed.

import { h } from "./dom.js";

/** The reply of /v1/me. It is filled before any page is drawn, and kept fresh. */
export const me = /** @type {Reply<"get", "/v1/me">} */ ({});

/** @param {...string} roles */
export const may = (...roles) => me.role === "admin" || roles.includes(me.role);

/** A schedule or a one-off run would get round a job's second approver. @param {ItemOf<"/v1/jobs">} job */
export const mayOrder = (job) => may(job.files?.second_approver ? "admin" : "operate");

export const newJobButton = () => may("admin") && h("a", { class: "button primary", href: "#/jobs/new" }, "New job");

export const newScheduleButton = (query = "") =>
  may("operate") && h("a", { class: "button primary", href: `#/schedules/new${query}` }, "New schedule");
