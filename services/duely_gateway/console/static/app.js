// Shows the page that the address names. Each page is a function from a `page` to its elements.

import { get, session } from "./api.js";
import { fill, h } from "./dom.js";
import { signIn } from "./pages/sign_in.js";
import { may, me } from "./roles.js";
import { shell } from "./shell.js";
import { empty, heading, link, problem } from "./widgets.js";

// The address, and the module in pages/ whose `show` draws it.
const PAGES = new Map(Object.entries({
  "/": "overview",
  "/review": "review",
  "/runs": "runs",
  "/runs/:id": "run",
  "/schedules": "schedules",
  "/schedules/new": "schedule_editor",
  "/schedules/:id": "schedule",
  "/schedules/:id/edit": "schedule_editor",
  "/jobs": "jobs",
  "/jobs/new": "job_editor",
  "/jobs/:id": "job",
  "/jobs/:id/edit": "job_editor",
  "/batches": "batches",
  "/batches/:id": "batch",
  "/deliveries": "deliveries",
  "/deliveries/:id": "delivery",
}));
const ROLE_NEEDED = { schedule_editor: "operate", job_editor: "admin" };
const ID = /[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}/i;

const root = document.getElementById("app");
let frame;
let current;
let placed;

async function draw(reason) {
  current?.leave();
  const page = (current = newPage(current));
  if (!session.key) {
    frame = null;
    return place(root, signIn(draw, reason), page);
  }
  let content;
  try {
    if (!frame) {
      const found = await get("/v1/me");
      if (page !== current) return;
      frame = shell(Object.assign(me, found));
      fill(root, frame.elements);
    }
    frame.visit(page.path);
    frame.main.ariaBusy = "true";
    const name = !page.path.includes(":") && PAGES.get(page.path.replace(ID, ":id"));
    if (!name) content = noSuchPage();
    else if (ROLE_NEEDED[name] && !may(ROLE_NEEDED[name])) content = notForThisKey(ROLE_NEEDED[name]);
    else content = await (await import(`./pages/${name}.js`)).show(page);
  } catch (error) {
    content = [heading("This page could not be shown"), problem(error, () => draw())];
  }
  if (page !== current) return;
  if (frame) frame.main.ariaBusy = null;
  place(frame?.main ?? root, content, page);
}

function newPage(previous) {
  const [path, search] = (location.hash.slice(1) || "/").split("?");
  const leaving = new AbortController();
  // Drawing a page again keeps its `visit`, so that a dialog which stays open can still navigate.
  const visit = previous?.path === path && previous.visit.key === session.key ? previous.visit : { key: session.key };
  return {
    path,
    visit,
    id: path.match(ID)?.[0],
    query: Object.fromEntries(new URLSearchParams(search)),
    signal: leaving.signal,
    leave: () => leaving.abort(),
    go: (target) => current.visit === visit && (location.hash = target),
    reload: () => current.visit === visit && draw(),
    // Calls `look` while the page is in view and no dialog is open. The shell shows a failure until a later call works.
    async every(seconds, look) {
      for (;;) {
        await new Promise((resolve) => setTimeout(resolve, seconds * 1000));
        if (leaving.signal.aborted) return;
        if (document.hidden || document.querySelector("dialog")) continue;
        const error = await Promise.try(look).then(() => null, (error) => error);
        if (!leaving.signal.aborted) frame.stale(error);
      }
    },
  };
}

// A new page starts at its heading. A page that is drawn again keeps the focus on the same element, if it still exists.
function place(container, content, { visit }) {
  const focused = container.contains(document.activeElement) && nameOf(document.activeElement);
  fill(container, content);
  const title = container.querySelector("h1");
  document.title = title.textContent === "Duely" ? "Duely" : `${title.textContent} · Duely`;
  if (visit !== placed) {
    placed = visit;
    for (const dialog of document.querySelectorAll("dialog")) dialog.close();
    scrollTo(0, 0);
    (container.querySelector("[autofocus]") ?? title).focus();
  } else if (focused) {
    const controls = [...container.querySelectorAll("a, button, input, select, textarea")];
    (controls.find((one) => nameOf(one) === focused) ?? title).focus({ preventScroll: true });
  }
}

const nameOf = (control) => control.name || control.href || control.ariaLabel || control.textContent;

const noSuchPage = () => [heading("No such page"), empty("Nothing is at this address", link("/", "Go to the overview"))];

const notForThisKey = (role) => [heading("Not for this key"), empty(`This page needs the role ${role}`, `Your key's role is ${me.role}.`)];

addEventListener("hashchange", () => draw());
addEventListener("signedout", ({ detail: reason }) => {
  draw(reason);
  // A fresh document, so that no address, message or request of this partner is left for the next.
  if (!reason) location.replace("/console");
});
if (JSON.rawJSON && Promise.try) draw();
else fill(root, h("p", null, "This browser is too old to show amounts exactly. Update it, or use another."));
