// A Pi extension for one job: whatever does more than read goes through the gate.
import { edit, objection } from "../../scripts/gate.mjs";

const READERS = ["read", "grep", "find", "ls", "tool_search"];
const SHELLS = ["bash", "powershell"];

function describe(tool, input) {
  if (SHELLS.includes(tool)) return { kind: "execute", rawInput: input };
  if (tool === "write") return edit(input.path, [{ newText: input.content }]);
  if (tool === "edit") return edit(input.path, input.edits ?? [input]);
  return { kind: "other", rawInput: input };
}

export default function andonJob(pi) {
  pi.on("tool_call", async ({ toolName, toolCallId, input }) => {
    if (READERS.includes(toolName)) return undefined;
    const reason = await objection({ toolCallId, title: toolName, ...describe(toolName, input) });
    return reason ? { block: true, reason } : undefined;
  });
}
