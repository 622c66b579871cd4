// Shows a secret, which cannot be read again, until the person says that it is stored.

import { button, dialog } from "../dialogs.js";
import { h } from "../dom.js";
import { Form } from "../forms.js";

/** @param {string} name @param {string} secret @param {View} use what it is for */
export async function showOnce(name, secret, use) {
  const form = new Form({ secret, stored: false }, { guard: false });
  let copied = "";
  let isStored = false;
  async function copy() {
    try {
      await navigator.clipboard.writeText(secret);
      copied = "Copied.";
    } catch {
      // A page that is served over plain HTTP has no clipboard.
      document.getElementById(`${form.id}-secret`)?.focus();
      copied = "It is selected: copy it with the keyboard.";
    }
  }
  const view = (/** @type {() => void} */ close) =>
    form.view(
      [
        h("p", null, use, " It is shown only this once."),
        form.text("secret", name, { readonly: true, class: "shown-once", onfocus: ({ target }) => target.select() }),
        h("div", { class: "row" }, button("Copy", copy), h("small", { role: "status" }, copied)),
        form.check("stored", "I have stored it", { required: true }),
      ],
      {
        action: "Done",
        submit() {
          isStored = true;
          close();
        },
      },
    );
  const stay = (/** @type {Event} */ event) => event.preventDefault();
  addEventListener("beforeunload", stay);
  // Escape, or the browser's Back, closes any dialog. This one opens again.
  while (!isStored) await dialog(`Store the ${name.toLowerCase()}`, view).closed;
  removeEventListener("beforeunload", stay);
}
