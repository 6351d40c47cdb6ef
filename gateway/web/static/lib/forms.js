// Fields and forms. What was typed, ticked or chosen lives in `drafts`, and so outlasts a change of page and a lost link.

import { h } from "./dom.js";
import { redraw } from "./live.js";

export const drafts = new Map();

export function keepDraft(name, value) {
  drafts.set(name, value);
  redraw();
}

export function field(selector, name, props, ...children) {
  const oninput = ({ target }) => keepDraft(name, target.value);
  return h(selector, { key: name, name, value: drafts.get(name) ?? "", oninput, ...props }, children);
}

export function tick(name, label, props) {
  const onchange = ({ target }) => keepDraft(name, target.checked);
  const box = h("input", { type: "checkbox", name, checked: drafts.get(name) === true, onchange, ...props });
  return h("label.check.beside", { key: name }, box, label);
}

/** Such a field must stay on the page, even when what it was for is over. */
export const isInUse = (name) => Boolean(drafts.get(name)) || document.activeElement.name === name;

/** After its text was sent or thrown away. */
export function clear(name) {
  drafts.delete(name);
  if (document.activeElement.name === name) document.activeElement.blur();
  isTyping = false;
  redraw();
}

export function form(selector, submit, ...children) {
  const onsubmit = (event) => {
    event.preventDefault();
    submit(event.currentTarget);
  };
  const onkeydown = (event) => {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey) || !event.target.matches(FIELDS)) return;
    event.preventDefault();
    event.currentTarget.requestSubmit();
  };
  return h(selector, { onsubmit, onkeydown }, children);
}

const FIELDS = "input:not([type=checkbox]), textarea, select";
// It stays true when the field is taken from under the person's hands, until they turn to something else.
let isTyping = false;

export const isShortcut = (event) =>
  !isTyping && !event.target.matches(FIELDS) && !(event.ctrlKey || event.metaKey || event.altKey);

for (const type of ["focusin", "input", "pointerdown"]) {
  addEventListener(type, ({ target }) => {
    isTyping = target.matches(FIELDS);
  });
}
addEventListener("keydown", ({ key }) => {
  if (key === "Escape") isTyping = false;
});
