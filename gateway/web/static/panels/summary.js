// The desk in one sentence: at the top of the board, beside the other pages' titles, and in the browser's tab.

import { act } from "../lib/actions.js";
import { countsOf, headlineOf } from "../lib/counts.js";
import { h, patch } from "../lib/dom.js";
import { link, mayAct, read } from "../lib/live.js";
import { dot, lamp, tally, toggle } from "../lib/widgets.js";

export const MAX_ASKS = 20;
const SWITCHES = { do_not_disturb: "Do not disturb", dispatch_paused: "Pause new jobs" };

/** Events bring the news, and the timer is only a net under them: not worth a phone's data when the asks are large. */
const asksEveryMs = ({ items }) => (items.some((ask) => ask.detail.length > 20_000) ? 60_000 : 5000);

/** What every page needs. */
export function readDesk() {
  const desk = {
    // Figures change with every answer of every agent, and can wait for the timer.
    sessions: read("v1/sessions?limit=1000", /^(session\.(?!usage)|ask\.)/),
    accounts: read("v1/accounts?limit=1000", /^(quota|limit|config|worker)\./, { everyMs: 15_000, gapMs: 1000 }),
    asks: read(`v1/asks?state=open&limit=${MAX_ASKS}`, /^ask\./, { everyMs: asksEveryMs }),
    diagnostics: read("v1/diagnostics", /^(config|chat|incident)\./, { gapMs: 1000 }),
    incidents: read("v1/incidents?state=open", /^incident\./, { everyMs: 30_000 }),
  };
  const open = desk.incidents.value?.items ?? [];
  const troubles = [...open.map((incident) => incident.summary), ...(desk.diagnostics.value?.problems ?? [])];
  const slotted = desk.sessions.value?.items ?? [];
  const waiting = slotted.filter((session) => session.state === "waiting").length;
  const asked = desk.asks.value?.items.flatMap((ask) => [ask.folder, ask.began_in]) ?? [];
  const folders = new Set(
    [...slotted.flatMap((session) => [session.project_root, session.cwd]), ...asked].filter(Boolean),
  );
  const counts = countsOf(slotted);
  const unknown = { light: "no link", sentence: desk.sessions.error ? "The sessions are not known" : "Loading…" };
  const headline = desk.sessions.value ? headlineOf(counts) : unknown;
  return { ...desk, slotted, folders, troubles, waiting, counts, ...headline };
}

export function summary(desk) {
  const counted = ({ light, number, label }) => h("li.beside", { key: label }, dot(light), h("b", number), label);
  return [
    h(
      "header.top.flow.split",
      h(".headline.beside", lamp(desk.light), h("div", h("h1", desk.sentence), tally(desk.counts.map(counted)))),
      switches(),
    ),
    desk.troubles.length > 0 && trouble(desk),
  ];
}

export function heading(title, desk) {
  const status = h("a.status.beside", { href: "#/board", "data-tone": desk.light }, lamp(desk.light), desk.sentence);
  return h("header.top.flow.split", h("h1", title), status);
}

function trouble({ troubles }) {
  const more = troubles.length > 1 && ` (and ${troubles.length - 1} more)`;
  return h("a.trouble.flow", { href: "#/health" }, h("b", "Needs attention"), h("span", troubles[0], more));
}

function switches() {
  const positions = read("v1/switches", /^switch\./, { everyMs: 60_000 }).value;
  const control = ([name, label]) => {
    const turn = () => act(`v1/switches/${name}`, { active: !positions[name] }, { method: "PUT" });
    return (mayAct() || positions[name]) && toggle(label, positions[name], turn, { disabled: !mayAct() });
  };
  return positions && h(".flow", Object.entries(SWITCHES).map(control));
}

const TAB_COLOURS = {
  waiting: "f5a524",
  error: "f04f4f",
  done: "2fbf71",
  working: "3b82f6",
  limited: "14b8c4",
  "no link": "a06bff",
};

export function showInTab(desk) {
  const sentence = desk?.sentence ?? { lost: "No link", "signed out": "Sign in" }[link.state];
  const colour = TAB_COLOURS[desk?.light ?? "no link"] ?? "8a909c";
  const svg = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 2 2"><circle cx="1" cy="1" r=".8" fill="#${colour}"/></svg>`;
  const [icon, href] = [document.querySelector("link[rel=icon]"), `data:image/svg+xml,${encodeURIComponent(svg)}`];
  const title = sentence ? `${sentence} · Andon` : "Andon";
  if (icon.href !== href) icon.href = href;
  if (document.title !== title) document.title = title;
  patch(document.getElementById("spoken"), desk?.waiting > 0 && desk.sentence);
}
