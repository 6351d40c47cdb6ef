// Makes untrusted text honest to show, by the rules of host/base/escaping.py and host/base/spelling.py.

// What leaves no ink, moves the cursor or reorders its neighbours.
const INKLESS = /(?![ \n])[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800\ufffc\u{16fe4}\u{1d159}]/u;
export const INVISIBLE = new RegExp(`(${INKLESS.source})`, "gu");
const NAMES = { "\n": "<LF>", "\r": "<CR>", "\t": "<TAB>", "\x1b": "<ESC>" };

export function nameOf(character) {
  return NAMES[character] ?? `<U+${character.codePointAt(0).toString(16).toUpperCase().padStart(4, "0")}>`;
}

// More marks on one letter than Unicode's stream-safe text allows. A browser's time grows with their square.
export const PILED_UP = /\p{M}(?<=\p{M}{31})\p{M}*/u;
const EACH_PILE = new RegExp(PILED_UP.source, "gu");

export const unpiled = (text) => text.replace(EACH_PILE, (pile) => [...pile].map(nameOf).join(""));

/** For folders and for what a person decides on, where every character counts. */
export const visible = (text) => text.replace(INVISIBLE, nameOf);

const { raw } = String;
const letterOf = (scripts) => raw`[[${scripts.replace(/\w+ ?/g, (name) => raw`\p{sc=${name.trim()}}`)}]&&[\p{L}\p{M}]]`;
const PICTURE = raw`\p{Extended_Pictographic}(?:\p{Emoji_Modifier}|[\ufe0e\ufe0f])?`;
const JOINING = letterOf("Arab Syrc Nkoo Mand Mong Adlm Rohg");
const INDIC = letterOf("Deva Beng Guru Gujr Orya Taml Telu Knda Mlym Sinh Tibt Mymr Khmr Thai Laoo Bali Java");
const RIGHT_TO_LEFT = letterOf("Arab Hebr Syrc Thaa Nkoo Mand Adlm Rohg");
const UNSPACED = letterOf("Thai Laoo Khmr Mymr");
const inTags = (letters) => String.fromCodePoint(...[...letters].map((letter) => 0xe0000 + letter.charCodeAt(0)));

// Where such a character is part of how something is spelt. Each is allowed once, and only beside what it acts on, so
// that a run of them cannot carry a hidden message.
const SPELT = [
  // Tag characters spell any text unseen. These three flags are the only use of them that Unicode recommends.
  ...["gbeng", "gbsct", "gbwls"].map((region) => raw`\u{1f3f4}${inTags(region)}\u{e007f}`),
  raw`${PICTURE}(?:\u200d${PICTURE})*`,
  raw`[0-9#*]\ufe0f\u20e3`,
  raw`[[\t\p{Zs}\u2800]--\x20]`,
  raw`[\u200c\u200d](?<=(?:${JOINING}\p{Mn}?|${INDIC}).)`,
  raw`\u200b(?<=${UNSPACED}.)(?=${UNSPACED})`,
  raw`[\u200e\u200f\u061c](?:(?<=${RIGHT_TO_LEFT}\p{P}?.)|(?=${RIGHT_TO_LEFT}))`,
  raw`[\ufe00-\ufe02\u{e0100}-\u{e011f}](?<=\p{Ideographic}.)`,
  raw`[\u180b-\u180f](?<=${letterOf("Mong")}.)`,
];
const SPELT_OR_INVISIBLE = new RegExp(`(${SPELT.join("|")})|${INKLESS.source}`, "gv");
// A byte order mark, a soft hyphen and the first half of a Windows line ending say nothing to a reader.
const SILENT = /^\ufeff|\u00ad(?<=\p{L}.)(?=\p{L})|\r(?=\n)/gu;

/** As `spelt`, but it drops nothing, and gives pieces in which each name is what `named(character)` makes of it. */
export function speltPieces(text, named) {
  const pieces = [];
  let end = 0;
  for (const { 0: found, 1: kept, index } of text.matchAll(SPELT_OR_INVISIBLE)) {
    if (kept) continue;
    pieces.push(text.slice(end, index), named(found));
    end = index + found.length;
  }
  return [...pieces, text.slice(end)];
}

/** For all other text: emoji, tabs, spaces of any width and the joiners of scripts that need them stay. */
export function spelt(text) {
  if (!/[^\n -~]/.test(text)) return text;
  return text.replace(SILENT, "").replace(SPELT_OR_INVISIBLE, (found, kept) => kept ?? nameOf(found));
}
