import { act } from "../lib/actions.js";
import { url } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { visible } from "../lib/escaping.js";
import { folder, isWithin, onBranch, slotLabel } from "../lib/folders.js";
import { mayAct, now } from "../lib/live.js";
import { duration, joined } from "../lib/text.js";
import { age, button, elsewhere, lamp, listed, panel } from "../lib/widgets.js";
import { written } from "../lib/written.js";
import { isUnseenOutcome } from "./summary.js";

export function sessions(desk) {
  const unseen = desk.slotted.filter(isUnseenOutcome).map(({ id, light }) => `${id} ${light}`);
  const acknowledge = () => act("v1/sessions/ack", {});
  const mark = button("button.plain", "Mark as seen", acknowledge, { "data-subject": unseen.join() });
  const tiles = desk.slotted.map((session) => tile(session, desk.folders));
  const none = "Each running agent shows here, once `gateway setup` has connected it.";
  const list = listed(desk.sessions, none, () => h("ul.tiles", tiles));
  return panel("Sessions", mayAct() && unseen.length > 0 && mark, list);
}

function tile(session, folders) {
  const { cwd, project_root: root } = session;
  const name = visible(session.project ?? session.session);
  const hasEnded = session.state !== session.light;
  const resets = session.resets_at && `Resets in ${duration(session.resets_at - now())}`;
  // That of a waiting session is what it asks for, of which nothing may be written over.
  const detail = session.state === "waiting" ? session.detail : written(session.detail).content;
  return h(
    "li.tile",
    { key: session.id, "data-tone": session.light, class: (session.acked || session.state === "offline") && "past" },
    h(
      ".state.beside",
      lamp(session.light),
      h("b.capitalized", hasEnded ? `${session.light}, ended` : session.state),
      age(session.since, ""),
    ),
    h(
      ".name.split",
      h(
        "h3.brief",
        { title: session.session },
        session.job ? h("a", { href: url`#/jobs/${session.job}` }, name) : name,
      ),
      slotLabel(session.slot),
    ),
    h(
      "p.place.quiet",
      root && folder(root, folders, true),
      onBranch(session.branch),
      root && cwd && !isWithin(cwd, root) && [" ", h("span.began", "now in ", folder(cwd, folders, true))],
    ),
    h("p.quiet.brief", joined(session.agent, elsewhere(session.host), session.terminal)),
    h("p.detail.brief", { title: session.detail }, resets, resets && session.detail && " · ", detail),
    h("p.evidence.split.quiet", h("span", { title: session.evidence }, session.evidence), age(session.seen_at)),
  );
}
