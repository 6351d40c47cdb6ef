// One session: what it waits for, its last message, its next prompt and its history.

import { act } from "../lib/actions.js";
import { url } from "../lib/api.js";
import { isUnseenOutcome, stateOf } from "../lib/counts.js";
import { h } from "../lib/dom.js";
import { visible } from "../lib/escaping.js";
import { folder, sessionPlace, slotLabel } from "../lib/folders.js";
import { mayAct, now } from "../lib/live.js";
import { markdown } from "../lib/markdown.js";
import { FIGURES, FULL_CONTEXT } from "../lib/spending.js";
import { joined, percent, upcoming } from "../lib/text.js";
import {
  age,
  arrived,
  badge,
  button,
  columns,
  elsewhere,
  empty,
  facts,
  lamp,
  meter,
  note,
  panel,
  row,
} from "../lib/widgets.js";
import { asks } from "./asks.js";
import { carryOnPanel } from "./carry_on.js";
import { currentPrompts, hasDraft, interruptButton, promptBox, promptList, readSession } from "./prompts.js";
import { history } from "./session_history.js";
import { detailOf } from "./sessions.js";
import { heading } from "./summary.js";
import { isOf, terminalCard, waitsAtTerminal } from "./waiting.js";

export function sessionPage(desk, id) {
  if (!mayAct()) return [heading("Session", desk), empty("A session's page is only for the owner.")];
  const feed = readSession(id);
  const page = feed.value;
  // A slot passes to another session, so an address that names one is replaced by that of its holder.
  if (page && page.session.id !== id) location.replace(url`#/sessions/${page.session.id}`);
  if (page?.session.id !== id) return [heading("Session", desk), arrived(feed, () => null)];
  const listed = desk.slotted.find((each) => each.id === id);
  // The list is read more often. One that has left it has ended, whatever the last reading of its page says.
  const ended = desk.sessions.value && { state: "offline", light: "offline", slot: null, activity: null };
  const session = { ...page.session, ...(listed ?? ended) };
  const current = currentPrompts(page);
  const main = [
    status(session, desk),
    asks(
      desk,
      isOf(session),
      page.asks.filter((ask) => ask.state === "open"),
    ),
    waitsAtTerminal(session, desk) && terminalCard(session, desk),
    carryOnPanel(session),
    lastMessage(session, page.turns),
    nextPrompt(session, current),
    history(page, current),
  ];
  const name = session.title ?? visible(session.project ?? session.session);
  return [
    heading(name, desk),
    columns(main, [figures(session), about(session, desk), others(session, desk)], { key: id, class: "session" }),
  ];
}

function status(session, desk) {
  const acknowledge = () => act("v1/sessions/ack", { slot: session.slot });
  const subject = { "data-subject": `${session.id} ${session.light}` };
  return h(
    "section.tile.now",
    { "aria-label": "State", "data-tone": session.light },
    h(
      ".state.flow",
      lamp(session.light),
      h("b.capitalized", stateOf(session)),
      age(session.since, ""),
      slotLabel(session.slot),
      h("span.quiet", joined(session.agent, elsewhere(session.host))),
      sessionPlace(session, desk.folders),
      isUnseenOutcome(session) && button("button.plain", "Mark as seen", acknowledge, subject),
    ),
    // One line, so that the buttons below stay where they are while it works.
    h("p.detail.line", session.activity ?? detailOf(session)),
  );
}

function lastMessage(session, turns) {
  const text = session.last_message;
  const none = turns.length ? "None is known from this turn." : "None is known.";
  if (!text) return panel("Last message", null, empty(none));
  const turn = turns.findLast((each) => each.role === "agent" && each.text === text);
  const when = turn && note(age(turn.at));
  return panel("Last message", when, markdown(`message ${text}`, text).content());
}

function nextPrompt(session, prompts) {
  if (session.job) {
    const link = h("a", { href: url`#/jobs/${session.job}` }, "its job's page");
    return panel("Prompt", null, h("p.more.quiet", "This session is a job. Answer or cancel it on ", link, "."));
  }
  const over = session.state === "offline" && "This session has ended.";
  const box =
    over && !hasDraft(session)
      ? empty(over)
      : promptBox(session, "Next prompt", { over, tools: interruptButton(session) });
  // It stands just above, unless the message goes on after it.
  const isRepeated = session.question && !session.last_message?.trim().endsWith(session.question);
  const question =
    isRepeated && h("blockquote.asked", markdown(`message ${session.question}`, session.question).content());
  return panel("Prompt", null, h(".stack.next", question, box), promptList(prompts));
}

function figures(session) {
  const used = session.context_percent;
  if (used === null && FIGURES.every(({ name }) => session[name] === null)) {
    return panel("Usage", null, empty("Its context use, tokens and cost are unknown: it has reported none."));
  }
  const tone = used >= FULL_CONTEXT ? "waiting" : "working";
  const context = used === null ? "unknown" : h("span.beside", percent(used), meter(used, tone));
  const shown = FIGURES.filter(({ name, isRare }) => !isRare || session[name] !== null);
  const values = shown.map(({ name, title, write }) => [title, write(session[name])]);
  return panel(
    "Usage",
    null,
    facts({ Context: context, ...Object.fromEntries(values) }),
    h("p.footnote.quiet", "As its CLI reports them. A cost is at list prices, also on a subscription."),
  );
}

function about(session, desk) {
  return panel(
    "Facts",
    null,
    facts({
      Evidence: [session.evidence, ", ", age(session.seen_at)],
      Resets: session.resets_at && upcoming(session.resets_at, now()),
      Agent: session.agent,
      Machine: session.host,
      Terminal: session.terminal,
      Folder: session.cwd && folder(session.cwd, desk.folders),
      Branch: session.branch && visible(session.branch),
      Id: h("code", session.id),
    }),
  );
}

function others(session, desk) {
  const other = (each) => {
    const name = h(
      "a.cover",
      { href: url`#/sessions/${each.id}` },
      each.title ?? visible(each.project ?? each.session),
    );
    const lines = [h("p.line", name), note(joined(`slot ${each.slot}`, each.agent, each.title && each.project))];
    return row(each.id, badge(each.light), lines, age(each.since, ""));
  };
  const list = desk.slotted.filter(({ id }) => id !== session.id).map(other);
  return list.length > 0 && panel("Other sessions", null, h("ul.rows", list));
}
