// Turns values into words.

const UNITS_S = { d: 86400, h: 3600, min: 60, s: 1 };

/** In the largest unit whose size `fits`. */
function inUnit(seconds, fits) {
  const unit = Object.keys(UNITS_S).find((name) => fits(UNITS_S[name])) ?? "s";
  return `${Math.max(0, Math.floor(seconds / UNITS_S[unit]))} ${unit}`;
}

export const duration = (seconds) => inUnit(seconds, (size) => seconds >= 2 * size);
export const exactDuration = (seconds) => inUnit(seconds, (size) => seconds % size === 0);

/** For a sum, in which "3 h" would hide too much. */
export function hoursAndMinutes(seconds) {
  return seconds < 3600 ? duration(seconds) : `${Math.floor(seconds / 3600)} h ${Math.floor(seconds / 60) % 60} min`;
}

export const dollars = (amount) => (amount > 0 && amount < 0.01 ? "<$0.01" : `$${amount.toFixed(2)}`);
/** Never 100% before all is used. */
export const percent = (used) => `${used > 99 ? Math.floor(used) : Math.round(used)}%`;
export const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 }).format;
export const count = (number, one, many = `${one}s`) => `${number} ${number === 1 ? one : many}`;
export const words = (name) => name.replaceAll("_", " ");
export const joined = (...parts) => parts.filter(Boolean).join(" · ");
export const firstLine = (text) => text.trimStart().slice(0, 300).split("\n")[0];

/** The start of a message in one line, without Markdown's commonest marks. */
export function opening(text, length = 300) {
  const start = text.trimStart().slice(0, length);
  const unmarked = start.replace(/^#+ +(.*\w)$/gm, "$1:").replace(/^(#+ |```.*)|\*\*(?=\w)|(?<=[\w.:])\*\*|`/gm, "");
  return unmarked.replace(/\s+/g, " ").trim().toWellFormed();
}

/** A question comes with the options before or after it, for which one line has no room. */
export const askingLine = (passage) => passage.split("\n").findLast((line) => /[?？]/.test(line)) ?? passage;

/** As briefly as tells it from other times near `now`: 15:04, Tue 15:04 or Feb 1, 15:04. */
export function clockTime(epoch, now) {
  const moment = new Date(epoch * 1000);
  const isToday = moment.toDateString() === new Date(now * 1000).toDateString();
  const day = Math.abs(epoch - now) < 6 * UNITS_S.d ? { weekday: "short" } : { month: "short", day: "numeric" };
  return moment.toLocaleString(undefined, { hour: "numeric", minute: "2-digit", ...(!isToday && day) });
}

/** A time to come: "in 2 h 10 min", or from a day on "Tue 15:04". */
export const upcoming = (epoch, now) =>
  epoch - now < UNITS_S.d ? `in ${hoursAndMinutes(epoch - now)}` : clockTime(epoch, now);

export function dated(epoch) {
  return new Date(epoch * 1000).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" });
}
