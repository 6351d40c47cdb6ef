// A long text in blocks. The browser lays out only those that are near the screen, which keeps half a megabyte fast.

import { h } from "./dom.js";

const BLOCK = { lines: 200, characters: 16_000 };

/** Lines that follow each other, in lists, each of which goes on for as long as `belongs(list, line)`. */
export function gathered(lines, belongs) {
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
export const inBlocks = (lines) => gathered(lines, fits);

/** `draw(lines)` gives a block's content. */
export function drawBlocks(blocks, draw, props) {
  return blocks.map(({ lines, characters }, index) => {
    const vars = { rows: Math.max(lines.length, characters / 80) };
    return h("span.block", { ...props, class: index > 0 && "later", vars }, draw(lines));
  });
}
