// The link to the gateway, and the data that the panels read through it.
// Data lives only while a panel asks for it and the link stands, so nothing old can pass for current.

import { Refusal, call, entry, keepSecret, send } from "./api.js";

const HEARTBEAT_MS = 5000;
// The gateway sends a comment every 15 s.
const SILENT_STREAM_MS = 40_000;
const RETRY_MS = [200, 1000, 2000, 5000];
// How to `read` what its events keep current.
export const FOLLOWING = { everyMs: 30_000, gapMs: 400 };

/** `state` is connecting, live, lost or signed out. `caller` is what /v1/whoami said. */
export const link = { state: "connecting", caller: null, heardAt: null, problem: "" };
const feeds = new Map();
const listeners = new Map();
let connection = new AbortController();
let draw = () => {};
let isDrawDue = false;

export function redraw() {
  if (isDrawDue) return;
  isDrawDue = true;
  queueMicrotask(() => {
    isDrawDue = false;
    draw();
    for (const [key, feed] of feeds) {
      if (!feed.isWanted) forget(key);
      feed.isWanted = false;
    }
  });
}

/** The gateway's time, carried forward by a stopwatch: this device's clock may be wrong. */
export const now = () => link.caller.now + (performance.now() - link.heardAt) / 1000;
export const mayAct = () => link.caller.scope === "owner";
export const hasAllArrived = () => [...feeds.values()].every((feed) => feed.value !== undefined || feed.error);

export function pause(ms, signal, wakeable = {}) {
  return new Promise((resolve) => {
    const timer = setTimeout(wake, ms);
    function wake() {
      clearTimeout(timer);
      signal?.removeEventListener("abort", wake);
      resolve();
    }
    wakeable.wake = wake;
    signal?.addEventListener("abort", wake);
  });
}

/** Calls `step(feed)` again and again for as long as a panel asks for `key`. It returns the next value. */
export function follow(key, step, rest = (feed) => pause(100, feed.signal)) {
  if (!feeds.has(key)) {
    const stop = new AbortController();
    feeds.set(key, { stop, signal: stop.signal, value: undefined, error: null });
    keep(feeds.get(key), step, rest);
  }
  return Object.assign(feeds.get(key), { isWanted: true });
}

async function keep(feed, step, rest) {
  while (!feed.signal.aborted) {
    try {
      Object.assign(feed, { value: await step(feed), error: null });
    } catch (error) {
      Object.assign(feed, { value: undefined, error: error instanceof Refusal ? error.message : "no answer came" });
    }
    if (feed.signal.aborted) return;
    redraw();
    await (feed.error ? pause(2000, feed.signal) : rest(feed));
  }
}

/** For an answer that never changes. */
export const once = (key, step) => follow(key, step, (feed) => pause(86_400_000, feed.signal));

/** An endpoint's answer, read again after each event whose type matches `on`, and every `everyMs` besides.
 *  That may be a function of the last answer. */
export function read(path, on = null, { everyMs = HEARTBEAT_MS, gapMs = 150 } = {}) {
  function step(feed) {
    feed.isOutdated = false;
    return call("GET", path, { signal: feed.signal });
  }
  async function rest(feed) {
    await pause(gapMs, feed.signal);
    if (!feed.isOutdated) await pause(typeof everyMs === "function" ? everyMs(feed.value) : everyMs, feed.signal, feed);
  }
  return Object.assign(follow(path, step, rest), { on });
}

function forget(key) {
  feeds.get(key).stop.abort();
  feeds.delete(key);
}

function outdate(type) {
  for (const feed of feeds.values()) {
    if (feed.on?.test(type)) {
      feed.isOutdated = true;
      feed.wake?.();
    }
  }
}

/** For news that no endpoint repeats. `listener` gets each such event's data, while the tab is in front. */
export const onEvent = (type, listener) => listeners.set(type, listener);

function become(state, problem = "") {
  [...feeds.keys()].forEach(forget);
  Object.assign(link, { state, problem });
  redraw();
}

async function beat(signal) {
  const caller = await call("GET", "v1/whoami", { signal });
  Object.assign(link, { caller, heardAt: performance.now() });
}

async function beatForever(signal) {
  while (!signal.aborted) {
    await pause(HEARTBEAT_MS, signal);
    await beat(signal);
  }
}

async function listen(attempt, onOpen) {
  let silence = setTimeout(() => attempt.abort(), SILENT_STREAM_MS);
  try {
    const response = await send("GET", "v1/events", { signal: attempt.signal });
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    onOpen();
    let [unfinished, type] = ["", ""];
    for (let piece = await reader.read(); !piece.done; piece = await reader.read()) {
      clearTimeout(silence);
      silence = setTimeout(() => attempt.abort(), SILENT_STREAM_MS);
      const lines = (unfinished + piece.value).split("\n");
      unfinished = lines.pop();
      for (const line of lines) {
        if (line.startsWith("event:")) type = line.slice(6).trim();
        if (!line.startsWith("data:")) continue;
        outdate(type);
        listeners.get(type)?.(JSON.parse(line.slice(5)).data);
      }
    }
  } finally {
    clearTimeout(silence);
  }
}

/** Ends whatever link there is, and keeps a new one up until the gateway no longer knows this browser. */
export async function connect() {
  connection.abort();
  connection = new AbortController();
  const mine = connection;
  become("connecting");
  for (let failures = 0; !mine.signal.aborted; failures++) {
    const attempt = new AbortController();
    const abandon = () => attempt.abort();
    const opened = () => {
      failures = 0;
      become("live");
    };
    mine.signal.addEventListener("abort", abandon);
    let error = null;
    try {
      await beat(attempt.signal);
      // A browser has six connections to a host, so tabs in the background make do with the timers.
      const duties = [beatForever(attempt.signal)];
      if (document.hidden) opened();
      else duties.push(listen(attempt, opened));
      await Promise.race(duties);
    } catch (caught) {
      error = caught;
    }
    abandon();
    mine.signal.removeEventListener("abort", abandon);
    if (mine.signal.aborted) return;
    if ([401, 403].includes(error?.status)) {
      if (entry.wall) keepSecret(null);
      return become("signed out", error.status === 403 ? error.message : "");
    }
    become("lost", error instanceof Refusal ? error.message : "");
    await pause(RETRY_MS[Math.min(failures, RETRY_MS.length - 1)], mine.signal);
  }
}

export function start(drawPage) {
  draw = drawPage;
  document.addEventListener("visibilitychange", connect);
  let tickedAt = Date.now();
  setInterval(() => {
    // After a sleep the stopwatch is behind, and the stream may be dead without knowing it.
    if (Math.abs(Date.now() - tickedAt) > 30_000 && !document.hidden && link.state === "live") connect();
    tickedAt = Date.now();
    redraw();
  }, 1000);
}
