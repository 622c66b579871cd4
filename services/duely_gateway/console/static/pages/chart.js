// Bars over time. The arrow keys go from bar to bar, and the line beneath reads out the one in focus.

import { h } from "../dom.js";

/** `parts` are [tone, value] from the bottom up. @typedef {{ label: string, text: string, target: string, parts: [string, number][] }} Bar */

/** Gives the view of one chart. @param {string} name @param {{ format: (n: number) => string, least: number, legend: Record<string, string> }} options */
export function chart(name, { format, least, legend }) {
  let pointed = -1;
  let stop = Infinity;
  const rest = () => (pointed = -1);

  /** @param {KeyboardEvent & { currentTarget: Element }} event */
  function onkeydown(event) {
    const links = event.currentTarget.querySelectorAll("a");
    const next = links[{ ArrowLeft: stop - 1, ArrowRight: stop + 1, Home: 0, End: links.length - 1 }[event.key] ?? -1];
    if (!next) return;
    event.preventDefault();
    next.focus();
  }

  return (/** @type {Bar[]} */ bars) => {
    const top = roundUp(Math.max(least, ...bars.map(({ parts }) => parts.reduce((sum, [, value]) => sum + value, 0))));
    const links = bars.map((bar, index) => {
      const listeners = { onfocus: () => (pointed = stop = index), onpointerenter: () => (pointed = index) };
      const tabindex = index === Math.min(stop, bars.length - 1) ? 0 : -1;
      return h("a", { href: `#${bar.target}`, "aria-label": bar.text, tabindex, ...listeners }, stack(bar.parts, top));
    });
    const every = Math.ceil(bars.length / 4);
    return h(
      "div",
      { class: "chart" },
      h(
        "div",
        { class: "scale" },
        [top, top / 2, 0].map((value) => h("span", null, value ? format(value) : "0")),
      ),
      h("div", { class: "bars", role: "group", "aria-label": name, onkeydown, onpointerleave: rest, onfocusout: rest }, links),
      h(
        "div",
        { class: "ticks" },
        bars.map((bar, index) => h("span", null, index % every ? "" : bar.label)),
      ),
      h(
        "div",
        { class: "readout row" },
        bars[pointed]?.text ?? Object.entries(legend).map(([tone, text]) => h("span", { class: `key ${tone}` }, text)),
      ),
    );
  };
}

/** @param {Bar["parts"]} parts @param {number} top */
function stack(parts, top) {
  let y = 100;
  const rectangles = parts
    .filter(([, value]) => value > 0)
    .map(([tone, value]) => {
      // One failure among thousands must still be seen.
      const height = Math.max((100 * value) / top, 0.8);
      y -= height;
      return h("rect", { class: tone, width: 1, height, y });
    });
  return h("svg", { viewBox: "0 0 1 100", preserveAspectRatio: "none", "aria-hidden": "true" }, rectangles);
}

/** @param {number} value */
function roundUp(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * ([1, 2, 4, 6, 8].find((factor) => factor * power >= value) ?? 10);
}
