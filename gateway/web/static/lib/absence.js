// Notices that the owner is back: they turn to this browser after a long time, or their presence says so.
// Its times are the gateway's, and are stored, so that they outlast the tab and all tabs share them.

import { link, mayAct, now, read, redraw } from "./live.js";

const UNTOUCHED_S = 30 * 60;
// A sensor loses a person who sits still.
const UNSENSED_S = 5 * 60;
const STORED = "andon-absence";
// None is the start of a press, which must end on the page that it began on.
const SIGNS_OF_LIFE = ["click", "keyup", "wheel", "touchend", "mousemove"];
let isTouched = true;

function stored() {
  return JSON.parse(localStorage.getItem(STORED)) ?? {};
}

function store(changes) {
  localStorage.setItem(STORED, JSON.stringify({ ...stored(), ...changes }));
}

export const readChat = () => read("v1/chat", /^(chat\.|owner\.|node\.presence)/, { gapMs: 1000 });

/** Call at each drawing while the link stands, in a hidden tab too. */
export function watchAbsence() {
  if (!mayAct()) return;
  const feed = readChat();
  const whereabouts = feed.value?.whereabouts;
  if (whereabouts) notePresence(whereabouts);
  if (isTouched && !document.hidden && (whereabouts || feed.error)) noteTouch(whereabouts);
}

function notePresence({ state, since, sensed }) {
  const { leftAt, caughtUpAt = 0 } = stored();
  if (["leaving", "away"].includes(state) && !leftAt) store({ leftAt: since });
  if (state !== "here" || !leftAt) return;
  const wasOut = !sensed || since - leftAt >= UNSENSED_S;
  store({ leftAt: null, ...(wasOut && { missedSince: Math.max(leftAt, caughtUpAt), touchedAt: now() }) });
}

function noteTouch(whereabouts) {
  isTouched = false;
  const { touchedAt = now() } = stored();
  // Someone who sat at the desk all the while has only been busy in their terminals.
  const hasStayed = whereabouts?.sensed && whereabouts.state === "here" && whereabouts.since <= touchedAt;
  store({ touchedAt: now(), ...(now() - touchedAt >= UNTOUCHED_S && !hasStayed && { missedSince: touchedAt }) });
}

/** The start of an absence that the owner has not caught up on, if there is one. */
export const missedSince = () => mayAct() && stored().missedSince;
export const catchUp = () => store({ missedSince: null, caughtUpAt: now() });

function touch() {
  if (isTouched) return;
  isTouched = true;
  // Any other touch can wait for the next tick.
  if (link.state === "live" && now() - stored().touchedAt >= UNTOUCHED_S) redraw();
}

for (const type of SIGNS_OF_LIFE) addEventListener(type, touch, { capture: true, passive: true });
document.addEventListener("visibilitychange", () => {
  isTouched = !document.hidden;
});
