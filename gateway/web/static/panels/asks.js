// The open asks, each on a card.

import { h } from "../lib/dom.js";
import { visible } from "../lib/escaping.js";
import { place, slotLabel } from "../lib/folders.js";
import { mayAct, now } from "../lib/live.js";
import { tracking } from "../lib/seen.js";
import { duration, joined } from "../lib/text.js";
import { age, elsewhere, sessionLink } from "../lib/widgets.js";
import { decisionForm, dropDrafts, isBeingTypedIn, questionForm } from "./ask_answers.js";
import { questions } from "./ask_questions.js";
import { detail } from "./ask_reading.js";
import { askDetail, askText } from "./ask_text.js";
import { MAX_ASKS } from "./summary.js";

// An ask that is held for as long as its agent waits has a deadline too, which is days away and of no use to anyone.
const SOON_S = 3600;
const KINDS = { question: "Question", plan: "Plan" };
// What this browser knows of each ask, by its id. An open ask never changes.
const cards = new Map();

function remember(ask) {
  const detail = askDetail(ask);
  cards.set(ask.id, {
    ask,
    text: askText(ask, detail),
    detail,
    isUnfolded: detail.startsUnfolded,
    seen: [],
    rulesSeen: {},
  });
}

/** `only` narrows them, for a job's or a session's page. `own` are open ones that may be behind the oldest. */
export function asks(desk, only = null, own = []) {
  const { value, error } = desk.asks;
  const listed = [...(value?.items ?? []), ...(value?.next ? own : [])];
  const open = new Set(listed.map((ask) => ask.id));
  for (const ask of listed) if (!cards.has(ask.id)) remember(ask);
  const shown = [];
  for (const [id, card] of cards) {
    card.isOpen = open.has(id) || card.isSending;
    if (card.isOpen || isBeingTypedIn(card.ask)) shown.push(card);
    else if (value) {
      cards.delete(id);
      dropDrafts(card.ask);
    }
  }
  const items = shown
    .filter((card) => (!only || only(card.ask)) && !card.isAnswered)
    .map((card) => article(card, desk));
  const more = !only && value?.next && h("p.empty", `These are the oldest ${MAX_ASKS}. More wait behind them.`);
  return [
    error && h("p.fault", `The asks are not known: ${error}`),
    items.length > 0 && h("section.asks.stack", { "aria-label": "Open asks" }, items, more),
  ];
}

function article(card, desk) {
  const { ask, isOpen } = card;
  const tone = ask.risk === "L4" ? "error" : "waiting";
  const props = { key: ask.id, id: `ask-${ask.id}`, class: !isOpen && "over", "data-tone": tone };
  const leftS = ask.expires_at - now();
  const expiry = isOpen && leftS <= SOON_S && ` · expires in ${duration(leftS)}`;
  const session = desk.slotted.find(({ id }) => id === ask.session_id);
  return h(
    "article.ask.stack",
    { ...props, "aria-label": `${ask.agent} asks: ${ask.tool}`, ...tracking(card.seen) },
    h(
      ".head.stack",
      { "data-part": true },
      h(
        "header.flow",
        h("span.risk", ask.risk ?? KINDS[ask.kind]),
        h("h3", sessionLink(ask.session_id, visible(ask.project ?? ask.session))),
        slotLabel(ask.slot),
        h("span.quiet", visible(joined(ask.agent, elsewhere(ask.host), ask.kind === "permission" && ask.tool))),
        h("span.when.quiet", { class: expiry && "expiring" }, age(ask.created_at), expiry),
      ),
      session?.title && h("p.line", session.title),
      place(ask, desk.folders),
    ),
    card.text,
    ask.detail && detail(card),
    controls(card, desk),
  );
}

function controls(card, desk) {
  const { ask } = card;
  if (ask.kind === "question") return mayAct() ? questionForm(card, desk) : questions(ask, false);
  const lines = ask.text.split("\n").length;
  const reason = joined(lines > 3 && `${lines} lines`, ask.risk_reason);
  const note = reason && h("p.reason.quiet", reason);
  return mayAct() ? decisionForm(card, desk, note) : note;
}
