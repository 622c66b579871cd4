// The console's pages. Each is a module in pages/, whose `open(page)` loads what it needs and returns its view.

/** The address, the module, and the role that it needs. @type {[string, string, string?][]} */
const PAGES = [
  ["/", "overview"],
  ["/search", "search"],
  ["/review", "review"],
  ["/runs", "runs"],
  ["/runs/:id", "run"],
  ["/schedules", "schedules"],
  ["/schedules/new", "schedule_editor", "operate"],
  ["/schedules/:id", "schedule"],
  ["/schedules/:id/edit", "schedule_editor", "operate"],
  ["/batches", "batches"],
  ["/batches/:id", "batch"],
  ["/jobs", "jobs"],
  ["/jobs/new", "job_editor", "admin"],
  ["/jobs/:id", "job"],
  ["/jobs/:id/edit", "job_editor", "admin"],
  ["/subscriptions", "subscriptions"],
  ["/subscriptions/new", "subscription_editor", "admin"],
  ["/subscriptions/:id", "subscription"],
  ["/subscriptions/:id/edit", "subscription_editor", "admin"],
  ["/deliveries", "deliveries"],
  ["/deliveries/:id", "delivery"],
  ["/keys", "keys", "admin"],
  ["/audit", "audit"],
];
const ID = /[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}/i;

/** @type {Record<string, Record<string, string>>} */
export const MENU = {
  "Day to day": { "/": "Overview", "/review": "Review", "/runs": "Runs", "/schedules": "Schedules", "/batches": "Batches" },
  "Set-up": { "/jobs": "Jobs", "/subscriptions": "Subscriptions", "/deliveries": "Deliveries" },
  Access: { "/keys": "Keys", "/audit": "Audit log" },
};

/** @param {string} path */
export function route(path) {
  const [, module, role] = PAGES.find(([pattern]) => !path.includes(":") && pattern === path.replace(ID, ":id")) ?? [];
  return { module, role, id: path.match(ID)?.[0] ?? "" };
}
