// Asks that have closed, and how.

import { h } from "../lib/dom.js";
import { visible } from "../lib/escaping.js";
import { place } from "../lib/folders.js";
import { read } from "../lib/live.js";
import { duration, firstLine, joined } from "../lib/text.js";
import { age, badge, elsewhere, note, panel, row, rows } from "../lib/widgets.js";

const OF_A_PLAN = { allowed: "approved", denied: "sent back" };
const LASTING = { session: "For this session", always: "Always" };

export const openingOf = ({ kind, text }) => (kind === "permission" ? visible(firstLine(text)) : firstLine(text));
export const outcomeOf = ({ kind, state }) => (kind === "plan" && OF_A_PLAN[state]) || state;

export function howItClosed(ask) {
  return ask.who ? `by ${ask.who} through ${ask.door}${ask.unseen ? ", unseen" : ""}` : ask.reason;
}

/** What was asked and what was said to it, with the rule that was kept. */
export function exchange(ask) {
  const said = (text) => h("p.said", `“${text}”`);
  const answered = ([question, answers]) => [h("p.brief", question), said(answers.join(", "))];
  if (ask.answers) return Object.entries(ask.answers).map(answered);
  return [
    h(ask.kind === "permission" ? "p.line.mono" : "p.brief", openingOf(ask)),
    ask.answer && said(ask.answer),
    ask.remembered && h("p.quiet", `${LASTING[ask.remembered]}: `, h("span.rule", visible(ask.rules[ask.remembered]))),
  ];
}

export function decisions(desk) {
  const closed = read("v1/asks?state=closed&limit=15", /^ask\.closed/, { everyMs: 60_000 });
  const folders = new Set([...desk.folders, ...(closed.value?.items.map((ask) => ask.folder) ?? [])].filter(Boolean));
  const decision = (ask) => {
    const who = joined(ask.slot != null && `slot ${ask.slot}`, ask.agent, elsewhere(ask.host), ask.project);
    const lines = [
      exchange(ask),
      place(ask, folders),
      note(joined(who, ask.risk, howItClosed(ask), `waited ${duration(ask.waited_s)}`)),
    ];
    return row(ask.id, badge(ask.state, outcomeOf(ask)), lines, age(ask.closed_at));
  };
  return panel("Latest decisions", null, rows(closed, "No ask has been answered yet.", decision));
}
