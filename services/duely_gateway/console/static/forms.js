// A form: what has been typed, the fields that show it, and the errors that stand at them.

import { ApiError, invalid } from "./api.js";
import { same } from "./changes.js";
import { drawNow, h } from "./dom.js";
import { amountAndUnit, inWords, UNITS } from "./durations.js";
import { parse, randomText } from "./exact.js";
import { field, select } from "./fields.js";
import { noted, problem } from "./widgets.js";
import { capital } from "./words.js";

/**
 * `at` is what the API calls the field, such as "http.url", if not its name here. All else is an attribute of the control.
 * @typedef {Attributes & { hint?: View, at?: string | string[] }} FieldOptions
 * @typedef {{ action: View, submit: () => unknown, kind?: string, beside?: View, disabled?: boolean, lost?: (error: unknown) => void }} Ending
 */

/** @template {Record<string, any>} [V=Record<string, any>] */
export class Form {
  /**
   * Leaving a form that has been changed asks first, unless `guard` is false.
   * @param {V} values @param {{ onchange?: (name: string) => unknown, guard?: boolean }} [options]
   */
  constructor(values, { onchange, guard = true } = {}) {
    this.values = values;
    this.onchange = onchange;
    this.guard = guard;
    this.id = `form-${randomText()}`;
    this.saved = JSON.stringify(values);
    this.busy = false;
    /** @type {Map<string, string>} */
    this.errors = new Map();
    /** An error that belongs to no field. @type {unknown} */
    this.error = null;
    /** The field for each name that the API may use in an error. @type {Map<string, string>} */
    this.places = new Map();
    /** Durations as they were typed. @type {Map<string, { amount: string, unit: number, value: unknown }>} */
    this.typed = new Map();
  }

  get changed() {
    return JSON.stringify(this.values) !== this.saved;
  }

  /** A name may be a path into the values, such as "headers.0.name". @param {string} name @returns {any} */
  get(name) {
    return name.split(".").reduce((group, part) => group?.[part], this.values);
  }

  /** @param {string} name @param {unknown} value */
  set(name, value) {
    const dot = name.lastIndexOf(".");
    (dot < 0 ? this.values : this.get(name.slice(0, dot)))[name.slice(dot + 1)] = value;
    this.errors.delete(name);
    return this.onchange?.(name);
  }

  /** The value of a field that holds JSON, with its numbers exact. Empty is null. @param {string} name */
  json(name) {
    try {
      return parse(this.get(name).trim() || "null");
    } catch (error) {
      throw invalid(name, `is not valid JSON (${/** @type {Error} */ (error).message})`);
    }
  }

  /** Its value is a string, whatever its `type`. @param {string} name @param {View} text @param {FieldOptions} [options] */
  text(name, text, options) {
    return this.field(name, text, options, (attributes) => h("input", { autocomplete: "off", ...attributes }));
  }

  /** @param {string} name @param {View} text @param {FieldOptions} [options] */
  secret(name, text, options) {
    return this.text(name, text, { type: "password", autocomplete: "new-password", ...options });
  }

  /** @param {string} name @param {View} text @param {FieldOptions} [options] */
  area(name, text, options) {
    return this.field(name, text, options, (attributes) => h("textarea", { rows: 4, spellcheck: "false", ...attributes }));
  }

  /** @param {string} name @param {View} text @param {Options} choices @param {FieldOptions} [options] */
  select(name, text, choices, options) {
    return this.field(name, text, options, (attributes) => select(attributes, choices));
  }

  /** @param {string} name @param {View} text @param {FieldOptions} [options] */
  check(name, text, options) {
    /** @type {Attributes} */
    const box = { type: "checkbox", value: null, checked: this.get(name), oninput: ({ target }) => this.set(name, target.checked) };
    return this.field(name, text, options, (attributes) => h("input", { ...attributes, ...box }));
  }

  /** `choices` is a list of [value, text, hint]. @param {string} name @param {View} text @param {[string, View, View?][]} choices @param {FieldOptions} [options] */
  radios(name, text, choices, { at = [], required } = {}) {
    for (const place of [name, at].flat()) this.places.set(place, name);
    const error = this.errors.get(name);
    const buttons = choices.map(([value, words, hint]) => {
      const state = { checked: this.get(name) === value, "data-invalid": Boolean(error), oninput: () => this.set(name, value) };
      return field(words, h("input", { type: "radio", id: `${this.id}-${name}-${value}`, name, value, required, ...state }), { hint });
    });
    return h(
      "fieldset",
      { key: name, class: "stack choices" },
      h("legend", null, text),
      buttons,
      error && h("p", { class: "error", role: "alert" }, error),
    );
  }

  /**
   * An amount and its unit. The value is an ISO duration, or "" for none, and stays as it was given until it is changed.
   * @param {string} name @param {string} text @param {FieldOptions} [options]
   */
  duration(name, text, options) {
    const value = this.get(name);
    const [size, sizeUnit] = value ? amountAndUnit(value) : ["", 60];
    const kept = this.typed.get(name);
    const { amount, unit } = kept && same(kept.value, value) ? kept : { amount: String(size), unit: Number(sizeUnit) };
    /** @param {string} amount @param {number} unit */
    const type = (amount, unit) => {
      const value = amount && `PT${Number((Number(amount) * unit).toFixed(6))}S`;
      this.typed.set(name, { amount, unit, value });
      return this.set(name, value);
    };
    /** @type {Attributes} */
    const number = { type: "number", min: 0, step: "any", value: amount, oninput: ({ target }) => type(target.value, unit) };
    const units = select(
      { "aria-label": `Unit of ${text}`, value: unit, oninput: ({ target }) => type(amount, Number(target.value)) },
      UNITS.map(([seconds, word]) => [String(seconds), `${word}s`]).reverse(),
    );
    return this.field(name, text, options, (attributes) => h("input", { ...attributes, ...number }), units);
  }

  /**
   * Any control, tied to a value.
   * @param {string} name @param {View} text @param {FieldOptions | undefined} options
   * @param {(attributes: Attributes) => import("./dom.js").Tag} control @param {View} [beside]
   */
  field(name, text, { hint, at = [], ...attributes } = {}, control, beside) {
    for (const place of [name, at].flat()) this.places.set(place, name);
    const made = control({
      id: `${this.id}-${name}`,
      name,
      value: this.get(name) ?? "",
      oninput: ({ target }) => this.set(name, target.value),
      ...attributes,
    });
    return field(text, made, { hint, error: this.errors.get(name), beside });
  }

  /** What `submit` throws is shown, and the form keeps what was typed. @param {View} content @param {Ending} ending */
  view(content, { action, kind = "primary", beside, disabled, ...ending }) {
    /** @type {Attributes} */
    const attributes = {
      key: this.id,
      id: this.id,
      class: "stack",
      novalidate: true,
      "data-changed": this.guard && this.changed && !this.busy,
      // An Enter key that is still down may repeat here from the button that opened a dialog.
      onkeydown: (event) => event.repeat && event.key === "Enter" && event.target.type !== "textarea" && event.preventDefault(),
      onsubmit: (event) => {
        event.preventDefault();
        return this.busy || this.send(event.currentTarget, ending);
      },
    };
    // So may the second half of a double click.
    const go = h(
      "button",
      { type: "submit", class: kind, disabled, "aria-busy": this.busy, onclick: (event) => event.detail > 1 && event.preventDefault() },
      action,
    );
    return h("form", attributes, content, Boolean(this.error) && problem(this.error), h("div", { class: "row buttons" }, beside, go));
  }

  /** @param {HTMLFormElement} element @param {Pick<Ending, "submit" | "lost">} ending */
  async send(element, { submit, lost = (error) => dispatchEvent(new CustomEvent("failure", { detail: error })) }) {
    this.error = null;
    this.errors = new Map(unfinished(element));
    if (!this.errors.size) {
      this.busy = true;
      try {
        if ((await submit()) !== false) this.saved = JSON.stringify(this.values);
      } catch (error) {
        // The form may be gone when the error comes. Showing nothing would look like success.
        if (element.isConnected) this.show(error);
        else lost(noted(error));
      }
      this.busy = false;
    }
    drawNow();
    const wrong = /** @type {NodeListOf<HTMLElement>} */ (element.querySelectorAll("[aria-invalid], [data-invalid]"));
    for (const one of wrong) for (const folded of element.querySelectorAll("details")) folded.open ||= folded.contains(one);
    wrong[0]?.focus();
  }

  /** Puts each "field: cause" of a refusal at its field, and the rest above the button. @param {unknown} error */
  show(error) {
    this.error = noted(error);
    if (!(error instanceof ApiError) || error.inDoubt || error.warnings.length) return;
    const element = document.getElementById(this.id);
    const drawn = new Set([...(element?.querySelectorAll("[name]") ?? [])].map((control) => control.getAttribute("name")));
    const places = [...this.places].filter(([, name]) => drawn.has(name)).sort(([one], [other]) => other.length - one.length);
    const rest = error.message.split(/; (?=[\w.[\]-]+: )/).filter((fault) => {
      const [, where = "", cause = ""] = fault.match(/^([\w.[\]-]+): (.*)/s) ?? [];
      const path = where.replace(/\[(\d+)\]/g, ".$1");
      const [place, name] = places.find(([place]) => `${path}.`.startsWith(`${place}.`)) ?? [];
      if (place && name) this.errors.set(name, sentence(path === place ? cause : `${path.slice(place.length + 1)}: ${cause}`));
      return !name;
    });
    this.error = rest.length ? new ApiError(error.status, rest.join("; ")) : null;
  }
}

/** What the browser itself finds wrong, as [name, words]. @param {HTMLFormElement} element @returns {[string, string][]} */
function unfinished(element) {
  const wrong = /** @type {HTMLInputElement[]} */ ([...element.querySelectorAll("[name]:invalid")]);
  /** @param {HTMLInputElement} control */
  const missing = ({ type }) =>
    type === "checkbox" ? "Tick this to go on." : /radio|select|file/.test(type) ? "Choose one." : "Fill this in.";
  return wrong.map((control) => [
    control.name,
    control.validity.valueMissing && !control.validity.badInput ? missing(control) : control.validationMessage,
  ]);
}

/** @param {string} cause */
function sentence(cause) {
  const plain = inWords(cause)
    .replace(/^(Input|String|Value|List) should/, "must")
    .replace(/greater than or equal to/, "at least")
    .replace(/less than or equal to/, "at most")
    .replace(/a valid integer.*/, "a whole number")
    .replace(/^(is|has|must|needs|cannot|may) /, "this $1 ");
  return capital(plain) + (/[.?!]$/.test(plain) ? "" : ".");
}
