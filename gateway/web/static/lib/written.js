// Output, memory and messages as their writer meant them, in colour. No code can make text vanish: the style sheet keeps
// every colour legible and every background faint, and "conceal" is not among the codes that are read.

import { h } from "./dom.js";
import { terminalRuns } from "./terminal_lines.js";
import { viewButton } from "./widgets.js";

const PLAIN = {};
const BASIC = ["#6b7280", "#e5484d", "#22a35a", "#d6a100", "#3b82f6", "#c44fd6", "#14a8b8", "#d4d4d8"];
const EFFECTS = {
  1: { bold: true },
  2: { dim: true },
  3: { italic: true },
  4: { underlined: true },
  7: { inverse: true },
  22: { bold: false, dim: false },
  23: { italic: false },
  24: { underlined: false },
  27: { inverse: false },
  39: { ink: null },
  49: { paper: null },
};

function numbered(number) {
  if (number < 16) return BASIC[number % 8];
  if (number >= 232) return rgb(Array(3).fill(8 + 10 * (number - 232)));
  return rgb([36, 6, 1].map((size) => Math.floor((number - 16) / size) % 6).map((step) => step && 55 + 40 * step));
}

const rgb = ([red = 0, green = 0, blue = 0]) => `rgb(${[red, green, blue].map((each) => Math.min(each, 255))})`;

/** Takes the arguments of a code 38, 48 or 58 from the front of `rest`. */
function extended(rest) {
  return rest.shift() === 5 ? numbered(Math.min(rest.shift() ?? 0, 255)) : rgb(rest.splice(0, 3));
}

function recolour(pen, parameters) {
  // 38:2::R:G:B means 38;2;R;G;B. After any other code, what follows a colon only refines it.
  const flat = parameters.replace(/([345]8):2:\d*:(\d*:\d*:\d*)/g, "$1:2:$2").replace(/\b4:0/g, "24");
  const codes = flat.split(";").flatMap((each) => each.split(":", /^[345]8:/.test(each) ? 5 : 1).map(Number));
  while (codes.length) {
    const code = codes.shift();
    const layer = { 3: "ink", 9: "ink", 4: "paper", 10: "paper" }[Math.floor(code / 10)];
    if (code === 0) pen = PLAIN;
    else if (code === 58) extended(codes);
    else if (code === 38 || code === 48) pen = { ...pen, [layer]: extended(codes) };
    else if (layer && code % 10 < 8) pen = { ...pen, [layer]: BASIC[code % 10] };
    else pen = { ...pen, ...EFFECTS[code] };
  }
  return Object.values(pen).some(Boolean) ? pen : PLAIN;
}

function run([pen, text]) {
  if (pen === PLAIN) return text;
  const names = Object.keys(pen).filter((name) => pen[name]);
  const vars = { "pen-ink": pen.ink ?? "", "pen-paper": pen.paper ?? "" };
  return h("span.pen", { class: names.join(" "), vars }, text);
}

export function written(text) {
  if (!/[\r\x08\x1b]/.test(text)) return { content: h("span", text), isOverwritten: false };
  const { runs, isOverwritten } = terminalRuns(text, PLAIN, recolour);
  return { content: h("span", runs.map(run)), isOverwritten };
}

// By the record that holds the text, so that it is read once for each answer of the gateway's and not at each tick.
const known = new WeakMap();
const revealed = new Set();

/** An agent reads all of a message, so what a later part wrote over can be called up. */
export function message(record, name = "text") {
  if (!known.has(record)) known.set(record, written(record[name]));
  const { content, isOverwritten } = known.get(record);
  const isRevealed = revealed.has(record.id);
  const turn = () => revealed[isRevealed ? "delete" : "add"](record.id);
  const label = isRevealed ? "Show as it ended" : "Show what was overwritten";
  return [
    h("p.long", isRevealed ? record[name] : content),
    isOverwritten && viewButton("button.plain.reveal", label, turn),
  ];
}
