// An ask's text and its detail, whole and exact.

import { h } from "../lib/dom.js";
import { INVISIBLE, nameOf } from "../lib/escaping.js";

const SHORT = { lines: 40, characters: 3000 };
// The browser lays out only the blocks that are near the screen, which keeps half a megabyte fast.
const BLOCK = { lines: 200, characters: 16_000 };
const MAX_MARKS = 1000;
const CHANGES = { "+": "added", "-": "removed" };

/** Each invisible character by name, and set off, so that a text which spells such a name does not pass for it. */
function exactly(text, keptAs = () => null) {
  const parts = text.split(INVISIBLE);
  const isCrowded = parts.filter((part, index) => index % 2 && !keptAs(part, parts[index + 1])).length > MAX_MARKS;
  const shown = [""];
  parts.forEach((part, index) => {
    const piece = index % 2 ? (keptAs(part, parts[index + 1]) ?? (isCrowded ? nameOf(part) : mark(part))) : part;
    if (piece.tag) shown.push(piece, "");
    else shown[shown.length - 1] += piece;
  });
  return shown;
}

const mark = (character) => h("mark", nameOf(character));

/** In a file, a tab is indentation. A Windows line ending is drawn faintly, since a change may be to nothing else. */
function inFile(character, following) {
  if (character === "\r" && following.startsWith("\n")) return h("span.crlf");
  return character === "\t" ? character : null;
}

/** Lines that follow each other, in lists, each of which goes on for as long as `belongs(list, line)`. */
function gathered(lines, belongs) {
  const groups = [];
  for (const line of lines) {
    const last = groups.at(-1);
    if (last && belongs(last, line)) {
      last.lines.push(line);
      last.characters += line.length;
    } else groups.push({ lines: [line], characters: line.length });
  }
  return groups;
}

const fits = (block, line) => block.lines.length < BLOCK.lines && block.characters + line.length <= BLOCK.characters;
const changeOf = (line) => (line.startsWith("@@") || line.startsWith("*** ") ? "marker" : CHANGES[line[0]]);

function coloured(lines) {
  return gathered(lines, (group, line) => changeOf(group.lines[0]) === changeOf(line)).map((group) =>
    h("span", { "data-change": changeOf(group.lines[0]) }, exactly(group.lines.join(""), inFile)),
  );
}

export function askText(ask) {
  // A question is a message, and nothing is run on the strength of its characters.
  if (ask.kind === "question") return h("p.question", { "data-part": true }, ask.text);
  return h("pre.exact", { "data-part": true }, exactly(ask.text));
}

/** `content()` is built when it is first wanted, and is made of `parts` parts. */
export function askDetail({ detail, detail_kind: kind }) {
  const lines = detail ? detail.split(/(?<=\n)/) : [];
  const blocks = gathered(lines, fits);
  function block({ lines: own, characters }, index) {
    const props = {
      "data-part": true,
      class: index > 0 && "later",
      vars: { rows: Math.max(own.length, characters / 80) },
    };
    return h("span.block", props, kind === "diff" ? coloured(own) : exactly(own.join(""), inFile));
  }
  let built;
  return {
    lines: lines.length,
    parts: blocks.length,
    isShort: lines.length <= SHORT.lines && detail.length <= SHORT.characters,
    content: () => (built ??= h("pre.exact.detail", { "data-kind": kind }, blocks.map(block))),
  };
}
