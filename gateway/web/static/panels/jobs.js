import { url } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { FOLLOWING, read } from "../lib/live.js";
import { dollars, firstLine, joined, words } from "../lib/text.js";
import { age, badge, choice, elsewhere, panel, row, rows, viewButton } from "../lib/widgets.js";

const PAGE = 25;
const FILTERS = [
  ["", "All"],
  ["running", "Running"],
  ["needs_input", "Needs input"],
  ["failed", "Failed"],
];
let state = "";
// The cursor of each page that was turned to.
let cursors = [];

function entry(job) {
  const cost = job.usage?.cost_usd > 0 && dollars(job.usage.cost_usd);
  const facts = joined(
    job.agent,
    !job.agent.includes("@") && elsewhere(job.host),
    job.reason && words(job.reason),
    job.verified && "verified",
    cost,
  );
  const title = h("a.brief.cover", { href: url`#/jobs/${job.id}` }, firstLine(job.prompt));
  return row(job.id, badge(job.state), [title, h("p.quiet.line", facts)], age(job.ended_at ?? job.created_at));
}

export function jobs() {
  const query = new URLSearchParams({
    limit: PAGE,
    ...(state && { state }),
    ...(cursors.length && { cursor: cursors.at(-1) }),
  });
  const feed = read(`v1/jobs?${query}`, /^job\./, FOLLOWING);
  const turns = [
    cursors.length > 0 && viewButton("button", "Newer", () => cursors.pop()),
    feed.value?.next && viewButton("button", "Older", () => cursors.push(feed.value.next)),
  ];
  return panel(
    "Jobs",
    choice("State", FILTERS, state, (chosen) => ([state, cursors] = [chosen, []])),
    rows(feed, state ? "No job is in that state." : "No job yet.", entry),
    turns.some(Boolean) && h("footer.flow", turns),
  );
}

export function latestJobs() {
  const feed = read("v1/jobs?limit=4", /^job\./, FOLLOWING);
  return panel("Latest jobs", h("a.plain", { href: "#/jobs" }, "All jobs"), rows(feed, "No job yet.", entry));
}
