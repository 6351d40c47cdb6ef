// The sessions that wait without an ask: for the answer to their last message, or at a dialog in their terminal.

import { h } from "../lib/dom.js";
import { visible } from "../lib/escaping.js";
import { sessionPlace, slotLabel } from "../lib/folders.js";
import { mayAct } from "../lib/live.js";
import { markdown } from "../lib/markdown.js";
import { joined } from "../lib/text.js";
import { age, elsewhere, folded, sessionLink } from "../lib/widgets.js";
import { currentPrompts, hasDraft, promptBox, promptList, readSession } from "./prompts.js";

// The sessions whose card has had a box, as they were then. It stays while that holds text.
const asked = new Map();

const endedOnQuestion = (session) => session.state === "waiting" && session.ended_on_question;

export function waitsAtTerminal(session, desk) {
  // The two lists arrive one after the other, and in between only its evidence says that it has an ask.
  const hasAsk = /^ask \S+ is open/.test(session.evidence) || desk.asks.value?.items.some(isOf(session));
  return session.state === "waiting" && !session.ended_on_question && !hasAsk;
}

export const isOf = (session) => (ask) => ask.session_id === session.id;

export function waiting(desk) {
  const asking = desk.slotted.filter(endedOnQuestion);
  for (const session of asking) asked.set(session.id, session);
  for (const [id, session] of asked) {
    if (desk.sessions.value && !asking.includes(session) && !hasDraft(session)) asked.delete(id);
  }
  const cards = [
    ...[...asked.values()].map((session) => questionCard(session, desk, asking.includes(session))),
    ...desk.slotted.filter((session) => waitsAtTerminal(session, desk)).map((session) => terminalCard(session, desk)),
  ];
  return cards.length > 0 && h("section.asks.stack", { "aria-label": "Also waiting" }, cards);
}

function card(session, desk, kind, isOpen, ...content) {
  const name = visible(session.project ?? session.session);
  return h(
    ".ask.stack",
    { key: session.id, class: !isOpen && "over", role: "group", "aria-label": `${name} waits`, "data-tone": "waiting" },
    h(
      ".head.stack",
      h(
        "header.flow",
        h("span.risk", kind),
        h("h3", sessionLink(session.id, name)),
        slotLabel(session.slot),
        h("span.quiet", visible(joined(session.agent, elsewhere(session.host)))),
        h("span.when.quiet", age(session.since)),
      ),
      session.title && h("p.line", session.title),
      sessionPlace(session, desk.folders),
    ),
    content,
  );
}

function questionCard(session, desk, isOpen) {
  const { id, question, last_message: message } = session;
  const takesPrompts = mayAct() && !session.job;
  const page = takesPrompts && isOpen && readSession(id).value;
  const over = !isOpen && "It no longer waits for this answer. Its page can still send it.";
  const whole = () => markdown(`message ${message}`, message).content();
  const words = () => (mayAct() ? markdown(`message ${question}`, question).content() : question);
  return card(
    session,
    desk,
    "Question",
    isOpen,
    message &&
      message.trim() !== question?.trim() &&
      folded(`whole ${id} ${session.since}`, "The whole message", whole),
    h(".question", question ? words() : "Its turn ended on a question."),
    takesPrompts && promptBox(session, "Your answer", { over }),
    page && promptList(currentPrompts(page)),
  );
}

export function terminalCard(session, desk) {
  const where = joined(session.terminal, elsewhere(session.host));
  return card(
    session,
    desk,
    "Terminal",
    true,
    session.detail && h("p.question", session.detail),
    h("p.quiet", `Only its own terminal can answer this${where ? `: ${where}` : ""}.`),
  );
}
