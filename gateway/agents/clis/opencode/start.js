import { execFile } from "node:child_process";
import { parseArgs, promisify } from "node:util";

const READ_ARGUMENTS = "import json, psutil, sys; print(json.dumps(psutil.Process(int(sys.argv[1])).cmdline()))";
const START_OPTIONS = {
  agent: { type: "string" },
  model: { type: "string", short: "m" },
  session: { type: "string", short: "s" },
  prompt: { type: "string" },
  fork: { type: "boolean" },
  continue: { type: "boolean", short: "c" },
};
const RECENT_MESSAGES = 20;

const textOf = (parts) =>
  parts
    .filter((part) => part.type === "text" && part.text && !part.synthetic && !part.ignored)
    .map((part) => part.text)
    .join("\n\n");

// A prompt that names no agent would run as the default one, and so lift the limits of a person's plan mode.
const choicesOf = ({ agent, model: { providerID, modelID, variant } }) => ({
  agent,
  model: { providerID, modelID },
  variant,
});

// What a terminal was opened on: { choices }, and { info, message } of a conversation that it resumed.
// No event tells of it, and the thread that runs plugins is not given the command line.
async function openedOn(client) {
  const { stdout } = await promisify(execFile)(HOOK[0], ["-EP", "-c", READ_ARGUMENTS, String(process.pid)], {
    windowsHide: true,
  });
  const { values } = parseArgs({ args: JSON.parse(stdout).slice(1), options: START_OPTIONS, strict: false });
  if (values.prompt || values.fork) return undefined; // an event is about to name its conversation
  const [providerID, ...modelID] = values.model?.split("/") ?? [];
  const choices = { agent: values.agent, model: providerID && { providerID, modelID: modelID.join("/") } };
  const info = await resumedSession(client, values);
  if (!info) return { choices };

  const query = { limit: RECENT_MESSAGES };
  const { data } = await client.session.messages({ path: { id: info.id }, query, throwOnError: true });
  const isAnswer = (each) => each.info.role === "assistant" && !each.info.summary && textOf(each.parts);
  const last = data.findLast((each) => !each.info.summary || each.info.role === "user")?.info;
  const earlier = last && choicesOf({ agent: last.agent, model: last.model ?? last });
  return { info, message: textOf(data.findLast(isAnswer)?.parts ?? []), choices: earlier ?? choices };
}

async function resumedSession(client, options) {
  if (options.session) return (await client.session.get({ path: { id: options.session }, throwOnError: true })).data;
  if (!options.continue) return undefined;
  const { data } = await client.session.list({ throwOnError: true });
  return data.filter((each) => !each.parentID).sort((a, b) => b.time.updated - a.time.updated)[0];
}
