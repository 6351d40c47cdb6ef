// The pieces that the panels share.

import { url } from "./api.js";
import { h } from "./dom.js";
import { clear, drafts, field, form } from "./forms.js";
import { link, mayAct, now, redraw } from "./live.js";
import { dated, duration, words } from "./text.js";

// Every state of anything takes the colour of the light that it is most like.
const ALIKE = {
  working: "running active connecting sending",
  waiting: "needs_input paused budget_limited DEGRADED held queued open",
  done: "complete allowed answered online ok ready resolved delivered",
  error: "failed timeout denied failing signed_out missing exited DOWN",
  limited: "backing_off",
  stale: "",
};
const TONES = new Map(
  Object.entries(ALIKE).flatMap(([tone, states]) => [tone, ...states.split(" ")].map((state) => [state, tone])),
);
export const toneOf = (state) => TONES.get(state) ?? "idle";

export const lamp = (light) => h("span.lamp", { "data-tone": light, "aria-hidden": "true" });
export const badge = (state, label = words(state)) => h("span.badge", { "data-tone": toneOf(state) }, label);
export const dot = (tone) => h("span.dot", { "data-tone": tone });
const swatch = (state) => h("li.beside", dot(toneOf(state)), words(state));
/** For the eye only: its figure must stand beside it. With none, it is an outline, since empty would say 0%. */
export const meter = (used, tone) =>
  used === null
    ? h("span.meter.unknown")
    : h("span.meter", { "data-tone": tone }, h("i", { vars: { share: used / 100 } }));
export const tally = (items) => h("ul.tally.flow.quiet", items);
export const legend = (states) => tally(states.map(swatch));
export const age = (epoch, suffix = " ago") => h("time", { title: dated(epoch) }, duration(now() - epoch) + suffix);
export const elsewhere = (host) => (host === link.caller.host ? "" : host);
/** By its id, which no later holder of its slot has. The wall has no such page. */
export const sessionLink = (id, label) => (mayAct() ? h("a", { href: url`#/sessions/${id}` }, label) : label);

/** Text in which `this` is a command. Only for our own sentences. */
export const prose = (text) => text.split("`").map((part, index) => (index % 2 ? h("code", part) : part));
export const empty = (text) => h("p.empty", prose(text));
export const note = (text) => text && h("p.quiet", text);

export function columns(wide, narrow, props = {}) {
  return h(".columns", props, h(".stack", wide), h(".narrow.stack", narrow));
}

export function panel(title, tools, ...content) {
  const head = h("header.flow.split", h("h2", title), tools && h(".flow", tools));
  return h("section.panel", { key: title, "aria-label": title }, head, content);
}

/** Names with their values. One without a value is left out. */
export function facts(listed) {
  const pair = ([name, value]) => value && [h("dt", { key: name }, name), h("dd", { key: name }, value)];
  return h("dl", Object.entries(listed).map(pair));
}

export function arrived(feed, show) {
  if (feed.error) return h("p.fault", `Not known: ${feed.error}`);
  return feed.value === undefined ? h("p.empty", "Loading…") : show(feed.value);
}

/** `itemsOf` finds the list in the feed's answer. */
export function listed(feed, whenEmpty, show, itemsOf = (answer) => answer.items) {
  const items = feed.value && itemsOf(feed.value);
  return arrived(feed, () => (items.length ? show(items) : empty(whenEmpty)));
}

export function rows(feed, whenEmpty, show, itemsOf) {
  return listed(feed, whenEmpty, (items) => h("ul.rows", items.map(show)), itemsOf);
}

/** A badge or an avatar, then what is said, then its time. */
export const row = (key, mark, lines, time) => h("li", { key }, mark, h(".grow", lines), time);

const unfolded = new Set();

/** `content()` is built only while it is unfolded, which it stays through a change of page. */
export function folded(key, summary, content) {
  const ontoggle = ({ target }) => {
    unfolded[target.open ? "add" : "delete"](key);
    redraw();
  };
  const isOpen = unfolded.has(key);
  return h("details", { key, open: isOpen, ontoggle }, h("summary.line.quiet", summary), isOpen && content());
}

export function button(selector, label, onclick, props) {
  return h(selector, { key: label, type: "button", onclick, ...props }, label);
}

export function toggle(label, isOn, onclick, props) {
  const state = { key: label, role: "switch", "aria-checked": String(isOn), ...props };
  return button("button.switch.beside", [h("i"), label], onclick, state);
}

/** A button that only changes what is shown, and so takes any press at once. */
export function viewButton(selector, label, change, props) {
  const onclick = () => {
    change();
    redraw();
  };
  return button(selector, label, onclick, { "data-harmless": true, ...props });
}

/** `options` are pairs of a value and its label. */
export function choice(label, options, chosen, choose) {
  const option = ([value, text]) =>
    viewButton("button", text, () => choose(value), { "aria-pressed": String(value === chosen) });
  return h(".choice", { role: "group", "aria-label": label }, options.map(option));
}

/** Beside fields whose purpose ended while they were in use. The text is the person's, so only they throw it away. */
export function discard(names, what) {
  const drop = button("button", "Discard", () => names.forEach(clear));
  return h(".kept.beside.split", h("p", { role: "alert" }, `${what} Your text is kept here.`), drop);
}

/** A field for answering an agent. `send(text)` returns whether that was taken; without it, nobody waits any more. */
export function replyBox(name, send, subject) {
  const submit = async () => (await send?.(drafts.get(name))) && clear(name);
  return form(
    "form.inline.reply",
    submit,
    field("textarea", name, { rows: 2, required: true, "aria-label": "Your reply", placeholder: "Your reply" }),
    send
      ? h("button.primary", { "data-subject": subject }, "Send")
      : discard([name], "The agent no longer waits for this."),
  );
}
