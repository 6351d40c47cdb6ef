// Requests that change something. Each is done once, however often it is pressed for.

import { Refusal, call } from "./api.js";
import { redraw } from "./live.js";
import { toast } from "./toast.js";
import { button } from "./widgets.js";

const underWay = new Set();
// A request keeps its key until it is known to be done, so sending it again after a lost answer does nothing twice.
const keys = new Map();

export const isUnderWay = (path) => underWay.has(path);

/** Returns the answer, or null if the last request to that path still has none. `subject` tells like ones apart. */
export async function change(path, body, { method = "POST", subject } = {}) {
  if (underWay.has(path)) return null;
  const request = JSON.stringify([path, body, subject]);
  if (!keys.has(request)) keys.set(request, crypto.getRandomValues(new Uint32Array(4)).join("-"));
  underWay.add(path);
  redraw();
  try {
    const answer = await call(method, path, { body, headers: { "Idempotency-Key": keys.get(request) } });
    keys.delete(request);
    return answer;
  } finally {
    underWay.delete(path);
    redraw();
  }
}

export function explain(error) {
  return error instanceof Refusal ? error.message : "No answer came from the gateway, so this may or may not be done.";
}

/** Returns the answer, or null after saying why there is none. */
export async function act(path, body, options) {
  try {
    return await change(path, body, options);
  } catch (error) {
    toast(explain(error), "error");
    return null;
  }
}

export function action(label, path, subject) {
  const props = { "data-subject": subject, "aria-busy": isUnderWay(path) && "true" };
  return button("button", label, () => act(path, undefined, { subject }), props);
}
