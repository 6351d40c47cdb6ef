// An ask's detail on its card, and how much of the card has been on the screen.
// Its parts are the head, the text if that is shown by itself, and those of the detail.

import { h } from "../lib/dom.js";
import { redraw } from "../lib/live.js";
import { SLIVER, firstUnseen, hasReached, scrollToEnd, scrollToPosition } from "../lib/seen.js";
import { count } from "../lib/text.js";
import { viewButton } from "../lib/widgets.js";

const DETAILS = { diff: "Changes", content: "New content", markdown: "Text", note: "The agent's note" };

export const elementOf = ({ ask }) => document.getElementById(`ask-${ask.id}`);
const detailStart = (card) => (card.text ? 2 : 1);
const detailEnd = (card) => detailStart(card) + card.detail.parts;

export function detail(card) {
  const { ask, isUnfolded } = card;
  const { lines, isShort, content } = card.detail;
  if (isShort && ["note", "markdown"].includes(ask.detail_kind)) return content();
  const ontoggle = ({ target }) => {
    card.isUnfolded = target.open;
    redraw();
  };
  const toEnd = () => scrollToEnd(elementOf(card));
  return h(
    "details",
    { open: isUnfolded, ontoggle },
    h("summary.quiet", `${ask.kind === "plan" ? "The plan" : DETAILS[ask.detail_kind]}, ${count(lines, "line")}`),
    isUnfolded && [!isShort && viewButton("button.plain.skip", "Skip to the end", toEnd), content()],
  );
}

/** The first position that must be seen before an allow, and has not been. Below L4, a detail may be skimmed. */
function unseen(card) {
  const [{ ask, seen }, end] = [card, detailEnd(card)];
  // The card's first line says who asks, and may be just over the edge.
  const start = 0.3;
  if (ask.risk === "L4") return firstUnseen(seen, start, end);
  return firstUnseen(seen, start, Math.min(end, detailStart(card) + SLIVER)) ?? firstUnseen(seen, end - SLIVER, end);
}

export const isDrawn = (card) => card.isUnfolded && !card.detail.isLoading?.();
export const wasShown = (card) => isDrawn(card) && unseen(card) === null;

/** What stands between the person and Allow, said only to one who has come as far as the buttons. */
export function notYetShown(card) {
  if (!card.isUnfolded) {
    const label = `Show all ${count(card.detail.lines, "line")} to ${card.ask.kind === "plan" ? "approve" : "allow"} it`;
    return viewButton("button.unread", label, () => (card.isUnfolded = true));
  }
  const position = unseen(card);
  if (position === null || !hasReached(card.seen, detailEnd(card))) return null;
  return viewButton("button.unread", "Go to the part that was not shown", () =>
    scrollToPosition(elementOf(card), position),
  );
}
