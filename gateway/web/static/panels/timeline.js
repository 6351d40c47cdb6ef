import { h } from "../lib/dom.js";
import { read } from "../lib/live.js";
import { count, duration, exactDuration, hoursAndMinutes, joined } from "../lib/text.js";
import { arrived, choice, elsewhere, empty, legend, note, panel } from "../lib/widgets.js";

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
  const pace = { everyMs: 10_000, gapMs: hours > 1 ? 10_000 : 1500 };
  const feed = read(`v1/timeline?hours=${hours}`, /^session\.changed/, pace);
  const tools = choice("Range", RANGES, hours, (chosen) => (hours = chosen));
  const show = (past) => (past.lanes.length ? chart(past, desk.slotted) : empty("No session ran in this time."));
  return panel("Timeline", tools, arrived(feed, show));
}

function chart(past, slotted) {
  // It begins where there is something to see.
  const reach = Math.max(60, past.end - Math.min(...past.lanes.map((lane) => lane.spans[0].start)));
  const step = STEPS_S.find((seconds) => reach / seconds < 5);
  const x = (time) => WIDTH * (1 - (past.end - time) / reach);
  const ticks = Array.from({ length: Math.floor((reach * 0.95) / step) + 1 }, (_, index) => index * step);
  const tick = (ago) => h("span", { vars: { at: 1 - ago / reach } }, ago ? `−${exactDuration(ago)}` : "now");
  const isCut = past.end - past.start < hours * 3600 - 1;
  const states = LAYERS.filter((state) => past.lanes.some((each) => each.spans.some((part) => part.state === state)));
  const down = past.downtime
    .map(({ start, end }) => ({ start: Math.max(start, past.end - reach), end }))
    .filter(({ start, end }) => start < end);
  const downS = down.reduce((sum, { start, end }) => sum + end - start, 0);
  const lanes = past.lanes.map((each) => lane(each, x, slotted));
  const band = ({ start, end }) => h("i.marked", { vars: { from: x(start) / WIDTH, to: x(end) / WIDTH } });
  const totals = joined(
    `${hoursAndMinutes(past.working_s)} of work, ${hoursAndMinutes(past.waiting_s)} waiting for you`,
    downS >= 1 && `${hoursAndMinutes(downS)} of downtime`,
    past.left_out > 0 && `${count(past.left_out, "earlier lane")} not drawn`,
    isCut && `only the last ${duration(past.end - past.start)} fit`,
  );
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
    h(".lanes", lanes),
    downS >= 1 && h(".lane.downtime", h("span.line.quiet", "Gateway down or asleep"), h(".bands", down.map(band))),
    h("footer.flow.split", legend(states.toReversed()), note(totals)),
  );
}

function lane(each, x, slotted) {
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
  const own = slotted.find((session) => ["host", "agent", "session"].every((part) => session[part] === each[part]));
  const about = joined(
    own && `slot ${own.slot}`,
    each.jobs ? count(each.jobs, "job") : each.agent,
    elsewhere(each.host),
  );
  const total = (seconds, what) => h("span.total", seconds ? duration(seconds) : "–", h("span.visually-hidden", what));
  return h(
    ".lane",
    h("span.line", { title: joined(name, about) }, h("b", name), " ", h("span.quiet", about)),
    h("svg", { viewBox: `0 0 ${WIDTH} 1`, preserveAspectRatio: "none", "aria-hidden": "true" }, LAYERS.map(layer)),
    total(each.working_s, " worked"),
    total(each.waiting_s, " waited"),
  );
}
