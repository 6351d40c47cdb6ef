// One job: its prompt, its output as it comes, and what can be done with it.

import { act, action } from "../lib/actions.js";
import { call, url } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { isInUse } from "../lib/forms.js";
import { FOLLOWING, follow, mayAct, now, pause, read } from "../lib/live.js";
import { compact, dollars, duration, joined, words } from "../lib/text.js";
import { age, arrived, badge, columns, empty, facts, note, panel, replyBox, row } from "../lib/widgets.js";
import { message, written } from "../lib/written.js";
import { asks } from "./asks.js";

const WAIT_S = 10;
const MAX_OUTPUT_CHARS = 200_000;
// As in host/replies/jobs.py: the agent may not do the work, and cannot ask.
const REPLY_CANNOT_HELP = "a reply cannot help";
const isUnderWay = (job) => ["pending", "running"].includes(job.state);

export function job(id, desk) {
  const own = desk.slotted.filter((session) => session.job === id).map((session) => session.id);
  const main = (found) => [
    asks(desk, (ask) => own.includes(ask.session_id)),
    panel("Prompt", null, h("p.long", found.prompt)),
    panel("Output", null, output(found)),
    found.result &&
      panel("Result", null, message(found, "result"), found.result_truncated && empty("Only its end was kept.")),
    mayAct() && reply(found),
  ];
  const show = (found) => columns(main(found), [about(found), attempts(found)], { key: id, class: "job" });
  return arrived(read(url`v1/jobs/${id}`, /^job\./, FOLLOWING), show);
}

const isAtEnd = new WeakMap();

function output(found) {
  async function more({ value = { text: "", next: 0, attempt: null }, signal }) {
    const path = url`v1/jobs/${found.id}/output?cursor=${value.next}&wait=${value.asked ? WAIT_S : 0}`;
    const piece = await call("GET", path, { signal, waitS: WAIT_S });
    const isNextAttempt = piece.attempt && value.attempt && piece.attempt !== value.attempt;
    const text = value.text + (isNextAttempt ? `\n── attempt ${piece.attempt} ──\n` : "") + piece.text;
    const isCut = value.isCut || text.length > MAX_OUTPUT_CHARS;
    const kept = text.slice(-MAX_OUTPUT_CHARS);
    return {
      text: kept,
      content: kept === value.text ? value.content : written(kept).content,
      isCut,
      attempt: piece.attempt ?? value.attempt,
      next: piece.next ?? value.next,
      asked: true,
      isOver: !piece.next,
    };
  }
  // An ended job is still looked at now and then, since a retry goes on from the same cursor.
  const feed = follow(`output ${found.id}`, more, (each) => pause(each.value.isOver ? 2000 : 50, each.signal));
  const props = {
    tabindex: 0,
    role: "log",
    "aria-live": "off",
    onscroll: ({ target }) =>
      void isAtEnd.set(target, target.scrollHeight - target.scrollTop - target.clientHeight < 24),
    drawn: (element) => void (isAtEnd.get(element) !== false && element.scrollTo(0, element.scrollHeight)),
  };
  return arrived(feed, ({ text, content, isCut }) => [
    text ? h("pre.output", props, content) : empty(isUnderWay(found) ? "Nothing yet." : "It printed nothing."),
    isCut && empty(`This is the end of it. \`gateway jobs attach ${found.id}\` prints all.`),
  ]);
}

function about(found) {
  const tokens = (found.usage?.input_tokens ?? 0) + (found.usage?.output_tokens ?? 0);
  const listed = {
    State: [badge(found.state), " ", joined(found.reason && words(found.reason), found.verified && "verified")],
    Detail: found.detail,
    Agent: joined(found.agent, found.why),
    Machine: found.host,
    Folder: found.cwd,
    Branch: found.worktree?.branch,
    Started: [age(found.created_at), ` by ${found.submitter} through ${found.door}`],
    Used: joined(tokens > 0 && `${compact(tokens)} tokens`, found.usage?.cost_usd > 0 && dollars(found.usage.cost_usd)),
    Id: h("code", found.id),
  };
  const step = (label, name) => action(label, url`v1/jobs/${found.id}/${name}`, found.ended_at);
  const tools = [
    (isUnderWay(found) || found.state === "needs_input") && step("Cancel", "cancel"),
    !isUnderWay(found) && step("Run again", "retry"),
  ];
  return panel("Facts", mayAct() && tools, facts(listed));
}

/** A single attempt with no checks would only repeat the facts. */
function attempts({ attempts: all }) {
  return (all.length > 1 || all[0]?.checks.length > 0) && panel("Attempts", null, h("ul.rows", all.map(attempt)));
}

function attempt(each) {
  const check = ({ subject, passed }) => note([`${passed ? "passed" : "failed"}: `, h("code", subject)]);
  const lines = [h("p", joined(each.agent, each.cause)), note(each.detail), each.checks.map(check)];
  return row(each.number, badge(each.state), lines, h("time", duration((each.ended_at ?? now()) - each.started_at)));
}

function reply(found) {
  const name = `reply ${found.id}`;
  const subject = found.attempts.length;
  const awaitsReply = found.state === "needs_input" && !found.detail.includes(REPLY_CANNOT_HELP);
  const send = awaitsReply ? (text) => act(url`v1/jobs/${found.id}/reply`, { text }, { subject }) : null;
  return (send || isInUse(name)) && panel("Reply", null, replyBox(name, send, subject));
}
