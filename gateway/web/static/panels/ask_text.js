// An ask's text and its detail, whole and exact.

import { drawBlocks, gathered, inBlocks } from "../lib/blocks.js";
import { h } from "../lib/dom.js";
import { exactly, inFile } from "../lib/exact.js";
import { markdown } from "../lib/markdown.js";

const SHORT = { lines: 40, characters: 3000 };
// A plan is there to be read, so only one that would bury the rest of the board starts folded.
const LONG_PLAN = { lines: 300, characters: 20_000 };
const CHANGES = { "+": "added", "-": "removed" };

const changeOf = (line) => (line.startsWith("@@") || line.startsWith("*** ") ? "marker" : CHANGES[line[0]]);

function coloured(lines) {
  return gathered(lines, (group, line) => changeOf(group.lines[0]) === changeOf(line)).map((group) =>
    h("span", { "data-change": changeOf(group.lines[0]) }, exactly(group.lines.join(""), inFile)),
  );
}

/** Null where the card shows it in another way: as its questions, or as the start of its plan. */
export function askText(ask, { startsUnfolded }) {
  const isAll = ask.questions.map(({ question }) => question).join("\n") === ask.text;
  const isHeading =
    ask.kind === "plan" && startsUnfolded && ask.detail.slice(0, 1000).includes(ask.text.replace(/…$/, ""));
  if (isAll || isHeading) return null;
  // A question or a heading is prose, and nothing is run on the strength of its characters.
  if (ask.kind !== "permission") return h("p.question", { "data-part": true }, ask.text);
  return h("pre.exact", { "data-part": true }, exactly(ask.text));
}

/** `content()` is built when it is first wanted, and is made of `parts` parts. */
export function askDetail(ask) {
  const { detail, detail_kind: kind } = ask;
  const lines = detail ? detail.split(/(?<=\n)/) : [];
  const isShort = lines.length <= SHORT.lines && detail.length <= SHORT.characters;
  if (detail && ask.kind === "plan" && kind === "markdown") return plan(ask, lines.length, isShort);
  const blocks = inBlocks(lines);
  const draw = (own) => (kind === "diff" ? coloured(own) : exactly(own.join(""), inFile));
  let built;
  return {
    lines: lines.length,
    parts: blocks.length,
    isShort,
    startsUnfolded: isShort,
    content: () =>
      (built ??= h("pre.exact.detail", { "data-kind": kind }, drawBlocks(blocks, draw, { "data-part": true }))),
  };
}

function plan({ id, detail }, lines, isShort) {
  const formatted = () => markdown(`plan ${id}`, detail);
  return {
    lines,
    parts: 1,
    isShort,
    startsUnfolded: lines <= LONG_PLAN.lines && detail.length <= LONG_PLAN.characters,
    isLoading: () => formatted().isLoading,
    content: () =>
      formatted().isLoading ? h("p.empty", "Loading…") : h(".plan", { "data-part": true }, formatted().content()),
  };
}
