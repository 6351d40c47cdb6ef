// A session's recent turns, asks and prompts in one list, newest first.

import { h } from "../lib/dom.js";
import { markdown } from "../lib/markdown.js";
import { count, joined, opening } from "../lib/text.js";
import { age, badge, empty, folded, note, panel, row } from "../lib/widgets.js";
import { exchange, howItClosed, outcomeOf } from "./decisions.js";
import { promptRow } from "./prompts.js";

const SHORT = { lines: 6, characters: 400 };

/** `shownAbove` are the prompts that the page has elsewhere. */
export function history({ session, turns, asks, prompts }, shownAbove) {
  const entries = [
    ...withoutEchoes(turns, prompts).map((turn) => ({ at: turn.at, turn, draw: () => turnRow(session, turn) })),
    ...asks.filter((ask) => ask.state !== "open").map((ask) => ({ at: ask.created_at, draw: () => askRow(ask) })),
    ...prompts
      .filter((prompt) => !shownAbove.includes(prompt))
      .map((prompt) => ({ at: prompt.created_at, draw: () => promptRow(prompt) })),
  ].sort((one, other) => one.at - other.at);
  // The last message stands just above.
  if (entries.at(-1)?.turn?.role === "agent" && entries.at(-1).turn.text === session.last_message) entries.pop();
  const list = entries.reverse().map(({ draw }) => draw());
  return panel(
    "History",
    list.length > 1 && note("Newest first"),
    list.length ? h("ul.rows", list) : empty("Nothing earlier."),
  );
}

/** A prompt that was delivered comes back as the user's turn, and is listed once. */
function withoutEchoes(turns, prompts) {
  const left = [...turns];
  for (const prompt of prompts.filter(({ kind, state }) => kind === "prompt" && state === "delivered")) {
    const isEcho = ({ role, at, text }) =>
      role === "user" && at >= prompt.created_at && text.trim() === prompt.text.trim();
    if (left.some(isEcho)) left.splice(left.findIndex(isEcho), 1);
  }
  return left;
}

function turnRow(session, { at, role, text }) {
  const key = `turn ${session.id} ${at} ${role} ${text.length}`;
  const content = () => (role === "user" ? h("p.long", text) : markdown(key, text).content());
  const isShort = text.length <= SHORT.characters && text.split("\n").length <= SHORT.lines;
  const who = badge(role === "user" ? "working" : "idle", role === "user" ? "you" : session.agent);
  return row(key, who, isShort ? content() : folded(key, opening(text), content), age(at));
}

function askRow(ask) {
  const key = `plan ${ask.id}`;
  const lines = [
    exchange(ask),
    ask.kind === "plan" &&
      ask.detail &&
      folded(key, `The plan, ${count(ask.detail.trimEnd().split("\n").length, "line")}`, () =>
        markdown(key, ask.detail).content(),
      ),
    note(joined(ask.kind === "permission" ? ask.tool : ask.kind, ask.risk, howItClosed(ask))),
  ];
  return row(ask.id, badge(ask.state, outcomeOf(ask)), lines, age(ask.created_at));
}
