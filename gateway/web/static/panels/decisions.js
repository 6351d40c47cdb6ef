import { h } from "../lib/dom.js";
import { visible } from "../lib/escaping.js";
import { place } from "../lib/folders.js";
import { read } from "../lib/live.js";
import { duration, firstLine, joined } from "../lib/text.js";
import { age, badge, elsewhere, note, panel, row, rows } from "../lib/widgets.js";

export const openingOf = ({ kind, text }) => (kind === "question" ? firstLine(text) : visible(firstLine(text)));

export function howItClosed(ask) {
  return ask.who ? `by ${ask.who} through ${ask.door}${ask.unseen ? ", unseen" : ""}` : ask.reason;
}

export function decisions(desk) {
  const closed = read("v1/asks?state=closed&limit=15", /^ask\.closed/, { everyMs: 60_000 });
  const folders = new Set([...desk.folders, ...(closed.value?.items.map((ask) => ask.folder) ?? [])].filter(Boolean));
  const decision = (ask) => {
    const who = joined(ask.slot != null && `slot ${ask.slot}`, ask.agent, elsewhere(ask.host), ask.project);
    const lines = [
      h("p.line.mono", openingOf(ask)),
      place(ask, folders),
      ask.answer && h("p.brief", `“${ask.answer}”`),
      note(joined(who, ask.risk, howItClosed(ask), `waited ${duration(ask.waited_s)}`)),
    ];
    return row(ask.id, badge(ask.state), lines, age(ask.closed_at));
  };
  return panel("Latest decisions", null, rows(closed, "No ask has been answered yet.", decision));
}
