// Sends a file, and keeps it at hand so that it can be sent again with other options.

import { ApiError, newIdempotencyKey, refusal, withQuery } from "../api.js";
import { h, redraw } from "../dom.js";
import { parse } from "../exact.js";
import { session } from "../session.js";
import { counted } from "../words.js";

const IN_DOUBT = "The file may have arrived. Send it again with the same job and options: it will not run twice.";

/** The parameters of an upload. @typedef {Record<string, string>} Terms */

/** What this tab sent, by the id of its batch. A File is only a handle on the disk. @type {Map<string, { file: File, terms: Terms, withdrawn?: boolean }>} */
export const sent = new Map();
/** The keys of uploads that have had no answer. They outlive the dialog, as the file may be dropped again. @type {Map<string, string>} */
const unanswered = new Map();

addEventListener("session", () => sent.clear());

export class Sending {
  /** @type {{ call: XMLHttpRequest, loaded: number, size: number } | null} */
  now = null;

  /** @param {File} file @param {Terms} terms */
  async send(file, terms, { hold = true } = {}) {
    const target = withQuery("/v1/batches", { ...terms, name: file.name, hold });
    const identity = JSON.stringify([target, file.size, file.lastModified]);
    const key = unanswered.get(identity) ?? newIdempotencyKey();
    unanswered.set(identity, key);
    const batch = await this.upload(target, file, key);
    unanswered.delete(identity);
    sent.set(batch.id, { file, terms });
    return batch;
  }

  stop = () => this.now?.call.abort();

  /**
   * Not `fetch`, which tells nothing of an upload's progress.
   * @param {string} target @param {File} file @param {string} idempotencyKey @returns {Promise<Schema<"Batch">>}
   */
  upload(target, file, idempotencyKey) {
    const call = new XMLHttpRequest();
    const { key } = session;
    const now = { call, loaded: 0, size: file.size };
    const stay = (/** @type {Event} */ event) => event.preventDefault();
    this.now = now;
    redraw();
    addEventListener("beforeunload", stay);
    call.upload.onprogress = ({ loaded }) => {
      now.loaded = loaded;
      redraw();
    };
    call.open("POST", target);
    call.setRequestHeader("Authorization", `Bearer ${key}`);
    call.setRequestHeader("Idempotency-Key", idempotencyKey);
    return new Promise((resolve, reject) => {
      call.onload = () => {
        if (call.status === 202) return resolve(parse(call.responseText));
        const error = refusal("POST", call.status, call.responseText, key);
        reject(error.inDoubt ? new ApiError(call.status, `${error.message} ${IN_DOUBT}`) : error);
      };
      call.onerror = () => reject(new ApiError(0, `Duely did not answer, or the file has changed since you chose it. ${IN_DOUBT}`));
      call.onabort = () => reject(new ApiError(400, `You stopped the upload. ${IN_DOUBT}`));
      call.send(file);
    }).finally(() => {
      removeEventListener("beforeunload", stay);
      this.now = null;
    });
  }

  view() {
    if (!this.now) return null;
    const { loaded, size } = this.now;
    return h(
      "div",
      { class: "uploading" },
      h("progress", { "aria-label": "Uploaded", max: size || 1, value: loaded }),
      h("button", { type: "button", onclick: this.stop }, "Stop"),
      h("small", null, `${sizeOf(loaded)} of ${sizeOf(size)}`),
    );
  }
}

/** @param {number} bytes */
export function sizeOf(bytes) {
  const power = [3, 2, 1].find((one) => bytes >= 1024 ** one);
  return power ? `${(bytes / 1024 ** power).toFixed(1)} ${["KiB", "MiB", "GiB"][power - 1]}` : counted(bytes, "byte");
}
