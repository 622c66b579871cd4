// JSON whose numbers keep their text: 19.990 must not become 19.99, nor a long id be rounded.

/** Random text, for names that must not repeat. */
export const randomText = () => [...crypto.getRandomValues(new Uint32Array(4))].map((part) => part.toString(16)).join("-");

// JSON's own functions carry such text as a string that starts with this.
const MARK = `exact-${randomText()}:`;
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?/g;

/** A number that a float would write differently. It counts as a number, and is shown and sent as its text. */
export class Exact extends Number {
  /** @param {string} text */
  constructor(text) {
    super(text);
    this.text = text;
  }

  toString() {
    return this.text;
  }

  toJSON() {
    return MARK + this.text;
  }
}

/** @param {string} text @returns {any} */
export function parse(text) {
  // First as it stands, so that an error gives the right position.
  const plain = JSON.parse(text);
  const marked = text.replace(STRING_OR_NUMBER, (token) =>
    token[0] === '"' || String(Number(token)) === token ? token : `"${MARK}${token}"`,
  );
  if (marked === text) return plain;
  return JSON.parse(marked, (_, value) =>
    typeof value === "string" && value.startsWith(MARK) ? new Exact(value.slice(MARK.length)) : value,
  );
}

/** @param {unknown} value @param {number} [indent] */
export function stringify(value, indent) {
  return (JSON.stringify(value, null, indent) ?? "").replace(new RegExp(`"${MARK}([^"]*)"`, "g"), "$1");
}
