// The one way to draw. A view describes the page with `h`, and `draw` changes only what differs from the last time.
// Elements that stay are never made again, so they keep their focus, scroll, selection and typing.

const SVG = "http://www.w3.org/2000/svg";

// A class, so that a user's JSON can never pass for an element.
export class Tag {
  /** @param {string} tag @param {Attributes} attributes @param {View} children */
  constructor(tag, attributes, children) {
    this.tag = tag;
    this.attributes = attributes;
    this.children = children;
  }
}

/** @typedef {{ node: Element | Text, was: Tag | string }} Drawn */

/** @type {WeakMap<Element, Map<string, Drawn>>} */
const childrenOf = new WeakMap();
/** @type {WeakMap<Element, Attributes>} */
const attributesOf = new WeakMap();
/** @type {Map<Element, () => View>} */
const mounted = new Map();
let due = false;

/**
 * `on…` attributes are listeners, and `key` tells an element from its siblings in a list that changes.
 * False, null and undefined leave an attribute or a child out. Any other child is text, never markup.
 * @param {string} tag @param {Attributes | null} [attributes] @param {...View} children @returns {Tag}
 */
export const h = (tag, attributes, ...children) => new Tag(tag, attributes ?? {}, children);

/** Keeps `view` drawn in `element`, until the function that this returns is called. @param {Element} element @param {() => View} view */
export function mount(element, view) {
  mounted.set(element, view);
  draw(element, view());
  return () => void mounted.delete(element);
}

/** Asks for every view to be drawn. Listeners, loads and forms do this themselves; a timer or a progress event must call it. */
export function redraw() {
  if (!due) queueMicrotask(() => due && drawNow());
  due = true;
}

/** For code that needs the elements straight away, as to focus one. */
export function drawNow() {
  due = false;
  const focused = document.activeElement;
  for (const [element, view] of mounted) draw(element, view());
  if (!(focused instanceof HTMLElement) || focused === document.body || document.activeElement !== document.body) return;
  // The element in focus was moved or removed. The keyboard must not be thrown back to the top of the menu.
  const headings = /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll("h1, dialog[open] > h2"));
  (focused.isConnected ? focused : headings[headings.length - 1])?.focus({ preventScroll: true });
}

/** @param {Element} parent @param {View} view */
function draw(parent, view) {
  const before = childrenOf.get(parent);
  if (!before) parent.replaceChildren();
  const wanted = flatten(view, "", new Map());
  for (const [key, { node }] of before ?? []) if (!wanted.has(key)) node.remove();
  /** @type {Map<string, Drawn>} */
  const after = new Map();
  let next = parent.firstChild;
  for (const [key, child] of wanted) {
    const { node, was } = before?.get(key) ?? { node: create(parent, child), was: "" };
    if (child !== was && typeof child === "string") node.nodeValue = child;
    if (typeof child !== "string") update(/** @type {Element} */ (node), child);
    if (node === next) next = node.nextSibling;
    else parent.insertBefore(node, next);
    after.set(key, { node, was: child });
  }
  childrenOf.set(parent, after);
}

/**
 * Names each child by its place among the nested lists, so that one which comes or goes does not displace the others.
 * @param {View} view @param {string} place @param {Map<string, Tag | string>} found @param {number} [index]
 */
function flatten(view, place, found, index = 0) {
  if (Array.isArray(view)) {
    for (const [at, child] of view.entries()) flatten(child, `${place}.${index}`, found, at);
  } else if (view instanceof Tag) {
    const key = `${place} ${view.tag} ${view.attributes.key === undefined ? index : `=${view.attributes.key}`}`;
    found.set(found.has(key) ? `${key} ${index}` : key, view);
  } else if (isGiven(view) && view !== "") {
    found.set(`${place} ${index}`, String(view));
  }
  return found;
}

/** @param {Element} parent @param {Tag | string} child */
function create(parent, child) {
  if (typeof child === "string") return document.createTextNode("");
  const inSvg = child.tag === "svg" || parent.namespaceURI === SVG;
  return inSvg ? document.createElementNS(SVG, child.tag) : document.createElement(child.tag);
}

/** Compares with the last view, not with the element: what a person has typed or unfolded stands. @param {Element} element @param {Tag} tag */
function update(element, { attributes, children }) {
  const before = attributesOf.get(element) ?? {};
  attributesOf.set(element, attributes);
  for (const name of Object.keys({ ...before, ...attributes })) {
    const value = attributes[name];
    if (value === before[name] || name === "key" || name === "value") continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), listener);
    else if (name === "checked" || name === "indeterminate") Object.assign(element, { [name]: Boolean(value) });
    else if (!isGiven(value)) element.removeAttribute(name);
    else element.setAttribute(name, value !== true ? String(value) : name.startsWith("aria-") ? "true" : "");
  }
  draw(element, children);
  // After the children, since a select can only take the value of an option that it has.
  const value = String(attributes.value ?? "");
  const optionsCame = element instanceof HTMLSelectElement && "value" in attributes && element !== document.activeElement;
  if (attributes.value === before.value && !optionsCame) return;
  if (!element.matches("input, select, textarea")) element.setAttribute("value", value);
  else if (/** @type {HTMLInputElement} */ (element).value !== value) Object.assign(element, { value });
}

/** @this {Element} @param {Event} event */
function listener(event) {
  const handle = attributesOf.get(this)?.[`on${event.type}`];
  if (typeof handle !== "function") return;
  const result = handle(event);
  redraw();
  if (result instanceof Promise) result.finally(redraw);
}

/** @param {unknown} value */
const isGiven = (value) => value !== false && value !== null && value !== undefined;
