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
const isOutcome = ({ light }) => light === "done" || light === "error";

export const isUnseenOutcome = (session) => isOutcome(session) && !session.acked;
export const isSeenOutcome = (session) => isOutcome(session) && session.acked;

/** By their lights, so one that has ended counts as what its tile shows. Outcomes that were seen come last. */
export function countsOf(sessions) {
  const counted = (isSeen) => (light) => {
    const number = sessions.filter((each) => each.light === light && Boolean(isSeenOutcome(each)) === isSeen).length;
    return { light, isSeen, number, label: isSeen ? `${light} (seen)` : light };
  };
  return [false, true].flatMap((isSeen) => Object.keys(SAYINGS).map(counted(isSeen))).filter(({ number }) => number);
}

export function headlineOf(counts) {
  if (!counts.length) return { light: "idle", sentence: "No sessions right now" };
  const { light, number, isSeen } = counts[0];
  const isAllQuiet = isSeen || (["idle", "offline"].includes(light) && counts.at(-1).isSeen);
  if (isAllQuiet) return { light: "idle", sentence: "Nothing needs you" };
  return { light, sentence: `${count(number, "session")} ${SAYINGS[light][Number(number > 1)]}` };
}
