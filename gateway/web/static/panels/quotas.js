// How much of each account's allowance is used: in full on a panel, and in brief in the navigation.

import { h } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { now } from "../lib/live.js";
import { duration, percent, upcoming, words } from "../lib/text.js";
import { toast } from "../lib/toast.js";
import { age, arrived, empty, folded, meter, panel, prose } from "../lib/widgets.js";

const HOW =
  "Some agents report the quotas of a subscription with each answer, once `gateway setup` has connected them.";
const MAX_GAUGES = 3;
const MAX_METERS = 4;
const WARNING_MS = 12_000;
let warnings = [];

function windowName(name) {
  const minutes = /^(\d+)_minute$/.exec(name)?.[1];
  return minutes ? duration(minutes * 60) : words(name.replace("five_hour", "5 h").replace("seven_day", "week"));
}

/** As it stands now. A reset and the end of a limit come with no event. */
function current(account) {
  const hasReset = (quota) => now() >= (quota.resets_at ?? quota.read_at + (quota.length_s ?? Infinity));
  const unknown = { used_percent: null, resets_at: null, runs_out_at: null, is_low: false };
  const quotas = account.quotas.map((quota) => (hasReset(quota) ? { ...quota, ...unknown } : quota));
  return {
    ...account,
    key: JSON.stringify([account.host, account.agent, account.account]),
    is_limited: account.is_limited && now() < (account.back_at ?? Infinity),
    isLow: quotas.some((quota) => quota.is_low),
    quotas,
    known: quotas.filter((quota) => quota.used_percent !== null),
  };
}

const hasReported = (account) => account.quotas.length > 0 || account.is_limited;
const toneOf = (quota) => (quota.used_percent >= 100 ? "limited" : quota.is_low ? "waiting" : "working");
const lowMark = () => h("span.low", icon("warning"), h("span.visually-hidden", "running low, "));

export function quotas(desk) {
  function show({ items }) {
    const accounts = items.map(current);
    const silent = accounts.filter((account) => !hasReported(account)).map((account) => account.label);
    const unknown = silent.length > 0 && `Unknown: ${silent.join(", ")}`;
    if (!accounts.some(hasReported)) return [unknown && h("p.brief", unknown), empty(`No quota is known yet. ${HOW}`)];
    const why = () => h("p.quiet", `No quota has been reported for ${silent.join(", ")}. `, prose(HOW));
    return [
      h("ul.accounts", accounts.filter(hasReported).map(entry)),
      unknown && h("footer", folded("unknown quotas", unknown, why)),
    ];
  }
  return panel("Quotas", null, arrived(desk.accounts, show));
}

/** No line of it wraps, comes or goes, since the nodes' buttons lie below. */
function entry(account) {
  const readAt = Math.min(...(account.known.length ? account.known : account.quotas).map((quota) => quota.read_at));
  const tone = account.is_limited ? "limited" : "waiting";
  return h(
    "li.account",
    { key: account.key },
    h(
      "p.beside",
      h("b.line", { title: account.label }, account.label),
      outlook(account) && h("span.badge", { "data-tone": tone }, outlook(account)),
      account.quotas.length > 0 && h("span.when", h("span.visually-hidden", "read "), age(readAt)),
    ),
    h(".windows", account.quotas.map(quotaWindow)),
    !account.quotas.length && h("p.quiet", "How much is used is unknown."),
  );
}

function outlook({ is_limited: isLimited, back_at: backAt, quotas, isLow }) {
  if (isLimited) return backAt ? `limited, back ${upcoming(backAt, now())}` : "limited";
  const runsOutAt = Math.min(...quotas.map((quota) => quota.runs_out_at ?? Infinity));
  if (runsOutAt <= now()) return "may have run out";
  if (runsOutAt < Infinity) return `runs out ${upcoming(runsOutAt, now())}`;
  return quotas.some((quota) => quota.used_percent >= 100) ? "spent" : isLow && "running low";
}

function quotaWindow(quota) {
  const { used_percent: used, resets_at: resetsAt } = quota;
  const name = windowName(quota.window);
  const reset = resetsAt ? `resets ${upcoming(resetsAt, now())}` : "reset unknown";
  return h(
    ".window",
    { key: quota.window, role: "group", "aria-label": name, "data-tone": toneOf(quota) },
    h(
      "p.beside",
      h("span.line.grow", { title: name }, name),
      quota.is_low && lowMark(),
      used === null ? h("span.quiet", "unknown") : h("span", h("b", percent(used)), " used"),
    ),
    meter(used, toneOf(quota)),
    h("p.line.quiet", used === null ? "it has reset since" : reset),
  );
}

/** For a screen on which the panel is far down. They take no room from the page. */
export function gauges(desk) {
  const accounts = desk.accounts.value?.items.map(current).filter(hasReported) ?? [];
  const urgency = (account) => 2 * account.is_limited + account.isLow + (account.known.length > 0) / 2;
  const shown = accounts.toSorted((one, other) => urgency(other) - urgency(one)).slice(0, MAX_GAUGES);
  return (
    shown.length > 0 &&
    h(
      "a.gauges",
      { href: "#/usage" },
      h("span.visually-hidden", "Quotas used: "),
      accounts.filter((account) => shown.includes(account)).map(gauge),
    )
  );
}

function gauge({ key, label, quotas, known, is_limited: isLimited, isLow }) {
  const [fullest] = known.toSorted((one, other) => other.is_low - one.is_low || other.used_percent - one.used_percent);
  const figure = fullest ? [isLow && lowMark(), percent(fullest.used_percent)] : "unknown";
  return h(
    "span.gauge",
    { key, "data-tone": isLimited ? "limited" : isLow ? "waiting" : "idle" },
    h("span.line", label),
    h("b.line", isLimited ? "limited" : figure),
    h(
      "span.meters",
      quotas.slice(0, MAX_METERS).map((quota) => meter(quota.used_percent, toneOf(quota))),
    ),
  );
}

/** One that follows closely on another joins it, so that both can be read. */
export function showWarning({ kind, text, stale_at: staleAt }) {
  if (now() >= staleAt) return;
  const at = performance.now();
  warnings = [...warnings.filter((earlier) => at - earlier.at < WARNING_MS).slice(-2), { at, text }];
  const lines = warnings.map((warning) => h("p.warning.capitalized", warning.text));
  toast(lines, kind === "back" ? "done" : "waiting", true);
}
