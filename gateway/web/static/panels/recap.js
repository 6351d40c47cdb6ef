// What happened while the owner was out: in brief on the board when they are back, and in full on a page.

import { catchUp, missedSince } from "../lib/absence.js";
import { call, url } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { drafts, field, keepDraft } from "../lib/forms.js";
import { mayAct, now, once, read } from "../lib/live.js";
import { spentInWords } from "../lib/spending.js";
import { clockTime, count, joined } from "../lib/text.js";
import { arrived, choice, dot, empty, note, panel, prose, tally, viewButton } from "../lib/widgets.js";
import { LISTS, briefRow } from "./recap_rows.js";
import { heading } from "./summary.js";

const MAX_S = 31 * 86400;
const MAX_BRIEF_ROWS = 4;
const RANGES = [
  [null, "Since I left"],
  [1, "1 h"],
  [8, "8 h"],
  [24, "24 h"],
  [168, "7 d"],
];
const TIME_FIELD = "recap since";
// Without `since`, the gateway says when the owner left.
let chosen = { hours: null, since: null };

const pathFor = (since) => (since === null ? "v1/recap" : url`v1/recap?since=${since}`);
const inReach = (since) => Math.min(now(), Math.max(since, now() - MAX_S));

/** The recap of an absence that has ended, or nothing if nothing happened in it. */
export function missedRecap() {
  const since = missedSince();
  const recap = since && once(`recap ${since}`, ({ signal }) => call("GET", pathFor(inReach(since)), { signal })).value;
  if (!recap) return null;
  const { failed, finished, decided } = recap.counts;
  if (failed + finished + decided > 0) return recap;
  catchUp();
  return null;
}

/** It goes below the asks, which it must not move. It is read once, so it tells only of what is over. */
export function briefRecap(recap) {
  if (!recap) return null;
  const endings = ["failed", "finished"].flatMap((name) =>
    recap.projects.flatMap((project) => project[name].map((ending) => [ending, project])),
  );
  const more = recap.counts.failed + recap.counts.finished - MAX_BRIEF_ROWS;
  function open() {
    choose("absence", recap.since);
    catchUp();
  }
  const rows = endings.slice(0, MAX_BRIEF_ROWS).map(([ending, project]) => briefRow(ending, project));
  return panel(
    "While you were out",
    viewButton("button.plain", "Dismiss", catchUp),
    totals(recap, ["failed", "finished", "decided"], `since ${clockTime(recap.since, now())}`),
    h("ul.rows.missed", rows),
    h("p.more.quiet", more > 0 && `And ${more} more. `, h("a", { href: "#/recap", onclick: open }, "The whole recap")),
  );
}

function totals(recap, names, ...rest) {
  const counted = (name) =>
    recap.counts[name] > 0 && h("li.beside", dot(LISTS[name].tone), h("b", recap.counts[name]), name);
  return tally([names.map(counted), [spentInWords(recap.spent), ...rest].map((text) => text && h("li", text))]);
}

function choose(hours, since) {
  chosen = { hours, since };
  drafts.delete(TIME_FIELD);
}

function chooseTime({ target: { value } }) {
  if (value) chosen = { hours: "typed", since: new Date(value).getTime() / 1000 };
  keepDraft(TIME_FIELD, value);
}

export function recapPage(desk) {
  if (!mayAct()) return [heading("Recap", desk), empty("The recap is only for the owner.")];
  const feed = read(pathFor(chosen.since), /^(session\.changed|ask\.|job\.|carry_on\.)/, {
    everyMs: 60_000,
    gapMs: 5000,
  });
  const tools = [
    choice("Range", RANGES, chosen.hours, (hours) => choose(hours, hours && now() - hours * 3600)),
    h("label.beside.quiet.since", "From", field("input", TIME_FIELD, { type: "datetime-local", oninput: chooseTime })),
  ];
  const leftOut = feed.value?.projects_left_out;
  return [
    heading("Recap", desk),
    panel("Summary", tools, arrived(feed, overview)),
    feed.value?.projects.map(projectPanel),
    leftOut > 0 && empty(`${count(leftOut, "more project is", "more projects are")} not shown. Choose a shorter time.`),
  ];
}

function overview(recap) {
  return [
    h("p.recap-since", h("b", `Since ${clockTime(recap.since, now())}`), chosen.since === null && `, ${recap.why}`),
    recap.projects.length ? totals(recap, Object.keys(LISTS)) : empty("Nothing has happened, and nothing waits."),
    recap.notes.map((text) => h("p.footnote.quiet", prose(text))),
    recap.spent.cost_usd !== null && h("p.footnote.quiet", "A cost is at list prices, also on a subscription."),
  ];
}

function projectPanel(project) {
  const rows = Object.entries(LISTS).map(([name, { row }]) => project[name].map(row));
  const leftOut = Object.entries(project.left_out).map(([name, number]) => number > 0 && `${number} ${name}`);
  return panel(
    project.label,
    note(spentInWords(project.spent)),
    h("ul.rows.recap", rows),
    leftOut.some(Boolean) && note(`Not listed: ${joined(...leftOut)}`),
  );
}
