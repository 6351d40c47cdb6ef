// Tokens and cost by day, project and agent.

import { h } from "../lib/dom.js";
import { folder } from "../lib/folders.js";
import { read } from "../lib/live.js";
import { FIGURES, MEASURES, requestsInWords } from "../lib/spending.js";
import { joined } from "../lib/text.js";
import { arrived, choice, empty, folded, note, panel } from "../lib/widgets.js";
import { dayChart, dayName } from "./usage_days.js";

const RANGES = [
  [1, "Today"],
  [7, "7 d"],
  [30, "30 d"],
  [90, "90 d"],
  [365, "1 y"],
];
const MAX_BARS = 12;
const COLOURS = 8;
const NOTHING = "No tokens and no cost were reported in this time. Sessions report them once `gateway setup` has run.";
let days = 7;
let chosenMeasure = null;

export function usage() {
  const pace = { everyMs: 60_000, gapMs: days > 30 ? 30_000 : 5000 };
  const feed = read(`v1/usage?days=${days}`, /^(session\.usage|job\.)/, pace);
  const spent = feed.value?.agents.length ? feed.value : null;
  // By cost, an agent that reports none would have no bar.
  const name = chosenMeasure ?? (spent?.total.has_unpriced ? "tokens" : "cost");
  const measures = Object.entries(MEASURES).map(([each, { title }]) => [each, title]);
  const tools = [
    choice("Measure", measures, name, (chosen) => (chosenMeasure = chosen)),
    choice("Range", RANGES, days, (chosen) => (days = chosen)),
  ];
  const measure = { ...MEASURES[name], name };
  const show = () => (spent ? overview(spent, measure) : empty(NOTHING));
  return [
    panel("Spending", tools, arrived(feed, show)),
    spent && h(".pair.from-top", byProject(spent, measure), byAgent(spent, measure)),
  ];
}

/** By the order of their names, which a new figure does not change. */
function agentsOf(spent) {
  const names = spent.agents.map(({ agent }) => agent).sort();
  return new Map(names.map((name, index) => [name, `var(--series-${index % COLOURS})`]));
}

function overview(spent, measure) {
  const { total } = spent;
  const isPart = total.has_unpriced && total.cost_usd !== null;
  const rows = () => spent.days.map((day) => [dayName(day), day]).filter(([, day]) => day.agents.length > 0);
  return [
    h(
      "p.sum",
      h("strong", figure(total, measure)),
      h("span.quiet", joined(beside(total, measure), days === 1 ? "today" : `in ${days} days`)),
    ),
    spent.days.length > 1 && [dayChart(spent.days, agentsOf(spent), measure), table("Day", () => rows().reverse())],
    h("p.footnote.quiet", spent.note, isPart && " A + marks a sum that lacks their cost."),
  ];
}

const figure = (sum, measure) => measure.words(sum) || `no ${measure.name} reported`;
const beside = (sum, measure) => joined(measure.other(sum), requestsInWords(sum));

function byProject({ projects }, measure) {
  const named = projects.map((each) => {
    const namesakes = projects.filter(({ project }) => project === each.project);
    const folders = new Set(namesakes.map((other) => other.project_id).filter(Boolean));
    const where = namesakes.length > 1 && (each.project_id ? folder(each.project_id, folders, true) : "folder unknown");
    return { name: each.project ?? "No known folder", where, sum: each, colour: "var(--quiet)" };
  });
  return bars("Project", named, measure);
}

function byAgent(spent, measure) {
  const colours = agentsOf(spent);
  const named = spent.agents.map((sum) => ({ name: sum.agent, sum, colour: colours.get(sum.agent) }));
  return bars("Agent", named, measure);
}

function bars(subject, named, measure) {
  const size = ({ sum }) => measure.of(sum) ?? 0;
  const sorted = named.toSorted((one, other) => size(other) - size(one));
  const bar = ({ name, where, sum, colour }) =>
    h(
      "li",
      h(
        "p",
        h("b.line", { title: name }, name),
        h("span.quiet.line", beside(sum, measure)),
        h(measure.of(sum) === null ? "span.quiet" : "strong", figure(sum, measure)),
      ),
      where && h(".where.quiet", where),
      measure.of(sum) === null
        ? h(".bar.unknown")
        : h(".bar", h("i", { vars: { tone: colour, share: measure.of(sum) / (size(sorted[0]) || 1) } })),
    );
  const rows = () => sorted.map(({ name, where, sum }) => [[name, where && h(".where.quiet", where)], sum]);
  return panel(
    `By ${subject.toLowerCase()}`,
    null,
    h("ul.bars", sorted.slice(0, MAX_BARS).map(bar)),
    sorted.length > MAX_BARS && note(`The table has ${sorted.length - MAX_BARS} more.`),
    table(subject, rows),
  );
}

/** `rows()` gives pairs of a name and a sum. */
function table(subject, rows) {
  function content() {
    const all = rows();
    const shown = FIGURES.filter(({ name, isRare }) => !isRare || all.some(([, sum]) => sum[name] !== null));
    const isPart = (name, sum) => name === "cost_usd" && sum.has_unpriced && sum[name] !== null;
    const cell = (sum) => (each) => h("td", each.write(sum[each.name]), isPart(each.name, sum) && "+");
    const titles = [subject, ...shown.map(({ title }) => title)].map((title) => h("th", { scope: "col" }, title));
    const lines = all.map(([name, sum]) => h("tr", h("th", { scope: "row" }, name), shown.map(cell(sum))));
    return h(
      ".exact-figures",
      { tabindex: 0, role: "group", "aria-label": `Figures by ${subject.toLowerCase()}` },
      h("table", h("thead", h("tr", titles)), h("tbody", lines)),
    );
  }
  return h(".as-table", folded(`usage by ${subject}`, "As a table", content));
}
