// A control acts only on a press that can have been meant for it: it was in sight, in that place and with that meaning,
// for a moment before the press began. This holds for every button and tick box, unless it is `data-harmless` because
// it sends nothing by itself. One whose meaning can change while its label stays says so in `data-subject`.

import { hint } from "./toast.js";

const CONTROLS = ":is(button, input[type=checkbox]):not([data-harmless])";
const READING_MS = 600;
// The person moved the page themselves and followed it, so it only has to come to rest.
const SCROLLED_MS = 250;
// A browser hands a finger's near miss to the closest control.
const FINGER_PX = 16;

const records = new WeakMap();
const press = { pointerAt: 0, keyAt: null, takenAt: -Infinity };
let timer;

function observe(control) {
  const area = control.closest("label") ?? control;
  const box = area.getBoundingClientRect();
  const { offsetLeft, offsetTop, height } = visualViewport;
  const isInSight = (y) =>
    y >= offsetTop && y <= offsetTop + height && area.contains(document.elementFromPoint(box.x + box.width / 2, y));
  const sight = [box.top + 3, box.top + box.height / 2, box.bottom - 3].map(isInSight);
  const floating = [...document.querySelectorAll("[data-floats]")].map((each) => each.getBoundingClientRect());
  return {
    meaning: [area.textContent, control.dataset.subject, control.getAttribute("aria-checked")].join(),
    isInSight: sight.includes(true),
    cover: JSON.stringify([sight, floating.filter((other) => isNear(box, other))]),
    x: box.x - offsetLeft,
    y: box.y - offsetTop,
    yOnPage: box.y + scrollY,
    pageHeight: document.body.scrollHeight,
  };
}

function isNear(one, other) {
  const apart = [other.left - one.right, one.left - other.right, other.top - one.bottom, one.top - other.bottom];
  return Math.max(...apart) < FINGER_PX;
}

/** How long a control must now stand, after it was `before`. */
function waitMs(before, now) {
  const differs = (name) => Math.abs(now[name] - before[name]) > 1;
  if (!before || before.meaning !== now.meaning || differs("x")) return READING_MS;
  if (differs("y")) return differs("yOnPage") || differs("pageHeight") ? READING_MS : SCROLLED_MS;
  return before.cover === now.cover ? 0 : READING_MS;
}

/** Whether the control had stood long enough by the time `at`, and still stands there. */
export function isSteady(control, at = performance.now()) {
  const [before, now] = [records.get(control), observe(control)];
  const wait = waitMs(before, now);
  // Without a change the old record stays, so that a slow creep adds up to a move.
  const record = wait
    ? { ...now, readyAt: Math.max(before?.readyAt ?? 0, performance.now() + wait) }
    : Object.assign(before, { yOnPage: now.yOnPage, pageHeight: now.pageHeight });
  records.set(control, record);
  // What is out of sight is not called disabled: it works once it is reached.
  const mark = now.isInSight ? String(performance.now() < record.readyAt) : null;
  if (control.ariaDisabled !== mark) control.ariaDisabled = mark;
  return now.isInSight && at >= record.readyAt;
}

/** Call after each change of the page. */
export function watchControls() {
  clearTimeout(timer);
  const controls = [...document.querySelectorAll(CONTROLS)];
  for (const control of controls) isSteady(control);
  if (controls.some((control) => control.ariaDisabled === "true")) timer = setTimeout(watchControls, 50);
}

export function unsettle(controls = document.querySelectorAll(CONTROLS)) {
  for (const control of controls) records.delete(control);
  watchControls();
}

// A busy page hears of a press late, so the event's own time counts.
const timeOf = (event) => Math.min(event.timeStamp, performance.now());

function judge(event) {
  const control = event.target.closest("label")?.control ?? event.target.closest(CONTROLS);
  if (!control?.matches(CONTROLS) || control.disabled) return;
  const focused = document.activeElement;
  // Enter in a field reaches here as a click on its form's button, which the person need not be looking at.
  const isFromField = event.detail === 0 && focused.form === control.form && focused.matches("input, select");
  if (isFromField && control.type === "submit") return;
  const beganAt = event.detail === 0 ? (press.keyAt ?? timeOf(event)) : press.pointerAt;
  // The second half of a double click was aimed at whatever was there for the first.
  if (isSteady(control, beganAt) && event.detail <= 1) {
    press.takenAt = performance.now();
    // A label passes its click on to its box, which is judged in its turn.
    if (control.contains(event.target)) unsettle([control]);
    return;
  }
  event.preventDefault();
  event.stopPropagation();
  if (performance.now() - press.takenAt > READING_MS) hint(control, "The page had just changed. Press again.");
  watchControls();
}

function noteKey(event) {
  if (!["Enter", " "].includes(event.key)) return;
  if (!event.repeat) {
    press.keyAt = timeOf(event);
    return;
  }
  const isInField = event.target.matches("input") || event.ctrlKey || event.metaKey;
  if (event.target.matches(CONTROLS) || (event.key === "Enter" && isInField)) {
    event.preventDefault();
    event.stopPropagation();
  }
}

/** The keyboard's focus comes from nowhere when what had it is gone, or when the window has just come forward. */
function noteFocus({ target, relatedTarget }) {
  if (!relatedTarget && target.matches(CONTROLS) && target.matches(":focus-visible")) unsettle([target]);
}

export function guardControls() {
  const listeners = {
    pointerdown: (event) => {
      press.pointerAt = timeOf(event);
    },
    keydown: noteKey,
    // The space bar clicks after it has come up.
    keyup: () => setTimeout(() => (press.keyAt = null)),
    focusin: noteFocus,
    click: judge,
    scroll: watchControls,
    floated: watchControls,
  };
  for (const [type, listener] of Object.entries(listeners)) addEventListener(type, listener, true);
  // A phone's keyboard covers and shifts the page without changing it.
  for (const type of ["resize", "scroll"]) visualViewport.addEventListener(type, watchControls);
  new ResizeObserver(watchControls).observe(document.body);
}
