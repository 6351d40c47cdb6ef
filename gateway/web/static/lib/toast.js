// Short messages that float over the page. A press on one dismisses it, and never reaches what lies beneath.

import { h, patch } from "./dom.js";

const timers = new Map();

function float(id, ms, props, text) {
  function show(content) {
    patch(document.getElementById(id), content);
    dispatchEvent(new Event("floated"));
  }
  show(h(".float", { ...props, "data-floats": true, onclick: () => show([]) }, text));
  clearTimeout(timers.get(id));
  timers.set(
    id,
    setTimeout(() => show([]), ms),
  );
}

export function toast(text, tone = "done", isLong = false) {
  float("toast", tone === "error" || isLong ? 12_000 : 4000, { class: "capitalized", "data-tone": tone }, text);
}

/** A word about one control, just above it. */
export function hint(control, text) {
  const { x, y, width } = control.getBoundingClientRect();
  float("hint", 2500, { vars: { across: (x + width / 2) / innerWidth, y: `${y}px` } }, text);
}
