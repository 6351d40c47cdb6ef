// Success and cost by agent, over the attempts that have ended.

import { h } from "../lib/dom.js";
import { read } from "../lib/live.js";
import { FIGURES, tokensOf } from "../lib/spending.js";
import { compact, count, dollars, joined, words } from "../lib/text.js";
import { choice, legend, listed, panel, toneOf } from "../lib/widgets.js";

const RANGES = [
  [1, "24 h"],
  [7, "7 d"],
  [30, "30 d"],
];
const ENDINGS = ["done", "needs_input", "failed", "timeout", "stale", "cancelled"];
const SUMS = ["attempts", ...ENDINGS, ...FIGURES.filter(({ isRare }) => !isRare).map(({ name }) => name)];
let days = 7;

export function charts() {
  const feed = read(`v1/jobs/stats?days=${days}`, /^job\./, { everyMs: 60_000, gapMs: 2000 });
  const ranges = choice("Range", RANGES, days, (chosen) => (days = chosen));
  const chart = (title, show) => panel(title, ranges, listed(feed, "No job ended in this time.", show, byAgent));
  return h(".pair", chart("Success by agent", successes), chart("Cost of jobs by agent", costs));
}

/** A sum stays null where no attempt reported it, since unknown is not free. */
function byAgent({ items }) {
  const agents = new Map();
  for (const item of items) {
    const sums = agents.get(item.agent) ?? { agent: item.agent };
    for (const name of SUMS) sums[name] = item[name] === null ? (sums[name] ?? null) : (sums[name] ?? 0) + item[name];
    agents.set(item.agent, sums);
  }
  return [...agents.values()].sort((one, other) => other.attempts - one.attempts);
}

function bar(agent, figure, note, parts) {
  return h(
    "li",
    { key: agent.agent },
    h("p", h("b.line", agent.agent), h("span.quiet", note), h("strong", figure)),
    h(".bar", parts),
  );
}

const part = (tone, share, title) => h("i", { key: title, "data-tone": tone, title, vars: { share } });

function successes(agents) {
  const present = ENDINGS.filter((name) => agents.some((agent) => agent[name]));
  return [h("ul.bars", agents.map(success)), legend(present)];
}

function success(agent) {
  const parts = ENDINGS.filter((name) => agent[name]).map((name) =>
    part(toneOf(name), agent[name] / agent.attempts, `${agent[name]} ${words(name)}`),
  );
  // Rounded down, so that 100% means all.
  const percent = Math.floor((100 * agent.done) / agent.attempts);
  return bar(agent, `${percent}%`, `${agent.done} of ${count(agent.attempts, "attempt")} done`, parts);
}

function costs(agents) {
  const most = Math.max(...agents.map((each) => each.cost_usd));
  const bars = agents.map((agent) => cost(agent, most));
  return h("ul.bars", bars);
}

function cost(agent, most) {
  const tokens = tokensOf(agent);
  const used = tokens > 0 && `${compact(tokens)} tokens`;
  if (agent.cost_usd === null) return bar(agent, "–", joined(used, "no cost reported"), []);
  const note = joined(used, agent.done > 0 && `${dollars(agent.cost_usd / agent.done)} per success`);
  return bar(agent, dollars(agent.cost_usd), note, part("working", agent.cost_usd / (most || 1), "cost"));
}
