// Asks for a partner's key.

import { ApiError, invalid, request } from "../api.js";
import { h } from "../dom.js";
import { Form } from "../forms.js";
import { session } from "../session.js";
import { card, code, notice } from "../widgets.js";

export function signIn() {
  const form = new Form({ key: "" }, { guard: false });

  async function submit() {
    // People paste the whole line that `duely up` prints, such as `export DUELY_KEY=duely_…`.
    const pasted = form.values.key.trim();
    const key = pasted.match(/\bduely_[\w-]{20,}/)?.[0] ?? pasted;
    // A header cannot carry anything else.
    if (!/^[!-~]+$/.test(key)) throw invalid("key", "that is not a key. A key starts with duely_");
    const reply = await request("GET", "/v1/me", { key }).catch((error) => {
      throw error instanceof ApiError && [401, 403].includes(error.status)
        ? invalid("key", error.message.replace("this route", "the console"))
        : error;
    });
    if (JSON.parse(await reply.text()).role === "report") {
      throw invalid("key", "a report key cannot use the console, as it only sends reports and heartbeats. Ask for a read key");
    }
    session.begin(key);
  }

  const hint = [
    "Paste the line that ",
    code("duely up"),
    " printed, or a key that you were given. It is forgotten when you close the console's tabs.",
  ];
  return () =>
    h(
      "div",
      { class: "sign-in" },
      h("div", { class: "brand" }, h("img", { src: "/console/icon.svg", alt: "" }), h("h1", null, "Duely")),
      card(
        "Sign in",
        session.reason && notice("warn", session.reason),
        form.view(
          form.secret("key", "Partner's key", { hint, required: true, autofocus: true, autocomplete: "off", placeholder: "duely_…" }),
          { action: "Sign in", submit },
        ),
      ),
    );
}
