// The address, and what Back needs to bring a page back as it was left.

/** @type {Map<string, string>} */
const addresses = new Map();
/** @type {Map<number, number>} */
const scrolls = new Map();
let shown = history.state?.entry ?? 0;
let shownAddress = "";

history.scrollRestoration = "manual";
history.replaceState({ entry: shown }, "");

export function here() {
  const address = location.hash.slice(1) || "/";
  const [path] = address.split("?");
  return { address, path, query: Object.fromEntries(new URLSearchParams(address.slice(path.length))) };
}

/** A list's address with the filters and the place that it last had. @param {string} path */
export const lastAddressOf = (path) => addresses.get(path) ?? path;

/** The number of the history's current entry. A link makes one that has none yet. @returns {number} */
function entry() {
  if (!history.state) {
    history.replaceState({ entry: shown + 1 }, "");
    scrolls.delete(shown + 1);
  }
  return history.state.entry;
}

/** Accepts the current address. Returns how far its page was scrolled, if it has been seen before. */
export function arrive() {
  scrolls.set(shown, scrollY);
  shown = entry();
  shownAddress = here().address;
  addresses.set(here().path, shownAddress);
  return scrolls.get(shown);
}

/** Takes back a move that `arrive` has not accepted. */
export function stay() {
  if (entry() !== shown) history.go(shown - entry());
}

// A link to the address that is already shown wipes its entry's number.
addEventListener("popstate", () => history.state || here().address !== shownAddress || history.replaceState({ entry: shown }, ""));
