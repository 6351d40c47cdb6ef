// Keeps track of how much of a long text has been on the screen. A text is a row of `data-part` elements, and a position
// in it is a part's number plus a share of that part's height, so it means the same however the lines wrap.

import { redraw } from "./live.js";
import { unsettle } from "./press_guard.js";

// Of a part's height, and less than a pixel even of one that holds half a megabyte.
const SLACK = 1e-7;
export const SLIVER = 10 * SLACK;
const tracked = new WeakMap();
let timer = null;

/** The props of an element whose parts are added to `ranges`, a list of [from, to], as they come into sight. */
export const tracking = (ranges) => ({ "data-tracked": true, drawn: (element) => tracked.set(element, ranges) });

/** The first position between `from` and `to` that has not been in sight, or null. */
export function firstUnseen(ranges, from, to) {
  const position = ranges.find(([start, end]) => start <= from + SLACK && end >= from)?.[1] ?? from;
  return position < to - SLACK ? position : null;
}

export const hasReached = (ranges, position) => ranges.some(([, end]) => end >= position - SLACK);

const partsOf = (element) =>
  [...element.querySelectorAll("[data-part]")].filter((part) => part.closest("[data-tracked]") === element);

/** The top and bottom of what can be seen of the page: on a phone, the tabs or the keyboard lie over its foot. */
function sight() {
  const tabs = document.querySelector(".pages");
  const floor = getComputedStyle(tabs).position === "fixed" ? tabs.getBoundingClientRect().top : Infinity;
  return [visualViewport.offsetTop, Math.min(floor, visualViewport.offsetTop + visualViewport.height)];
}

function positionAt(parts, y) {
  let [low, high] = [0, parts.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (parts[middle].getBoundingClientRect().bottom <= y + 1) low = middle + 1;
    else high = middle;
  }
  const box = parts[low]?.getBoundingClientRect();
  return box && y > box.top + 1 ? low + (y - box.top) / box.height : low;
}

/** Returns whether that was news. */
function add(ranges, from, to) {
  if (ranges.some(([start, end]) => start <= from + SLACK && end >= to - SLACK)) return false;
  const touches = ([start, end]) => start <= to + SLACK && end >= from - SLACK;
  const ends = [from, to, ...ranges.filter(touches).flat()];
  ranges.splice(0, Infinity, ...ranges.filter((range) => !touches(range)), [Math.min(...ends), Math.max(...ends)]);
  return true;
}

/** Call after each change of the page. */
export function watchTexts() {
  for (const element of document.querySelectorAll("body:not(.veiled) [data-tracked]")) {
    const [box, [top, bottom]] = [element.getBoundingClientRect(), sight()];
    if (box.bottom < top || box.top > bottom) continue;
    const parts = partsOf(element);
    const [from, to] = [positionAt(parts, top), positionAt(parts, bottom)];
    if (!add(tracked.get(element), from, to) || timer) continue;
    timer = setTimeout(() => {
      timer = null;
      redraw();
    }, 50);
  }
}

/** Brings a position near the top of the screen. */
export function scrollToPosition(element, position) {
  const { top, height } = partsOf(element)[Math.floor(position)].getBoundingClientRect();
  scrollBy(0, top + (position % 1) * height - sight()[0] - 60);
}

/** The blocks there get their true heights only once they are near the screen, which moves the end. */
export function scrollToEnd(element, frames = 4) {
  element.scrollIntoView({ block: "end" });
  unsettle();
  if (frames) requestAnimationFrame(() => scrollToEnd(element, frames - 1));
}

addEventListener("scroll", watchTexts);
visualViewport.addEventListener("scroll", watchTexts);
