import { h } from "../lib/dom.js";
import { read } from "../lib/live.js";
import { count, duration, hoursAndMinutes, joined } from "../lib/text.js";
import { arrived, choice, elsewhere, empty, panel } from "../lib/widgets.js";

const RANGES = [
  [1, "1 h"],
  [8, "8 h"],
  [24, "24 h"],
  [168, "7 d"],
];
const STEPS_S = [15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 43200, 86400, 172800];
// Later ones are drawn over earlier ones, so a short wait stays in sight.
const LAYERS = ["idle", "stale", "limited", "done", "working", "error", "waiting"];
const WIDTH = 1000;
let hours = 1;

export function timeline(desk) {
  const feed = read(`v1/timeline?hours=${hours}`, /^session\./, { everyMs: 10_000, gapMs: hours > 1 ? 10_000 : 1500 });
  const tools = choice("Range", RANGES, hours, (chosen) => (hours = chosen));
  return panel(
    "Timeline",
    tools,
    arrived(feed, (past) =>
      past.lanes.length ? chart(past, desk.sessions.value?.items ?? []) : empty("No session ran in this time."),
    ),
  );
}

function chart(past, seated) {
  // It begins where there is something to see.
  const reach = Math.max(60, past.end - Math.min(...past.lanes.map((lane) => lane.spans[0].start)));
  const step = STEPS_S.find((seconds) => reach / seconds < 5);
  const x = (time) => WIDTH * (1 - (past.end - time) / reach);
  const ticks = Array.from({ length: Math.floor((reach * 0.95) / step) + 1 }, (_, index) => index * step);
  const tick = (ago) => h("span", { vars: { at: 1 - ago / reach } }, ago ? `−${span(ago)}` : "now");
  const isCut = past.end - past.start < hours * 3600 - 1;
  const states = LAYERS.filter((state) => past.lanes.some((each) => each.spans.some((part) => part.state === state)));
  return h(
    ".timeline",
    h(
      ".lane.axis",
      { "aria-hidden": "true" },
      h("span"),
      h(".ticks", ticks.map(tick)),
      h("span.total", "worked"),
      h("span.total", "waited"),
    ),
    h(
      ".lanes",
      past.lanes.map((each) => lane(each, x, seated)),
    ),
    h(
      "footer",
      h(
        "ul.tally",
        states.toReversed().map((state) => h("li", h("span.dot", { "data-tone": state }), state)),
      ),
      h(
        "p.quiet",
        joined(
          `${hoursAndMinutes(past.working_s)} of work, ${hoursAndMinutes(past.waiting_s)} waiting for you`,
          past.left_out > 0 && `${count(past.left_out, "earlier lane")} not drawn`,
          isCut && `only the last ${duration(past.end - past.start)} fit`,
        ),
      ),
    ),
  );
}

function span(seconds) {
  const [unit, size] = [
    ["d", 86400],
    ["h", 3600],
    ["min", 60],
    ["s", 1],
  ].find(([, each]) => seconds % each === 0);
  return `${seconds / size} ${unit}`;
}

function lane(each, x, seated) {
  function layer(state) {
    const box = ({ start, end }) => {
      const width = Math.max(x(end) - x(start), 3);
      return `M${Math.min(x(start), WIDTH - width).toFixed(1)} 0h${width.toFixed(1)}v1h-${width.toFixed(1)}z`;
    };
    const d = each.spans
      .filter((part) => part.state === state)
      .map(box)
      .join("");
    return d && h("path", { key: state, d, "data-tone": state });
  }
  const name = each.jobs ? each.agent : (each.project ?? each.session);
  const own = seated.find((session) => ["host", "agent", "session"].every((part) => session[part] === each[part]));
  const about = joined(
    own && `slot ${own.slot}`,
    each.jobs ? count(each.jobs, "job") : each.agent,
    elsewhere(each.host),
  );
  const total = (seconds, what) => h("span.total", seconds ? duration(seconds) : "–", h("span.unseen", what));
  return h(
    ".lane",
    h("span.line", { title: joined(name, about) }, h("b", name), " ", h("span.quiet", about)),
    h("svg", { viewBox: `0 0 ${WIDTH} 1`, preserveAspectRatio: "none", "aria-hidden": "true" }, LAYERS.map(layer)),
    total(each.working_s, " worked"),
    total(each.waiting_s, " waited"),
  );
}
