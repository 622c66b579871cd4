// The secret that signs a job's calls, or a subscription's events.

import { confirm } from "../dialogs.js";
import { h } from "../dom.js";
import { showOnce } from "./shown_once.js";

/** @param {{ signing_secret: string }} made */
export const showSecret = (made) =>
  showOnce("Signing secret", made.signing_secret, "Your server verifies with it that a request comes from Duely.");

/** @param {Page} page @param {() => Promise<{ signing_secret: string }>} rotate */
export async function rotateSecret(page, rotate) {
  const what = "Requests carry both signatures for a day. After that, a server that has only the old secret refuses them.";
  let made = { signing_secret: "" };
  const submit = async () => (made = await rotate());
  if (await confirm("Make a new signing secret?", h("p", null, what), { action: "Rotate", submit })) await showSecret(made);
  await page.refresh();
}
