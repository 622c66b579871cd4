// Shows the page that the address names.

import { request } from "./api.js";
import { closeDialogs, hasChanges, mayDiscard } from "./dialogs.js";
import { drawNow, h, mount, redraw } from "./dom.js";
import { arrive, here, stay } from "./history.js";
import { Page } from "./page.js";
import { signIn } from "./pages/sign_in.js";
import { may, me } from "./roles.js";
import { route } from "./routes.js";
import { session } from "./session.js";
import { openShell } from "./shell.js";
import { empty, heading, link, noted, problem } from "./widgets.js";

/** @type {Awaited<ReturnType<typeof openShell>> | undefined} */
let shell;
/** The page at the address, which may still be loading. @type {Page | undefined} */
let page;
/** What is on the screen. @type {{ page?: Page, view: () => View, failed?: boolean }} */
let shown = { view: () => null };
let visits = 0;
let loading = 0;
let mustReload = false;
const imported = new Set();

async function open() {
  const scroll = arrive();
  const { path, query } = here();
  const { module, role, id } = route(path);
  page?.leaving.abort();
  const opened = new Page(path, id, query, () => shell?.refresh());
  page = opened;
  closeDialogs();
  let failed = false;
  const view = await whileLoading(viewOf(opened, module, role)).catch((error) => {
    failed = true;
    opened.leaving.abort();
    return failure(noted(error));
  });
  if (page !== opened) return;
  shown = { page, view, failed };
  visits += 1;
  drawNow();
  const title = document.querySelector("h1");
  document.title = [...new Set([title?.textContent, "Duely"])].join(" · ");
  /** @type {HTMLElement | null} */ (document.querySelector("main [autofocus]") ?? title)?.focus({ preventScroll: true });
  scrollTo(0, scroll ?? 0);
}

/** @param {Page} opened @param {string} [module] @param {string} [role] @returns {Promise<() => View>} */
async function viewOf(opened, module, role) {
  if (!session.key) return signIn();
  if (shell) shell.visit();
  else shell = await openShell();
  if (!module) return () => [heading("No such page"), empty("Nothing is at this address", link("/", "Go to the overview"))];
  if (role && !may(role))
    return () => [heading("Not for this key"), empty(`This page needs the role ${role}`, `Your key's role is ${me.role}.`)];
  return (await sourceOf(module)).open(opened);
}

/** A browser remembers a failed import until the document is loaded again, so none is tried while Duely is away. @param {string} module */
async function sourceOf(module) {
  if (!imported.has(module)) await request("GET", "/console/icon.svg");
  const source = await import(`./pages/${module}.js`).catch((error) => {
    mustReload = true;
    throw error;
  });
  imported.add(module);
  return source;
}

/** @param {unknown} error */
const failure = (error) => () => [heading("This page could not be shown"), problem(error, mustReload ? () => location.reload() : open)];

/** @template T @param {Promise<T>} work */
function whileLoading(work) {
  loading += 1;
  redraw();
  return work.finally(() => {
    loading -= 1;
    redraw();
  });
}

async function moved() {
  const { path, query } = here();
  if (page?.path !== path || shown.page !== page || shown.failed) {
    if (!hasChanges() || (await mayDiscard())) return open();
    return stay();
  }
  // Only the query has changed, so the page stays, with the keyboard where it was.
  const scroll = arrive();
  const turned = query.cursor !== page.query.cursor;
  page.query = query;
  await whileLoading(page.refresh());
  drawNow();
  if (scroll !== undefined || turned) scrollTo(0, scroll ?? 0);
}

function view() {
  let content;
  try {
    content = shown.view();
  } catch (error) {
    shown = { view: failure(noted(error)), failed: true };
    content = shown.view();
  }
  // A page that is being left takes no more presses: they would act on what the address no longer names.
  const main = h("main", { key: visits, tabindex: -1, "aria-busy": loading > 0, inert: shown.page && shown.page !== page }, content);
  return shell ? shell.view(main, shown.page) : main;
}

await session.borrow();
addEventListener("hashchange", moved);
addEventListener("beforeunload", (event) => session.key && hasChanges() && event.preventDefault());
addEventListener("session", () => {
  // A fresh document, so that no address, message or request of this partner is left for the next.
  if (!session.key && !session.reason) return location.replace("/console");
  shell?.close();
  shell = undefined;
  shown = { view: () => null };
  open();
});
mount(/** @type {Element} */ (document.getElementById("app")), view);
open();
