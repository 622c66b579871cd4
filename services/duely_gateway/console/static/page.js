// What a page is given: its address, and a way to keep what it shows up to date.

import { isOutage, withQuery } from "./api.js";
import { redraw } from "./dom.js";
import { noted } from "./widgets.js";

const RETRY_SECONDS = 5;

export class Page {
  /** @param {string} path @param {string} id @param {Record<string, string>} query @param {() => unknown} onRefresh */
  constructor(path, id, query, onRefresh = () => {}) {
    this.path = path;
    this.id = id;
    this.query = query;
    this.onRefresh = onRefresh;
    this.leaving = new AbortController();
    this.signal = this.leaving.signal;
    /** @type {{ error: unknown, reload: () => Promise<void> }[]} */
    this.loads = [];
  }

  /**
   * Reads something now, and again on `refresh`, when the query changes, and `every` so many seconds while the tab is in view.
   * If a later read fails, the value stays and the shell says that the page is out of date.
   * @template T @param {() => Promise<T>} read @param {{ every?: number | ((value: T) => number) }} [options]
   */
  async load(read, { every = 0 } = {}) {
    let asked = 0;
    let timer = 0;
    let latest = Promise.resolve();
    const query = this.query;
    const wait = () => {
      const usual = typeof every === "function" ? every(loaded.value) : every;
      // Even what is not polled must catch up by itself when Duely is back.
      const seconds = isOutage(loaded.error) ? Math.min(usual || RETRY_SECONDS, RETRY_SECONDS) : usual;
      if (seconds) timer = setTimeout(() => (document.hidden ? wait() : loaded.reload()), seconds * 1000);
    };
    const readAgain = async (/** @type {number} */ mine) => {
      const found = await read().then(
        (value) => ({ value, error: null }),
        (error) => ({ error: noted(error) }),
      );
      // A slow reply must not replace a newer one.
      if (mine !== asked) return latest;
      Object.assign(loaded, found);
      wait();
      redraw();
    };
    const loaded = {
      value: await read(),
      error: /** @type {unknown} */ (null),
      reload: () => {
        clearTimeout(timer);
        if (!this.signal.aborted) latest = readAgain(++asked);
        return latest;
      },
    };
    this.loads.push(loaded);
    if (query === this.query) wait();
    else await loaded.reload();
    return loaded;
  }

  /** Reads everything again, and the menu's counts too. Call it after a change. It never throws. */
  refresh = async () => {
    this.onRefresh();
    await Promise.all(this.loads.map((loaded) => loaded.reload()));
  };

  /** Does nothing once the person has left this page. @param {string} target */
  go = (target) => {
    if (!this.signal.aborted) location.hash = target;
  };

  /** Changes part of the query, and starts its list from the top. @param {Record<string, string | null | undefined>} changed */
  filter = (changed) => this.go(withQuery(this.path, { ...this.query, cursor: null, ...changed }));

  /** Why the page is out of date, if it is. */
  get error() {
    return this.loads.find(({ error }) => error)?.error;
  }
}
