import { act } from "../lib/actions.js";
import { url } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { visible } from "../lib/escaping.js";
import { folder, isWithin, onBranch, slotLabel } from "../lib/folders.js";
import { mayAct, now } from "../lib/live.js";
import { duration, joined } from "../lib/text.js";
import { age, arrived, elsewhere, empty, lamp, panel } from "../lib/widgets.js";
import { written } from "../lib/written.js";
import { isUnseenOutcome } from "./summary.js";

export function sessions(desk) {
  const unseen = desk.sessions.value?.items.filter(isUnseenOutcome).map(({ id, light }) => `${id} ${light}`) ?? [];
  const props = { type: "button", "data-subject": unseen.join(), onclick: () => act("v1/sessions/ack", {}) };
  const tools = mayAct() && unseen.length > 0 && h("button.plain", props, "Mark as seen");
  const tiles = (items) =>
    h(
      "ul.tiles",
      items.map((session) => tile(session, desk.folders)),
    );
  const none = "Each running agent shows here, once `gateway setup` has connected it.";
  return panel(
    "Sessions",
    tools,
    arrived(desk.sessions, ({ items }) => (items.length ? tiles(items) : empty(none))),
  );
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
      ".state",
      lamp(session.light),
      h("b", hasEnded ? `${session.light}, ended` : session.state),
      age(session.since, ""),
    ),
    h(
      ".name",
      h(
        "h3.brief",
        { title: session.session },
        session.job ? h("a", { href: url`#/jobs/${session.job}` }, name) : name,
      ),
      slotLabel(session.slot),
    ),
    h(
      "p.place",
      root && folder(root, folders, true),
      onBranch(session.branch),
      root && cwd && !isWithin(cwd, root) && [" ", h("span.began", "now in ", folder(cwd, folders, true))],
    ),
    h("p.where.brief", joined(session.agent, elsewhere(session.host), session.terminal)),
    h("p.detail.brief", { title: session.detail }, resets, resets && session.detail && " · ", detail),
    h("p.evidence", h("span", { title: session.evidence }, session.evidence), age(session.seen_at)),
  );
}
