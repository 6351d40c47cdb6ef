// A row for each thing that a recap tells of.

import { url } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { visible } from "../lib/escaping.js";
import { now } from "../lib/live.js";
import {
  askingLine,
  clockTime,
  count,
  dated,
  firstLine,
  hoursAndMinutes,
  joined,
  opening,
  upcoming,
} from "../lib/text.js";
import { badge, elsewhere, note, row } from "../lib/widgets.js";
import { written } from "../lib/written.js";

const WAITS_FOR = {
  permission: "permission",
  question: "an answer",
  plan: "its plan's approval",
  dialog: "you at its terminal",
  reply: "a reply",
  limit: "its quota",
};
const LASTING = { session: "for this session", always: "always" };

/** In the order in which they are shown. */
export const LISTS = {
  waiting: { tone: "waiting", row: waiting },
  failed: { tone: "error", row: ending },
  finished: { tone: "done", row: ending },
  decided: { tone: "idle", row: decided },
  working: { tone: "working", row: working },
};

const time = (epoch) => h("time", { title: dated(epoch) }, clockTime(epoch, now()));
const lasted = (since) => h("time", { title: dated(since) }, `for ${hoursAndMinutes(now() - since)}`);
const keyOf = (work) => [work.ask, work.session_id, work.job, work.goal].join();
const kindOf = (work) => (work.goal ? "goal" : work.job ? "job" : "session");
const asked = ({ risk, text }) =>
  h(risk ? "p.brief.mono" : "p.brief", risk ? visible(text) : opening(askingLine(text)));

/** `name` stands in front of its title. */
function titled(work, name) {
  const title = joined(name, work.title && firstLine(work.title)) || `A ${kindOf(work)} of ${work.agent}`;
  const href = work.job ? url`#/jobs/${work.job}` : work.session_id && url`#/sessions/${work.session_id}`;
  return h("p.brief", href ? h("a.cover", { href }, h("b", title)) : h("b", title));
}

function about(work, ...more) {
  const where = work.job || work.goal ? kindOf(work) : work.slot !== null && `slot ${work.slot}`;
  const who = joined(work.agent, !work.agent.includes("@") && elsewhere(work.host), where);
  return [note(joined(who, ...more)), note(work.carry_on)];
}

const whatWentWrong = (each) => each.state !== "done" && each.detail && written(each.detail).content;

export function briefRow(each, project) {
  const said = whatWentWrong(each) || (each.said && opening(each.said));
  const lines = [
    titled(each, project.label),
    h("p.line.quiet", each.agent, each.has_gone_on && " (has gone on)", said && [": ", said]),
  ];
  return row(keyOf(each), badge(each.state), lines, time(each.at));
}

function ending(each) {
  const lines = [
    titled(each),
    whatWentWrong(each) && h("p.brief", whatWentWrong(each)),
    each.said && h("p.told", opening(each.said, Infinity)),
    about(
      each,
      each.count > 1 &&
        `the last of ${each.count} endings${each.failures ? `, with ${count(each.failures, "failure")}` : ""}`,
      each.has_gone_on && "it has worked again since",
      each.has_exited && "it has exited",
    ),
  ];
  return row(keyOf(each), badge(each.state), lines, time(each.at));
}

function waiting(each) {
  const back = each.until && `back ${upcoming(each.until, now())}`;
  const lines = [titled(each), asked(each), about(each, `waits for ${WAITS_FOR[each.kind]}`, each.risk, back)];
  return row(keyOf(each), badge(each.kind === "limit" ? "limited" : "waiting"), lines, lasted(each.since));
}

function decided(each) {
  const lines = [
    asked(each),
    each.answer && h("p.said", `“${each.answer}”`),
    about(each, each.risk, each.who && `by ${each.who} through ${each.door}`, LASTING[each.remembered]),
  ];
  return row(keyOf(each), badge(each.state), lines, time(each.at));
}

function working(each) {
  return row(keyOf(each), badge(each.state), [titled(each), about(each)], lasted(each.since));
}
