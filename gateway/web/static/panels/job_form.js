import { change, explain, isUnderWay } from "../lib/actions.js";
import { url } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { clear, drafts, field, form, tick } from "../lib/forms.js";
import { mayAct, read, redraw } from "../lib/live.js";
import { words } from "../lib/text.js";
import { panel } from "../lib/widgets.js";

let problem = "";

async function submit() {
  const [prompt, agent, cwd, worktree] = ["prompt", "agent", "cwd", "worktree"].map((name) => drafts.get(name));
  problem = "";
  try {
    const job = await change("v1/jobs", {
      prompt,
      agent: agent || null,
      cwd: cwd?.trim() || null,
      worktree: worktree === true,
    });
    if (!job) return;
    clear("prompt");
    location.hash = url`#/jobs/${job.id}`;
  } catch (error) {
    problem = explain(error);
    redraw();
  }
}

export function jobForm() {
  if (!mayAct()) return null;
  const agents = read("v1/agents", /^(agent|config|worker)\./, { everyMs: 30_000 }).value?.items ?? [];
  const option = (name, note) => h("option", { key: name, value: name }, note ? `${name} (${note})` : name);
  const options = agents.map(({ name, state }) => option(name, state !== "ready" && words(state)));
  // The choice stands while the list loads, and if the agent has left it.
  const chosen = drafts.get("agent");
  if (chosen && !agents.some(({ name }) => name === chosen)) options.push(option(chosen));
  const prompt = {
    rows: 3,
    required: true,
    "aria-label": "Prompt",
    placeholder: "What should be done?",
  };
  return panel(
    "New job",
    null,
    form(
      "form.new-job",
      submit,
      field("textarea", "prompt", prompt),
      h(
        ".options",
        field("select", "agent", { "aria-label": "Agent" }, h("option", { value: "" }, "Best agent for it"), options),
        field("input", "cwd", {
          "aria-label": "Folder",
          placeholder: "Folder, such as ~/shop",
          spellcheck: "false",
          autocapitalize: "off",
        }),
        tick("worktree", "Own worktree"),
        h("button.primary", { disabled: isUnderWay("v1/jobs") }, "Start"),
      ),
      problem && h("p.fault", { role: "alert" }, problem),
    ),
  );
}
