// A tile for each session.

import { act } from "../lib/actions.js";
import { url } from "../lib/api.js";
import { isUnseenOutcome, stateOf } from "../lib/counts.js";
import { h } from "../lib/dom.js";
import { visible } from "../lib/escaping.js";
import { sessionPlace, slotLabel } from "../lib/folders.js";
import { mayAct, now } from "../lib/live.js";
import { FULL_CONTEXT, tokensInWords } from "../lib/spending.js";
import { askingLine, dollars, joined, opening, percent, upcoming } from "../lib/text.js";
import { age, button, elsewhere, lamp, listed, panel, sessionLink } from "../lib/widgets.js";
import { written } from "../lib/written.js";
import { carryOnInTile, openCarryOn } from "./carry_on.js";

export function sessions(desk) {
  const unseen = desk.slotted.filter(isUnseenOutcome).map(({ id, light }) => `${id} ${light}`);
  const acknowledge = () => act("v1/sessions/ack", {});
  const mark = button("button.plain", "Mark as seen", acknowledge, { "data-subject": unseen.join() });
  const tiles = desk.slotted.map((session) => tile(session, desk.folders));
  const none = "Each running agent shows here, once `gateway setup` has connected it.";
  const list = listed(desk.sessions, none, () => h("ul.tiles", tiles));
  return panel("Sessions", mayAct() && [unseen.length > 0 && mark, h("a.plain", { href: "#/recap" }, "Recap")], list);
}

/** That of a waiting session is what it asks for, of which nothing may be written over. */
export const detailOf = ({ state, detail }) => (state === "waiting" ? detail : written(detail).content);

/** It has room for the figures before any is known and never wraps, so that a new one moves nothing. */
function about(session) {
  const { context_percent: context, cost_usd: cost } = session;
  const who = joined(session.agent, elsewhere(session.host), session.terminal);
  return h(
    ".about.quiet",
    h("span.who.line", { title: who }, who),
    context !== null && h("span.context", { class: context >= FULL_CONTEXT && "full" }, `${percent(context)} context`),
    h("span.figures.line", joined(tokensInWords(session), cost !== null && dollars(cost))),
  );
}

function tile(session, folders) {
  const name = visible(session.project ?? session.session);
  const resets = session.resets_at && `Resets ${upcoming(session.resets_at, now())}`;
  const doing = session.question ? opening(askingLine(session.question)) : session.activity;
  // How its work goes on is told in full further down.
  const detail = session.detail && session.detail !== openCarryOn(session)?.note && detailOf(session);
  const link = session.job ? h("a", { href: url`#/jobs/${session.job}` }, name) : sessionLink(session.id, name);
  const hasSaidMore = session.last_message && opening(session.last_message) !== doing;
  return h(
    "li.tile",
    { key: session.id, "data-tone": session.light, class: (session.acked || session.state === "offline") && "past" },
    h(".state.beside", lamp(session.light), h("b.capitalized", stateOf(session)), age(session.since, "")),
    h(".name.split", h("h3.brief", { title: session.session }, link), slotLabel(session.slot)),
    session.title && h("p.title.brief", session.title),
    sessionPlace(session, folders),
    about(session),
    h("p.detail.brief", resets, resets && detail && " · ", doing ?? detail),
    hasSaidMore && h("p.message.brief", opening(session.last_message)),
    carryOnInTile(session),
    h("p.evidence.split.quiet", h("span", session.evidence), age(session.seen_at)),
  );
}
