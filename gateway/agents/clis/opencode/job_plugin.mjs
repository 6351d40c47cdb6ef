// An OpenCode plugin for one job: commands, edits and fetches go through the gate.
import { edit, objection } from "../../scripts/gate.mjs";

const PERMISSIONS = ["bash", "edit", "webfetch"];
const PATCHED_FILE = /^\s*\*\*\* (?:(?:Add|Update|Delete) File|Move to):(.*)$/gm;

const TOOLS = {
  bash: (args) => ({ kind: "execute", rawInput: args }),
  webfetch: (args) => ({ kind: "fetch", rawInput: args }),
  write: (args) => edit(args.filePath, [{ newText: args.content }]),
  edit: ({ filePath, oldString, newString, replaceAll }) => ({
    ...edit(filePath, [{ oldText: oldString, newText: newString }]),
    rawInput: { replaceAll },
  }),
  multiedit: (args) => ({ kind: "edit", rawInput: args }),
  apply_patch: patch,
  patch,
};

function patch(args) {
  const locations = [...args.patchText.matchAll(PATCHED_FILE)].map(([, path]) => ({ path: path.trim() }));
  return { kind: "edit", rawInput: args, locations };
}

// `opencode run` refuses whatever a rule says to ask about, even after the desk has allowed it. Denials stay.
function answered(rule) {
  if (typeof rule !== "object") return rule === "ask" ? "allow" : rule;
  return Object.fromEntries(Object.entries(rule).map(([pattern, action]) => [pattern, answered(action)]));
}

export const AndonJob = async () => ({
  config: async ({ permission }) => {
    for (const name of PERMISSIONS) {
      delete permission[`${name}*`]; // the driver's backstop
      if (permission[name]) permission[name] = answered(permission[name]);
    }
  },
  "tool.execute.before": async ({ tool, callID }, { args }) => {
    if (!Object.hasOwn(TOOLS, tool)) return;
    const reason = await objection({ toolCallId: callID, title: tool, ...TOOLS[tool](args) });
    if (reason) throw new Error(reason);
  },
});
