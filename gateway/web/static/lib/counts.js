// The sessions counted, and the sentence above those counts. It is made from them, so the two cannot disagree.

import { count } from "./text.js";

// In the order of urgency.
const SAYINGS = {
  waiting: ["is waiting for you", "are waiting for you"],
  error: ["has failed", "have failed"],
  done: ["is done", "are done"],
  working: ["is working", "are working"],
  limited: ["is out of quota", "are out of quota"],
  stale: ["has gone silent", "have gone silent"],
  idle: ["is idle", "are idle"],
  offline: ["has ended", "have ended"],
};
const LIGHTS = Object.keys(SAYINGS);
const isOutcome = ({ light }) => light === "done" || light === "error";

export const isUnseenOutcome = (session) => isOutcome(session) && !session.acked;
const isSeenOutcome = (session) => isOutcome(session) && session.acked;

/** Such as "done (seen, ended)". An outcome outlives its session, and is counted for as long as it is lit. */
export function stateOf(session) {
  if (session.light === "offline") return "ended";
  const notes = [isSeenOutcome(session) && "seen", session.state === "offline" && "ended"].filter(Boolean);
  return notes.length ? `${session.light} (${notes.join(", ")})` : session.light;
}

const urgencyOf = (session) => LIGHTS.indexOf(session.light) + (isSeenOutcome(session) ? LIGHTS.length : 0);

/** The most urgent first, and so the outcomes that were seen last. */
export function countsOf(sessions) {
  const counts = new Map();
  for (const session of sessions.toSorted((one, other) => urgencyOf(one) - urgencyOf(other))) {
    const label = stateOf(session);
    const number = (counts.get(label)?.number ?? 0) + 1;
    counts.set(label, { light: session.light, isSeen: isSeenOutcome(session), number, label });
  }
  return [...counts.values()];
}

export function headlineOf(counts) {
  if (!counts.length) return { light: "idle", sentence: "No sessions right now" };
  const { light, isSeen } = counts[0];
  if (isSeen || (["idle", "offline"].includes(light) && counts.at(-1).isSeen)) {
    return { light: "idle", sentence: "Nothing needs you" };
  }
  const number = counts.reduce((sum, each) => sum + (each.light === light && !each.isSeen ? each.number : 0), 0);
  return { light, sentence: `${count(number, "session")} ${SAYINGS[light][Number(number > 1)]}` };
}
