// Text in which every character counts.

import { h } from "./dom.js";
import { INVISIBLE, nameOf } from "./escaping.js";

export const MAX_MARKS = 1000;

/** Each invisible character by name, and set off, so that a text which spells such a name does not pass for it. */
export function exactly(text, keptAs = () => null) {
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

export const mark = (character) => h("mark", nameOf(character));

/** In a file, a tab is indentation. A Windows line ending is drawn faintly, since a change may be to nothing else. */
export function inFile(character, following) {
  if (character === "\r" && following.startsWith("\n")) return h("span.crlf");
  return character === "\t" ? character : null;
}
