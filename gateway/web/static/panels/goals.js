import { act, action } from "../lib/actions.js";
import { url } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { isInUse } from "../lib/forms.js";
import { FOLLOWING, mayAct, read } from "../lib/live.js";
import { compact, dollars, duration, firstLine } from "../lib/text.js";
import { badge, note, panel, replyBox, rows } from "../lib/widgets.js";
import { message } from "../lib/written.js";

const BUDGETS = {
  turns: ["Turns", String],
  tokens: ["Tokens", compact],
  cost_usd: ["Cost", dollars],
  time_s: ["Time", duration],
};
const STEPS = { active: ["Pause", "Stop"], paused: ["Resume", "Stop"], error: ["Resume"] };

export function goals() {
  const feed = read("v1/goals?limit=20", /^(goal|job)\./, FOLLOWING);
  const none = "No goal yet. `gateway goal start` keeps an agent at one within a budget.";
  return panel("Goals", null, rows(feed, none, goal));
}

function goal(each) {
  const { question } = each;
  // A goal whose agent has asked something goes on with the answer, and in no other way.
  const steps = mayAct() ? (question ? ["Stop"] : (STEPS[each.state] ?? [])) : [];
  const name = `goal ${each.id}`;
  const answer = (text) => act(url`v1/goals/${each.id}/resume`, { answer: text, question: question.id });
  const step = (label) => action(label, url`v1/goals/${each.id}/${label.toLowerCase()}`);
  const budgetPart = ([part, limit]) => meter(part, each.used[part], limit);
  return h(
    "li.goal",
    { key: each.id },
    h(
      "header.split",
      h("a", { href: url`#/jobs/${each.job}`, title: "Its latest turn" }, firstLine(each.objective)),
      badge(each.state),
    ),
    note((question ?? each).detail),
    question?.text && h("blockquote.asked", message(question)),
    mayAct() && (question || isInUse(name)) && replyBox(name, question && answer, question?.id),
    h("ul.bars", Object.entries(each.budget).map(budgetPart)),
    steps.length > 0 && h(".flow", steps.map(step)),
  );
}

function meter(name, used, limit) {
  const [label, format] = BUDGETS[name];
  const share = Math.min(1, used / limit);
  return h(
    "li",
    { key: name },
    h("p", h("span.quiet", label), h("span", `${used === null ? "none reported" : format(used)} of ${format(limit)}`)),
    h(".bar", h("i", { "data-tone": share >= 0.9 ? "waiting" : "working", vars: { share } })),
  );
}
