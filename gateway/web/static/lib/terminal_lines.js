// Reads what a program wrote for a terminal into the text that it meant to leave there, as host/base/terminal_lines.py does.
// Only the line that is being written can change. A sequence that is not understood stays in the text, and is named.

const MAX_COLUMN = 200;
const CONTROL = new RegExp(
  [
    /[\n\r\x08]/,
    /\x1b\[(?<colour>[0-9;:]{0,100})m/,
    /\x1b\[(?<count>[0-9]{0,4})(?<edit>[CDGK])/,
    // What programs write around their bars and links: other rows, modes, a saved cursor, a character set, an address.
    /\x1b(?:\[[0-9]{0,4}[ABEF]|\[0?J|\[\?[0-9;]{1,20}[hl]|\[[su]|[78]|\(B)/,
    /\x1b\](?:8|9;4);[ -~]{0,2083}(?:\x07|\x1b\\)/,
  ]
    .map((each) => each.source)
    .join("|"),
  "g",
);

/** `runs` are pairs of a pen and what it wrote. `recolour(pen, parameters)` gives the pen after a colour code. */
export function terminalRuns(text, pen, recolour) {
  const runs = [];
  let [characters, pens, cursor, position, isOverwritten] = [[], [], 0, 0, false];

  function eraseRest() {
    if (cursor >= characters.length) return;
    characters.length = pens.length = cursor;
    isOverwritten = true;
  }
  function write(piece) {
    if (!piece) return;
    eraseRest();
    for (const character of " ".repeat(cursor - characters.length) + piece) {
      characters.push(character);
      pens.push(pen);
    }
    cursor = characters.length;
  }
  function edit(command, count) {
    if (command === "K") {
      if (count) cursor = 0;
      eraseRest();
    } else if (command === "D") cursor = Math.max(0, cursor - (count || 1));
    else {
      // However far the writer jumps, a few bytes never become a screenful of spaces.
      const column = (count || 1) + (command === "C" ? cursor : -1);
      cursor = Math.min(column, Math.max(MAX_COLUMN, characters.length + 1));
    }
  }
  function finishLine(ending) {
    pens.push(pen);
    [...characters, ending].forEach((character, index) => {
      if (runs.at(-1)?.[0] === pens[index]) runs.at(-1)[1] += character;
      else runs.push([pens[index], character]);
    });
    [characters, pens, cursor] = [[], [], 0];
  }

  for (const { 0: control, index, groups } of text.matchAll(CONTROL)) {
    write(text.slice(position, index));
    position = index + control.length;
    if (control === "\n") finishLine("\n");
    else if (control === "\r") cursor = 0;
    else if (control === "\x08") edit("D", 1);
    else if (groups.edit) edit(groups.edit, Number(groups.count));
    else if (groups.colour !== undefined) pen = recolour(pen, groups.colour);
  }
  write(text.slice(position));
  finishLine("");
  return { runs, isOverwritten };
}
