// Asks for a partner's key.

import { ApiError, request, session } from "../api.js";
import { h } from "../dom.js";
import { field, form, input } from "../forms.js";
import { card, code, notice } from "../widgets.js";

export function signIn(then, reason) {
  async function submit(values) {
    const key = values.key.trim();
    // A header cannot carry anything else.
    if (!/^[!-~]+$/.test(key)) throw new ApiError(422, "That is not a key: a key is one word that starts with duely_.");
    const { role } = JSON.parse(await request("GET", "/v1/me", { key }));
    if (role === "report") throw new ApiError(403, "A report key cannot use the console, as it only sends reports and heartbeats. Ask for a read key.");
    session.begin(key);
    await then();
  }
  const key = input("key", { type: "password", required: true, autofocus: true, placeholder: "duely_…" });
  const hint = [code("duely up"), " prints one at its first start, and ", code("duely keys create"), " makes another. Only this tab keeps it."];
  return h("main", { class: "sign-in" },
    card(null,
      h("div", { class: "brand" }, h("img", { src: "/console/icon.svg", alt: "" }), h("h1", null, "Duely")),
      reason && notice("warn", reason),
      form(field("Partner's key", key, hint), { action: "Sign in", submit })));
}
