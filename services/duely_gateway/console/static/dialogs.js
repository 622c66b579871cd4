// Dialogs, and buttons that do something and say why when it fails.

import { drawNow, h, mount } from "./dom.js";
import { Form } from "./forms.js";
import { noted, problem, warningList } from "./widgets.js";

let made = 0;

/** @param {ParentNode} within */
export const hasChanges = (within = document) => within.querySelector("form[data-changed]") !== null;

/** @param {Element} within */
const isWorking = (within) => within.querySelector("[aria-busy=true]") !== null;

/**
 * Takes no second press while `action` is at work.
 * @param {View} text @param {() => unknown} action @param {string} [kind] @param {Attributes} [attributes]
 */
export function button(text, action, kind, attributes) {
  /** @param {MouseEvent & { currentTarget: Element }} event */
  async function onclick({ currentTarget: element, detail }) {
    // The second half of a double click would press whatever has taken this button's place.
    if (element.hasAttribute("aria-busy") || detail > 1) return;
    // Not `disabled`, which would drop the keyboard's focus.
    element.setAttribute("aria-busy", "true");
    try {
      await action();
    } catch (error) {
      failure("That did not work", noted(error));
    }
    element.removeAttribute("aria-busy");
  }
  return h("button", { type: "button", class: kind, onclick, ...attributes }, text);
}

/** `view` is drawn with the page, and is given a function that closes the dialog. @param {string} title @param {(close: () => void) => View} view */
export function dialog(title, view, { wide = false } = {}) {
  const element = document.body.appendChild(document.createElement("dialog"));
  const id = `dialog-${++made}`;
  const close = () => element.close();
  element.setAttribute("aria-labelledby", id);
  element.classList.toggle("wide", wide);
  const unmount = mount(element, () => [h("h2", { id }, title), view(close)]);
  element.addEventListener("cancel", async (event) => {
    // A file chooser that is dismissed sends this event too.
    if (event.target !== element || (!isWorking(element) && !hasChanges(element))) return;
    event.preventDefault();
    if (!isWorking(element) && (await mayDiscard())) close();
  });
  element.showModal();
  element.querySelector("h2")?.setAttribute("tabindex", "-1");
  /** @type {Promise<void>} */
  const closed = new Promise((resolve) => {
    element.addEventListener("close", () => {
      unmount();
      element.remove();
      drawNow();
      // The button that opened the dialog may be gone.
      if (document.activeElement === document.body) document.querySelector("h1")?.focus({ preventScroll: true });
      resolve();
    });
  });
  return { close, closed };
}

/**
 * Asks first. Focus starts on the first field, or else on `dismiss`. Resolves to whether `submit` was done.
 * If `submit` returns false, the dialog stays open. `action`, `kind` and `disabled` may be functions, which are asked at each draw.
 * @param {string} title @param {View | (() => View)} content
 * @param {{ action: View | (() => View), submit: () => unknown, form?: Form<any>, kind?: string | (() => string),
 *   disabled?: () => boolean, dismiss?: string, startOnDismiss?: boolean, wide?: boolean }} options
 */
export async function confirm(
  title,
  content,
  { action, submit, form = new Form({}), kind, disabled, dismiss = "Go back", startOnDismiss, wide },
) {
  let done = Promise.resolve(false);
  const view = (/** @type {() => void} */ close) =>
    form.view(now(content), {
      action: now(action),
      kind: now(kind),
      disabled: disabled?.(),
      beside: h("button", { type: "button", autofocus: startOnDismiss, onclick: () => form.busy || close() }, dismiss),
      lost: (error) => failure(`“${title}” did not work`, error),
      async submit() {
        const sent = (async () => (await submit()) !== false)();
        done = sent.catch(() => false);
        if (await sent) close();
        return sent;
      },
    });
  await dialog(title, view, { wide }).closed;
  // Wait for the reply: a second Escape, or the browser's Back, closes the dialog even while the request is in flight.
  return done;
}

/** @template T @param {T | (() => T)} value @returns {T} */
const now = (value) => (value instanceof Function ? value() : value);

/** Something to read. Resolves when it has been closed. @param {string} title @param {View | (() => View)} content */
export function tell(title, content, { wide = false } = {}) {
  const view = (/** @type {() => void} */ close) => [
    now(content),
    h("div", { class: "row buttons" }, h("button", { type: "button", onclick: close }, "Close")),
  ];
  return dialog(title, view, { wide }).closed;
}

/** For a reply that has warnings, before its page is left. @param {string} title @param {{ detail: string }[] | null | undefined} warnings */
export async function showWarnings(title, warnings) {
  if (warnings?.length) await tell(title, warningList(warnings));
}

export const mayDiscard = () =>
  confirm("Discard your changes?", h("p", null, "What you have changed here has not been saved."), {
    action: "Discard changes",
    kind: "danger",
    dismiss: "Keep editing",
    submit() {},
  });

export function closeDialogs() {
  for (const element of document.querySelectorAll("dialog")) element.close();
}

/** @param {string} title @param {unknown} error */
const failure = (title, error) => tell(title, problem(error));

addEventListener("failure", (event) => failure("That was not saved", /** @type {CustomEvent} */ (event).detail));
