// A tile for each session.

import { act } from "../lib/actions.js";
import { url } from "../lib/api.js";
import { isUnseenOutcome, stateOf } from "../lib/counts.js";
import { h } from "../lib/dom.js";
import { visible } from "../lib/escaping.js";
import { sessionPlace, slotLabel } from "../lib/folders.js";
import { mayAct, now } from "../lib/live.js";
import { duration, joined, opening } from "../lib/text.js";
import { age, button, elsewhere, lamp, listed, panel, sessionLink } from "../lib/widgets.js";
import { written } from "../lib/written.js";

export function sessions(desk) {
  const unseen = desk.slotted.filter(isUnseenOutcome).map(({ id, light }) => `${id} ${light}`);
  const acknowledge = () => act("v1/sessions/ack", {});
  const mark = button("button.plain", "Mark as seen", acknowledge, { "data-subject": unseen.join() });
  const tiles = desk.slotted.map((session) => tile(session, desk.folders));
  const none = "Each running agent shows here, once `gateway setup` has connected it.";
  const list = listed(desk.sessions, none, () => h("ul.tiles", tiles));
  return panel("Sessions", mayAct() && unseen.length > 0 && mark, list);
}

/** That of a waiting session is what it asks for, of which nothing may be written over. */
export const detailOf = ({ state, detail }) => (state === "waiting" ? detail : written(detail).content);

/** A question comes with the options before or after it, for which a tile has no room. */
const askingLine = (passage) => passage.split("\n").findLast((line) => /[?？]/.test(line)) ?? passage;

function tile(session, folders) {
  const name = visible(session.project ?? session.session);
  const resets = session.resets_at && `Resets in ${duration(session.resets_at - now())}`;
  const doing = session.question ? opening(askingLine(session.question)) : session.activity;
  const link = session.job ? h("a", { href: url`#/jobs/${session.job}` }, name) : sessionLink(session.id, name);
  const hasSaidMore = session.last_message && opening(session.last_message) !== doing;
  return h(
    "li.tile",
    { key: session.id, "data-tone": session.light, class: (session.acked || session.state === "offline") && "past" },
    h(".state.beside", lamp(session.light), h("b.capitalized", stateOf(session)), age(session.since, "")),
    h(".name.split", h("h3.brief", { title: session.session }, link), slotLabel(session.slot)),
    session.title && h("p.title.brief", session.title),
    sessionPlace(session, folders),
    h("p.quiet.brief", joined(session.agent, elsewhere(session.host), session.terminal)),
    h("p.detail.brief", resets, resets && session.detail && " · ", doing ?? (session.detail && detailOf(session))),
    hasSaidMore && h("p.message.brief", opening(session.last_message)),
    h("p.evidence.split.quiet", h("span", session.evidence), age(session.seen_at)),
  );
}
