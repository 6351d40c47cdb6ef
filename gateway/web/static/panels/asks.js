// The open asks. One can be allowed only after what it decides has been on the screen.

import { act } from "../lib/actions.js";
import { url } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { visible } from "../lib/escaping.js";
import { place, slotLabel } from "../lib/folders.js";
import { clear, drafts, field, form, isInUse, tick } from "../lib/forms.js";
import { mayAct, now, read, redraw } from "../lib/live.js";
import { SLIVER, firstUnseen, hasReached, scrollToEnd, scrollToPosition, tracking } from "../lib/seen.js";
import { count, duration, joined } from "../lib/text.js";
import { toast } from "../lib/toast.js";
import { age, button, discard, elsewhere, viewButton } from "../lib/widgets.js";
import { askDetail, askText } from "./ask_text.js";
import { howItClosed, openingOf } from "./decisions.js";
import { MAX_ASKS } from "./summary.js";

const MAX_ANSWER_CHARS = 65536;
const DETAILS = { diff: "Changes", content: "New content", note: "The agent's note" };
// The place and the text come before the detail.
const HEAD_PARTS = 2;
// What this browser knows of each ask, by its id. An open ask never changes.
const cards = new Map();

const tickName = (ask) => `read ${ask.id}`;

function remember(ask) {
  const detail = askDetail(ask);
  cards.set(ask.id, { ask, text: askText(ask), detail, isUnfolded: detail.isShort, seen: [] });
}

/** `only` narrows them, for a job's own page. */
export function asks(desk, only = () => true) {
  const { value, error } = desk.asks;
  const open = new Set(value?.items.map((ask) => ask.id));
  value?.items.filter((ask) => !cards.has(ask.id)).forEach(remember);
  const shown = [];
  for (const [id, card] of cards) {
    card.isOpen = open.has(id) || card.isSending;
    if (card.isOpen || isInUse(id)) shown.push(card);
    else if (value) {
      cards.delete(id);
      drafts.delete(tickName(card.ask));
    }
  }
  const items = shown.filter((card) => only(card.ask) && !card.isAnswered).map((card) => article(card, desk));
  const more = value?.next && h("p.empty", `These are the oldest ${MAX_ASKS}. More wait behind them.`);
  return [
    error && h("p.fault", `The asks are not known: ${error}`),
    items.length > 0 && h("section.asks.stack", { "aria-label": "Open asks" }, items, more),
  ];
}

function article(card, desk) {
  const { ask, isOpen } = card;
  const lines = ask.text.split("\n").length;
  const reason = joined(lines > 3 && `${lines} lines`, ask.risk_reason);
  const mayAddReason = isOpen && ask.kind === "permission" && !card.hasReason;
  const tone = ask.risk === "L4" ? "error" : "waiting";
  const props = { key: ask.id, id: `ask-${ask.id}`, class: !isOpen && "over", "data-tone": tone };
  return h(
    "article.ask.stack",
    { ...props, "aria-label": `${ask.agent} asks: ${ask.tool}`, ...tracking(card.seen) },
    h(
      ".head.stack",
      { "data-part": true },
      h(
        "header.flow",
        h("span.risk", ask.risk ?? "Question"),
        h("h3", visible(ask.project ?? ask.session)),
        slotLabel(ask.slot),
        h("span.quiet", visible(joined(ask.agent, elsewhere(ask.host), ask.tool))),
        h("span.when.quiet", age(ask.created_at), isOpen && ` · expires in ${duration(ask.expires_at - now())}`),
      ),
      place(ask, desk.folders),
    ),
    card.text,
    ask.detail && detail(card),
    h(
      "footer.flow",
      // By the buttons, since the start of a long text may be out of sight.
      reason && h("p.reason.quiet", reason),
      mayAct() && [
        mayAddReason && viewButton("button.plain.why", "Add a reason", () => addReason(card)),
        answers(card, desk),
      ],
    ),
  );
}

const elementOf = ({ ask }) => document.getElementById(`ask-${ask.id}`);

function detail(card) {
  const { ask, isUnfolded } = card;
  const { lines, isShort, content } = card.detail;
  if (isShort && ask.detail_kind === "note") return content();
  const ontoggle = ({ target }) => {
    card.isUnfolded = target.open;
    redraw();
  };
  const toEnd = () => scrollToEnd(elementOf(card));
  return h(
    "details",
    { open: isUnfolded, ontoggle },
    h("summary.quiet", `${DETAILS[ask.detail_kind]}, ${count(lines, "line")}`),
    isUnfolded && [!isShort && viewButton("button.plain.skip", "Skip to the end", toEnd), content()],
  );
}

/** The first position that must be seen before an allow, and has not been. Below L4, a detail may be skimmed. */
function unseen({ ask, detail: { parts }, seen }) {
  const end = HEAD_PARTS + parts;
  // The card's first line says who asks, and may be just over the edge.
  const start = 0.3;
  if (ask.risk === "L4") return firstUnseen(seen, start, end);
  return firstUnseen(seen, start, Math.min(end, HEAD_PARTS + SLIVER)) ?? firstUnseen(seen, end - SLIVER, end);
}

/** What stands between the person and Allow, said only to one who has come as far as the buttons. */
function notYetShown(card) {
  if (!card.isUnfolded) {
    const unfold = () => (card.isUnfolded = true);
    return viewButton("button.unread", `Show all ${count(card.detail.lines, "line")} to allow it`, unfold);
  }
  const position = unseen(card);
  if (position === null || !hasReached(card.seen, HEAD_PARTS + card.detail.parts)) return null;
  return viewButton("button.unread", "Go to the part that was not shown", () =>
    scrollToPosition(elementOf(card), position),
  );
}

async function send(card, desk, step, body) {
  if (card.isSending) return;
  const { ask } = card;
  card.isSending = true;
  const closed = await act(url`v1/asks/${ask.id}/${step}`, body);
  card.isSending = false;
  if (!closed) return redraw();
  // After a long one, the next ask should be met at its start.
  if (elementOf(card)?.getBoundingClientRect().top < 0) elementOf(card).scrollIntoView();
  card.isAnswered = true;
  clear(ask.id);
  const outcome = `${step === "release" ? "Handed back" : closed.state}: ${openingOf(closed)}`;
  const where = h(".whose", slotLabel(ask.slot), " ", place(ask, desk.folders, true));
  toast([h("p.brief", outcome), where], closed.state === "denied" ? "idle" : "done");
}

function answers(card, desk) {
  const { ask, isOpen } = card;
  const isQuestion = ask.kind === "question";
  const text = drafts.get(ask.id) ?? "";
  const hasText = text.trim() !== "";
  const deny = () => send(card, desk, "answer", { decision: "deny", ...(hasText && { text }) });
  const reply = () => send(card, desk, "answer", { text });
  const step = (selector, label, onclick, isReady = true) =>
    button(selector, label, onclick, { disabled: !isReady || card.isSending });
  const denial = step("button", "Deny", deny);

  function decide() {
    const obstacle = notYetShown(card);
    const needsCare = ask.risk === "L4";
    const allow = () => card.isUnfolded && unseen(card) === null && send(card, desk, "answer", { decision: "allow" });
    const isConfirmed = !needsCare || drafts.get(tickName(ask)) === true;
    return [
      obstacle,
      hasText && h("p.quiet", "Only Deny sends your words. Clear them to allow it or hand it back."),
      needsCare && tick(tickName(ask), "I have read all of it", { disabled: Boolean(obstacle) }),
      h(
        ".buttons.beside",
        step("button.plain", "Hand back", () => send(card, desk, "release"), !hasText),
        denial,
        step(needsCare ? "button.danger" : "button.primary", "Allow", allow, !obstacle && isConfirmed && !hasText),
      ),
    ];
  }

  const label = isQuestion ? "Your answer" : "Why you deny it";
  const hasField = isQuestion || card.hasReason;
  const respond = () => h(".buttons.beside", denial, step("button.primary", "Answer", reply, hasText));
  return form(
    hasField ? "form.answers.flow.typed" : "form.answers.flow",
    () => isOpen && hasText && (isQuestion ? reply() : deny()),
    hasField &&
      field("textarea", ask.id, { rows: 1, maxlength: MAX_ANSWER_CHARS, "aria-label": label, placeholder: label }),
    isOpen ? (isQuestion ? respond() : decide()) : discard(ask.id, ending(ask)),
  );
}

function addReason(card) {
  card.hasReason = true;
  redraw();
  queueMicrotask(() => elementOf(card).querySelector("textarea").focus());
}

function ending(ask) {
  const closed = read(url`v1/asks/${ask.id}`, /^ask\.closed/, { everyMs: 600_000 }).value;
  if (!closed || closed.state === "open") return "This ask is no longer listed as open.";
  if (closed.state === "expired") return "This ask has expired.";
  return `This ask was ${closed.state}${closed.who ? " " : ": "}${howItClosed(closed)}.`;
}
