import { spawn } from "node:child_process";
import { createInterface } from "node:readline";

// Runs `gateway hook` on one payload. `output` always resolves, to "" after any fault, so the agent is never harmed.
function runHook(payload) {
  let child;
  const output = new Promise((resolve) => {
    let text = "";
    child = spawn(HOOK[0], HOOK.slice(1), { stdio: ["pipe", "pipe", "ignore"], windowsHide: true });
    child.on("error", () => resolve(""));
    child.on("close", () => resolve(text));
    child.stdout.on("data", (chunk) => (text += chunk));
    child.stdin.on("error", () => {});
    child.stdin.end(JSON.stringify(payload));
  }).catch(() => "");
  return { output, stop: () => child?.kill() };
}

// Steps run one after another, because reports that overtake each other leave the wrong light on.
let lastStep = Promise.resolve();
function inOrder(step) {
  lastStep = lastStep.then(step).catch(() => {});
  return lastStep;
}

// Waits for the team's messages to a resting session, when a report's reply says that there may be some.
// They count as read only after `confirm`; `stop`, or the end of this process, leaves them unread.
function listen(reply, payload, onMessages) {
  if (!reply) return undefined;
  const options = { stdio: ["pipe", "pipe", "ignore"], windowsHide: true };
  const child = spawn(HOOK[0], [...HOOK.slice(1), "--event", "listen"], options);
  const listener = { handed: false, confirm: () => child.stdin.end("ok\n"), stop: () => child.stdin.end() };
  createInterface({ input: child.stdout }).once("line", async (line) => {
    if (child.stdin.writableEnded) return;
    listener.handed = true;
    try {
      await onMessages(JSON.parse(line).text);
    } catch {
      listener.stop();
    }
  });
  child.on("close", () => (listener.handed = false)); // or one that began no turn would hold up the owner's prompts
  child.on("error", () => {});
  child.stdin.on("error", () => {});
  child.stdin.write(JSON.stringify({ ...payload, ...JSON.parse(reply) }) + "\n");
  return listener;
}
