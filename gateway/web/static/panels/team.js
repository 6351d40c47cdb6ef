import { action } from "../lib/actions.js";
import { url } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { FOLLOWING, mayAct, read } from "../lib/live.js";
import { joined } from "../lib/text.js";
import { age, arrived, badge, choice, empty, note, panel, row, rows } from "../lib/widgets.js";
import { message } from "../lib/written.js";

const EVENTS = /^(team|role|messages?|chain)\./;
let chosen = null;

/** The messages, and the members. Reading here marks nothing as read. */
export function team() {
  const members = read("v1/members?limit=1000", EVENTS, FOLLOWING);
  const teams = [...new Set(members.value?.items.map((each) => each.team))];
  const current = teams.includes(chosen) ? chosen : teams[0];
  if (!current) {
    const none = () => empty("No team yet. `gateway team join TEAM NAME` starts one.");
    return [panel("Messages", null, arrived(members, none))];
  }
  const feed = read(url`v1/teams/${current}/messages?limit=50`, EVENTS, FOLLOWING);
  const options = teams.map((name) => [name, name]);
  return [
    panel(
      "Messages",
      choice("Team", options, current, (name) => (chosen = name)),
      rows(feed, "Nobody has written yet.", sent, ({ items }) => items.toReversed()),
    ),
    panel("Members", null, h("ul.rows", members.value.items.filter((each) => each.team === current).map(member))),
  ];
}

function avatar(name) {
  const hue = [...name].reduce((sum, character) => (sum * 31 + character.codePointAt(0)) % 360, 0);
  return h("span.avatar", { vars: { hue }, "aria-hidden": "true" }, [...name][0]);
}

function sent(each) {
  const release =
    each.state === "held" && mayAct() && action("Let this chain go on", url`v1/chains/${each.chain}/release`);
  const head = h(
    "p",
    h("b", each.from),
    h("span.quiet", ` to ${each.to} `),
    each.state !== "read" && badge(each.state),
  );
  return row(each.id, avatar(each.from), [head, message(each), release], age(each.created_at));
}

function member(each) {
  const facts = joined(
    each.holder ? `held by ${each.holder.agent ?? "a session"}` : "no live session",
    each.unread > 0 && `${each.unread} unread`,
  );
  return row(each.name, avatar(each.name), [h("b", each.name), note(facts)]);
}
