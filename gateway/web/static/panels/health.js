// What the desk depends on: the gateway itself, its incidents, agents, chat channels and other machines.

import { readChat } from "../lib/absence.js";
import { action } from "../lib/actions.js";
import { h } from "../lib/dom.js";
import { mayAct, now, read } from "../lib/live.js";
import { count, dated, duration, joined } from "../lib/text.js";
import { age, arrived, badge, note, panel, row, rows } from "../lib/widgets.js";

function standing(key, state, title, detail, since) {
  return row(key, badge(state), [h("p", title), note(detail)], since && age(since, ""));
}

/** An agent, a channel or a machine. */
const part = ({ name, state, since }, ...facts) => standing(name, state, h("b", name), joined(...facts), since);

export function problems(desk) {
  function show({ problems: found, broker, config }) {
    const restart = config.needs_restart.length > 0 && `Waiting for a restart: ${config.needs_restart.join(", ")}`;
    return h(
      "ul.rows",
      found.map((problem) => standing(problem, "failing", problem)),
      !broker.problem && standing("broker", "ok", "The broker is connected", broker.address),
      !config.problem && standing("config", "ok", "gateway.toml is in force", restart),
    );
  }
  return panel("Gateway", null, arrived(desk.diagnostics, show));
}

export function incidents(desk) {
  const past = read("v1/incidents?state=resolved&limit=20", /^incident\./, { everyMs: 60_000 });
  function incident(each) {
    const isOpen = each.state === "open";
    const lasted = !isOpen && `${each.level.toLowerCase()} for ${duration(each.closed_at - each.opened_at)}`;
    const step = ({ at, text }) =>
      h("li", h("time", { title: dated(at) }, `+${duration(at - each.opened_at)}`), h("span", text));
    return h(
      "li",
      { key: each.number },
      isOpen ? badge(each.level, each.level.toLowerCase()) : badge("resolved"),
      h(
        "details.grow",
        { open: isOpen },
        h("summary", each.summary, h("span.quiet", ` ${joined(`#${each.number}`, each.check, lasted)}`)),
        h("ol.steps", each.timeline.map(step)),
        isOpen && !each.seen_at && mayAct() && action("Mark as seen", `v1/incidents/${each.number}/ack`),
      ),
      age(each.opened_at),
    );
  }
  const show = (open) => rows(past, "No incident so far.", incident, ({ items }) => [...open.items, ...items]);
  return panel("Incidents", null, arrived(desk.incidents, show));
}

export function agents() {
  function agent(each) {
    const load = joined(`${each.running} of ${each.concurrency} running`, each.pending > 0 && `${each.pending} queued`);
    return part(each, each.driver, load, each.detail, each.until && `for ${duration(each.until - now())} more`);
  }
  const feed = read("v1/agents", /^(agent|job|config|worker)\./, { everyMs: 30_000, gapMs: 1000 });
  return panel("Agents", null, rows(feed, "No agent takes jobs. `gateway setup` adds those that it finds.", agent));
}

export function channels() {
  function channel(each) {
    const backlog = ["queued", "waiting", "failed"].map((name) => each[name] > 0 && `${each[name]} ${name}`);
    return part(each, each.problem, !each.owner && "no owner is paired", ...backlog);
  }
  const feed = readChat();
  const none = "No chat channel is set up, so asks stay on the desk.";
  const list = rows(feed, none, channel, (chat) => chat.channels);
  return panel("Channels", null, list, feed.value && whereabouts(feed.value.whereabouts));
}

function whereabouts({ state, evidence }) {
  return h("footer.quiet", `${state === "unknown" ? "Where you are is not known" : `You are ${state}`}: ${evidence}.`);
}

export function machines() {
  const worker = (each) => part(each, each.agents.join(", "), count(each.folders.length, "folder"));
  const feed = read("v1/workers", /^worker\./, { everyMs: 30_000 });
  return panel("Other machines", null, rows(feed, "None has joined. `gateway worker invite` adds one.", worker));
}
