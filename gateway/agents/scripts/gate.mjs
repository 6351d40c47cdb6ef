// Puts a tool call to gate.py. The two wordings are those that transcript.py looks for.
import { spawn } from "node:child_process";

const DENIED = "The user denied this request";
const UNDECIDED = "Nobody was there to allow this. Do not try another way; say what you need, and stop.";

// Resolves to null if the call may run, else to the reason why not. Any fault is no decision.
export async function objection(call) {
  const reply = await ask(call).catch(() => ({}));
  if (reply.behavior === "allow") return null;
  if (reply.behavior !== "deny") return UNDECIDED;
  return reply.message.startsWith(DENIED) ? reply.message : `${DENIED}: ${reply.message}`;
}

function ask(call) {
  return new Promise((resolve, reject) => {
    const [program, ...flags] = JSON.parse(process.env.ANDON_JOB_GATE).command;
    const gate = spawn(program, flags, { stdio: ["pipe", "pipe", "ignore"] });
    let output = "";
    gate.on("error", reject);
    gate.on("close", () => resolve(output));
    gate.stdout.on("data", (chunk) => (output += chunk));
    gate.stdin.on("error", reject);
    gate.stdin.end(JSON.stringify(call));
  }).then(JSON.parse);
}

// Each change is { oldText, newText }; a new file has no oldText.
export function edit(path, changes) {
  return { kind: "edit", locations: [{ path }], content: changes.map((change) => ({ ...change, type: "diff", path })) };
}
