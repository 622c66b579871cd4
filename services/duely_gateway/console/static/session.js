// The key of this tab. It is never in lasting storage: a new tab asks the open ones for it.

const KEY = "duely.key";
const ANSWER_MS = 200;

const tabs = new BroadcastChannel("duely.session");
let lastUsed = 0;
/** @type {{ key: string, lastUsed: number }[]} */
const offers = [];
let asking = false;

export const session = {
  /** Why the key was dropped, if the person did not sign out. */
  reason: "",
  get key() {
    return sessionStorage.getItem(KEY) ?? "";
  },
  /** @param {string} key */
  begin(key) {
    change(key, "");
  },
  end(reason = "") {
    if (!reason) tabs.postMessage({ ended: session.key });
    change("", reason);
  },
  /** Takes the key of the tab that was used last. A tab that has signed out does not ask. */
  async borrow() {
    if (sessionStorage.getItem(KEY) !== null) return;
    asking = true;
    tabs.postMessage({ wanted: true });
    await new Promise((resolve) => setTimeout(resolve, ANSWER_MS));
    asking = false;
    const [latest] = offers.splice(0).sort((one, other) => other.lastUsed - one.lastUsed);
    if (latest) sessionStorage.setItem(KEY, latest.key);
  },
};

/** @param {string} key @param {string} reason */
function change(key, reason) {
  sessionStorage.setItem(KEY, key);
  session.reason = reason;
  dispatchEvent(new Event("session"));
}

tabs.addEventListener("message", ({ data }) => {
  if (data.wanted && session.key) tabs.postMessage({ key: session.key, lastUsed });
  else if (data.ended && data.ended === session.key) change("", "");
  else if (data.key && asking) offers.push(data);
  // A busy tab answers late.
  else if (data.key && sessionStorage.getItem(KEY) === null) session.begin(data.key);
});

for (const use of ["pointerdown", "keydown"]) addEventListener(use, () => (lastUsed = Date.now()), true);
