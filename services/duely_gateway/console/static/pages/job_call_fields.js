// The fields that say where a job's calls go, what they hold, and how their replies are read.

import { h } from "../dom.js";
import { fold } from "../widgets.js";
import { HIDDEN, headerRows, KEPT, rows } from "./form_rows.js";
import { OUTCOMES, VERDICTS } from "./job_words.js";

/** @typedef {import("./form_rows.js").AnyForm} AnyForm */

const METHODS = ["POST", "GET", "PUT", "PATCH", "DELETE"].map((method) => [method, method]);
const TEMPLATES = "Write {{run_id}}, {{idempotency_key}}, {{local_date}} or {{payload.amount}} where such a value belongs.";

export const grid = (/** @type {View[]} */ ...fields) => h("div", { class: "field-grid" }, fields);

/** @param {AnyForm} form @param {Schema<"Http"> | null | undefined} stored */
export function endpointFields(form, stored) {
  const isShaped = stored && (stored.method !== "POST" || stored.form || stored.json !== null || stored.outcomes?.length);
  const hasCredentials = stored && (Object.keys(stored.headers ?? {}).length > 0 || stored.oauth2);
  return [
    form.text("http.url", "Endpoint URL", {
      required: true,
      inputmode: "url",
      placeholder: "https://shop.example/checkout",
      hint: `It gets a signed ${form.get("http.method")} for each attempt.`,
    }),
    fold("Headers and OAuth2", credentials(form, stored), Boolean(hasCredentials)),
    fold(
      "Method, body and rules for replies",
      [
        h("p", { class: "muted" }, `For an API that was not written for Duely. ${TEMPLATES} The URL's path and query may have them too.`),
        request(form, "http", ["Method", "Body", "JSON body", "form field"]),
        rules(
          form,
          "http.outcomes",
          "rule",
          OUTCOMES,
          "The first rule that matches decides. If none does, the status alone decides. Say that nothing happened only of a reply which shows that.",
        ),
      ],
      Boolean(isShaped),
    ),
    fold("Certificates", certificates(form), Boolean(stored?.tls)),
  ];
}

/** @param {AnyForm} form */
export function checkFields(form) {
  const kind = form.get("check_kind");
  return [
    form.radios("check_kind", "After a call with no clear answer, who can say whether it took effect?", [
      ["none", "Nobody can be asked"],
      ["usual", "A check that was written for Duely", "It answers applied, not_applied or unknown."],
      ["shaped", "A search in the API that the job calls", "You say what to ask, and what each reply means."],
    ]),
    kind === "usual" &&
      form.text("http.reconcile_url", "Check URL", { required: true, inputmode: "url", placeholder: "https://shop.example/check" }),
    kind === "shaped" && [
      form.text("http.check.url", "Check URL", {
        required: true,
        inputmode: "url",
        placeholder: "https://pay.example/charges?reference={{run_id}}",
        hint: "It gets the job's headers, token and certificate.",
      }),
      request(form, "http.check", ["Check's method", "Check's body", "Check's JSON body", "check field"]),
      rules(
        form,
        "http.check.outcomes",
        "check rule",
        VERDICTS,
        "A reply that no rule matches counts as unknown. “It did not take effect” leads to another call.",
      ),
    ],
  ];
}

/** @param {AnyForm} form @param {string} name @param {string[]} labels */
function request(form, name, [method, body, json, noun]) {
  const hasBody = form.get(`${name}.method`) !== "GET";
  const chosen = hasBody && form.get(`${name}.body`);
  /** @param {string} path @param {number} number */
  const fields = (path, number) => [
    form.text(`${path}.name`, `Name of ${noun} ${number}`, { required: true }),
    form.text(`${path}.value`, `Value of ${noun} ${number}`, { at: `${name}.form.${form.get(path).name.trim()}` }),
  ];
  return [
    grid(
      form.select(`${name}.method`, method, METHODS),
      hasBody &&
        form.select(`${name}.body`, body, [
          ["usual", "Duely's usual body"],
          ["json", "JSON of your own"],
          ["form", "A form"],
        ]),
    ),
    chosen === "json" &&
      form.area(`${name}.json`, json, {
        required: true,
        rows: 6,
        placeholder: '{"reference": "{{run_id}}", "amount": "{{payload.amount}}"}',
        hint: "Any key can read this, so put no secret in it.",
      }),
    chosen === "form" && rows(form, `${name}.form`, { legend: "Fields of the form", noun, blank: { name: "", value: "" }, fields }),
  ];
}

/** @param {AnyForm} form @param {string} name @param {string} noun @param {Record<string, string>} meanings @param {string} hint */
function rules(form, name, noun, meanings, hint) {
  /** @param {string} path @param {number} number */
  const fields = (path, number) => [
    form.text(`${path}.status`, `Status in ${noun} ${number}`, { type: "number", min: 200, max: 599, placeholder: "Any", at: path }),
    form.text(`${path}.where`, `Reply has, in ${noun} ${number}`, { placeholder: 'Such as {"paid": false}', spellcheck: "false" }),
    form.select(`${path}.outcome`, `Meaning of ${noun} ${number}`, [["", "Choose…"], ...Object.entries(meanings)], { required: true }),
  ];
  return rows(form, name, { legend: "What a reply means", noun, blank: { status: "", where: "", outcome: "" }, hint, fields });
}

/** @param {AnyForm} form @param {Schema<"Http"> | null | undefined} stored */
function credentials(form, stored) {
  return [
    headerRows(form, "http.headers", "They are sent with each call and check. Values are stored encrypted, and never shown again."),
    form.check("has.oauth2", "Fetch an OAuth2 token", { hint: "With the client credentials grant." }),
    form.get("has.oauth2") && [
      form.text("http.oauth2.token_url", "Token URL", { required: true, inputmode: "url" }),
      grid(
        form.text("http.oauth2.client_id", "Client id", { required: true }),
        form.secret("http.oauth2.client_secret", "Client secret", stored?.oauth2 ? { placeholder: KEPT } : { required: true }),
        form.text("http.oauth2.scope", "Scope (optional)"),
      ),
    ],
  ];
}

/** @param {AnyForm} form */
function certificates(form) {
  const key = form.get("http.tls.key");
  /** A file, since a field that hides what is typed cannot hold several lines. @param {Attributes} attributes */
  const chooser = ({ value: _, oninput: __, ...attributes }) =>
    h("input", {
      ...attributes,
      type: "file",
      onchange: async ({ target }) => target.files[0] && form.set("http.tls.key", await target.files[0].text()),
    });
  const hint =
    key === HIDDEN ? "A key is stored. It is kept unless you choose another." : "In PEM. It is stored encrypted, and never shown.";
  return [
    form.area("http.tls.ca", "Private authority", { rows: 3, hint: "In PEM. It is trusted beside the system's authorities." }),
    form.area("http.tls.cert", "Client certificate", { rows: 3, at: "http.tls", hint: "In PEM, for an API that asks for one." }),
    form.get("http.tls.cert").trim() && form.field("http.tls.key", "File with the certificate's key", { hint, required: !key }, chooser),
  ];
}
