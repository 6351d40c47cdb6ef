// A limited session's work goes on: with another agent, or in the session itself once its quota is back.

import { action, change, explain, isUnderWay } from "../lib/actions.js";
import { url } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { clear, drafts, field, tick } from "../lib/forms.js";
import { FOLLOWING, mayAct, now, read, redraw } from "../lib/live.js";
import { upcoming } from "../lib/text.js";
import { toast } from "../lib/toast.js";
import { arrived, badge, button, panel, toneOf, viewButton } from "../lib/widgets.js";

const TASK_FIELD = { rows: 3, "aria-label": "The task", placeholder: "Its task is not known. What is to be done?" };
// By session: those whose tile shows the choices, why the last request was refused, and what it made.
const unfolded = new Set();
const problems = new Map();
const made = new Map();

const pathOf = (session) => url`v1/sessions/${session.id}/carry-on`;
const isLimited = (session) => session.state === "limited" && !session.job;
const isOpen = (carryOn) => ["waiting", "running"].includes(carryOn?.state);

export function openCarryOn(session) {
  if (!mayAct()) return null;
  const open = read("v1/carry-ons?limit=1000", /^carry_on\./, FOLLOWING).value?.items;
  return open?.find((each) => each.session_id === session.id);
}

export function carryOnInTile(session) {
  if (!mayAct()) return null;
  const open = openCarryOn(session);
  if (!open && !isLimited(session)) {
    unfolded.delete(session.id);
    return null;
  }
  if (open && !unfolded.has(session.id)) return h(".carry-on.stack", standing(open));
  const isUnfolded = unfolded.has(session.id);
  const turn = () => unfolded[isUnfolded ? "delete" : "add"](session.id);
  const opener = viewButton("button", "Carry on…", turn, { "aria-expanded": String(isUnfolded) });
  return h(".carry-on.stack", !open && opener, isUnfolded && controls(session));
}

export function carryOnPanel(session) {
  return (
    (openCarryOn(session) || isLimited(session)) && panel("Carry on", null, h(".carry-on.stack", controls(session)))
  );
}

function controls(session) {
  const feed = read(pathOf(session), /^(carry_on|limit|config)\.|^session\.changed/, { everyMs: 15_000, gapMs: 500 });
  return arrived(feed, (options) => {
    // Until they are read again, the options are from before the request.
    const mine = made.get(session.id);
    const current = mine?.options === options ? mine.carryOn : options.current;
    return [current && standing(current), !isOpen(current) && choices(session, options, feed)];
  });
}

function standing(carryOn) {
  const { id, state, job } = carryOn;
  return h(
    ".standing.stack",
    h("p", { "aria-live": "polite" }, badge(state), " ", carryOn.note),
    h(
      ".flow.more",
      job && h("a", { href: url`#/jobs/${job}` }, `The job of ${carryOn.agent}`),
      isOpen(carryOn) && action("Cancel", url`v1/carry-ons/${id}/cancel`, id),
    ),
  );
}

function choices(session, options, feed) {
  const { agents, objection, resumes_at: resumesAt } = options;
  // The tick overrules the objection that stood beside it, and no later one.
  const tickName = `overrule ${session.id} ${objection}`;
  const force = Boolean(objection && drafts.get(tickName));
  const hasWay = agents.length > 0 || options.can_resume;
  const taskName = `task ${session.id}`;
  const task = options.needs_task ? drafts.get(taskName)?.trim() : undefined;
  async function start(body) {
    problems.delete(session.id);
    try {
      const carryOn = await change(pathOf(session), body);
      if (!carryOn) return;
      made.set(session.id, { carryOn, options: feed.value });
      toast(carryOn.note, toneOf(carryOn.state));
      [tickName, taskName].forEach(clear);
    } catch (error) {
      problems.set(session.id, explain(error));
    }
    redraw();
  }
  const props = {
    "data-subject": session.id,
    "aria-busy": isUnderWay(pathOf(session)) && "true",
  };
  const handOver = (agent, index) =>
    button(index ? "button" : "button.primary", `Hand to ${agent}`, () => start({ agent, force, task }), {
      ...props,
      disabled: (Boolean(objection) && !force) || (options.needs_task && !task),
    });
  return [
    h("p.quiet", options.why),
    options.needs_task && agents.length > 0 && field("textarea", taskName, TASK_FIELD),
    objection &&
      hasWay &&
      h(".objection", h("p", `Two would write at once: ${objection}.`), tick(tickName, "Go ahead anyway")),
    h(
      ".flow.ways",
      agents.map(handOver),
      options.can_resume && button("button", "Wait for the reset", () => start({ wait: true, force }), props),
    ),
    options.can_resume && resumesAt && h("p.quiet", `If you wait, it goes on by itself ${upcoming(resumesAt, now())}.`),
    problems.has(session.id) && h("p.fault", { role: "alert" }, problems.get(session.id)),
  ];
}
