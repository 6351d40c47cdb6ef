// A column for each day, stacked by agent, and under it the figures of the day that is pointed at.

import { h } from "../lib/dom.js";
import { redraw } from "../lib/live.js";
import { spentInWords } from "../lib/spending.js";

const MAX_LABELS = 4;
let pointedAt = null;

/** A day is a date on the gateway's clock, which this device's time zone must not shift. */
function dateInWords({ day }, parts) {
  return new Date(day).toLocaleDateString(undefined, { timeZone: "UTC", ...parts });
}

export const dayName = (day) => dateInWords(day, { weekday: "short", month: "short", day: "numeric" });

/** The next round number, whose half is round too. */
function roundUp(amount) {
  const unit = 10 ** Math.floor(Math.log10(amount));
  return unit * [1, 2, 3, 4, 5, 6, 8, 10].find((step) => step * unit >= amount * 0.999);
}

/** `agents` maps their names to their colours. */
export function dayChart(days, agents, measure) {
  const index = days.findLastIndex(({ day }) => day <= (pointedAt ?? day));
  const chosen = index < 0 ? days.length - 1 : index;
  const most = Math.max(...days.map((day) => measure.of(day) ?? 0));
  const top = most ? roundUp(most) : 1;
  function choose(place) {
    const { day } = days[Math.max(0, Math.min(days.length - 1, place))];
    if (day === pointedAt) return;
    pointedAt = day;
    redraw();
  }
  function point({ currentTarget, clientX }) {
    const { left, width } = currentTarget.getBoundingClientRect();
    choose(Math.floor(((clientX - left) / width) * days.length));
  }
  // It gives the keyboard and a screen reader what the pointer has.
  const slider = h("input.visually-hidden", {
    type: "range",
    max: days.length - 1,
    value: String(chosen),
    "aria-label": "Day",
    "aria-valuetext": `${dayName(days[chosen])}: ${inWords(days[chosen])}`,
    oninput: ({ target }) => choose(Number(target.value)),
  });
  const scale = [1, 0.5].map((share) => h("span", { vars: { at: share } }, measure.write(top * share)));
  const drawing = h(
    "svg",
    { viewBox: `0 0 ${days.length} 1`, preserveAspectRatio: "none", "aria-hidden": "true" },
    h("rect.chosen", { x: chosen, width: 1, height: 1 }),
    layers(days, agents, (sum) => (measure.of(sum) ?? 0) / top),
  );
  const lacksFigure = (day) => day.agents.some((sum) => measure.of(sum) === null);
  return h(
    ".days",
    h(
      ".plot",
      { onpointerdown: point, onpointermove: point },
      slider,
      most > 0 && h(".scale", { "aria-hidden": "true" }, scale),
      drawing,
      h(
        ".lacking",
        days.map((day) => h("i", { class: lacksFigure(day) && "marked" })),
      ),
      h(".dates", { "aria-hidden": "true" }, labels(days)),
    ),
    days.some(lacksFigure) &&
      h("p.lacking-key.quiet", h("i.marked"), `On these days an agent worked and reported no ${measure.name}.`),
    dayFigures(days[chosen], agents),
  );
}

const inWords = (sum) => (sum && spentInWords(sum)) || "nothing reported";

function layers(days, agents, shareOf) {
  const reached = days.map(() => 1);
  const gap = days.length > 100 ? 0 : 0.14;
  function box(name, day, place) {
    const sum = day.agents.find(({ agent }) => agent === name);
    const height = sum ? shareOf(sum) : 0;
    reached[place] -= height;
    const width = 1 - 2 * gap;
    return height ? `M${place + gap} ${reached[place]}h${width}v${height}h-${width}z` : "";
  }
  return [...agents].map(([name, tone]) =>
    h("path", { key: name, vars: { tone }, d: days.map((day, place) => box(name, day, place)).join("") }),
  );
}

function labels(days) {
  const isWeek = days.length <= 7;
  const step = isWeek ? 1 : Math.ceil(days.length / MAX_LABELS);
  const parts = isWeek ? { weekday: "short" } : { month: "short", day: "numeric" };
  return days.map(
    (day, place) =>
      (days.length - 1 - place) % step === 0 &&
      h("span", { vars: { at: (place + 0.5) / days.length } }, dateInWords(day, parts)),
  );
}

/** It names every agent, and so is the legend too, and keeps its height from day to day. */
function dayFigures(day, agents) {
  function line([name, tone]) {
    const sum = day.agents.find(({ agent }) => agent === name);
    return h(
      "li.beside",
      { key: name },
      h("span.dot", { vars: { tone } }),
      h("span.line.grow", { title: name }, name),
      h("span.quiet.line", inWords(sum), sum?.cost_usd === null && " · no cost reported"),
    );
  }
  return h(
    ".day",
    { role: "group", "aria-label": "The chosen day" },
    h("p.beside", h("b.line.grow", dayName(day)), h("span.line", inWords(day))),
    h("ul", [...agents].map(line)),
  );
}
