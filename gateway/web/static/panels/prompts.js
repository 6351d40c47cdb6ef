// The box for a session's next prompt, Interrupt, and what became of each.

import { act, action, change, explain, isUnderWay } from "../lib/actions.js";
import { url } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { clear, drafts, field, form, isInUse, keepDraft } from "../lib/forms.js";
import { FOLLOWING, read, redraw } from "../lib/live.js";
import { toast } from "../lib/toast.js";
import { age, badge, button, discard, note, row, toneOf } from "../lib/widgets.js";

const MAX_PROMPT_CHARS = 16384;
// A failed one may have arrived all the same, which only its note can say.
const ENDINGS = { delivered: "was delivered", failed: "failed", cancelled: "was cancelled" };
// What this page sent and is still on its way, by id, with its text as it was typed: the gateway's copy is masked.
const sent = new Map();
// Why the last request was refused, by session.
const problems = new Map();

const draftName = (sessionId) => `prompt ${sessionId}`;
const isOnItsWay = ({ state }) => state === "queued" || state === "sending";
export const hasDraft = (session) => isInUse(draftName(session.id));

export const readSession = (id) => read(url`v1/sessions/${id}`, /^(ask\.|prompt\.|session\.texts)/, FOLLOWING);

/** On every page, since the owner may have moved on by the time that one arrives or fails. */
export function followPrompts() {
  for (const [id, text] of sent) {
    const prompt = read(url`v1/prompts/${id}`, /^prompt\./).value;
    if (!prompt || isOnItsWay(prompt)) continue;
    sent.delete(id);
    const name = draftName(prompt.session_id);
    if (text && prompt.state !== "delivered") keepDraft(name, [text, drafts.get(name)].filter(Boolean).join("\n\n"));
    const what = `The ${prompt.kind} for slot ${prompt.slot} ${ENDINGS[prompt.state]}.`;
    toast([h("p", what), note(prompt.note)], toneOf(prompt.state), prompt.note.length > 60);
  }
}

async function say(session) {
  const name = draftName(session.id);
  const text = drafts.get(name) ?? "";
  if (!text.trim() || [...text].length > MAX_PROMPT_CHARS) return;
  problems.delete(session.id);
  try {
    const prompt = await change(sayPath(session), { text });
    if (!prompt) return;
    sent.set(prompt.id, text);
    // What was typed while it was being sent is the start of the next one.
    const typed = drafts.get(name) ?? "";
    if (typed === text) clear(name);
    else if (typed.startsWith(text)) keepDraft(name, typed.slice(text.length).trimStart());
  } catch (error) {
    problems.set(session.id, explain(error));
  }
  redraw();
}

const sayPath = (session) => url`v1/sessions/${session.id}/prompts?wait=0`;

export function interruptButton(session) {
  const path = url`v1/sessions/${session.id}/interrupt?wait=0`;
  async function interrupt() {
    const made = await act(path);
    if (made) sent.set(made.id, "");
    redraw();
  }
  const isInTurn = ["working", "waiting", "stale"].includes(session.state) && !session.ended_on_question;
  const props = { disabled: !isInTurn || isUnderWay(path), "data-subject": session.id };
  return button("button", "Interrupt", interrupt, props);
}

/** `over` says why nothing can be sent any more. `tools` stand beside Send. */
export function promptBox(session, label, { over, tools } = {}) {
  const name = draftName(session.id);
  const length = [...(drafts.get(name) ?? "")].length;
  const tooLong = `This has ${length} characters, and a prompt takes ${MAX_PROMPT_CHARS}. Shorten it, or name a file.`;
  const problem = length > MAX_PROMPT_CHARS ? tooLong : problems.get(session.id);
  const isReady = drafts.get(name)?.trim() && length <= MAX_PROMPT_CHARS && !isUnderWay(sayPath(session));
  const send = h("button.primary", { disabled: !isReady, "data-subject": `${session.id} ${session.question}` }, "Send");
  return form(
    "form.answers.flow.typed.prompt",
    () => !over && say(session),
    field("textarea", name, { rows: 1, "aria-label": label, placeholder: label }),
    over ? discard([name], over) : h(".buttons.beside", tools, send),
    !over && problem && h("p.fault", { role: "alert" }, problem),
  );
}

/** Those on their way, and the last one for as long as nothing has been said since. */
export function currentPrompts({ prompts, turns }) {
  const last = prompts.at(-1);
  const isNews = (prompt) => !turns.some(({ role, at }) => role === "agent" && at > prompt.created_at);
  return prompts.filter((prompt) => isOnItsWay(prompt) || (prompt === last && isNews(prompt)));
}

export function promptRow(prompt) {
  const lines = [
    prompt.kind === "interrupt" ? h("p", "Interrupt") : h("p.long", prompt.text),
    note(prompt.door === "team" ? `The team's prompt. ${prompt.note}` : prompt.note),
    prompt.state === "queued" && action("Take back", url`v1/prompts/${prompt.id}/cancel`, prompt.id),
  ];
  return row(prompt.id, badge(prompt.state), lines, age(prompt.created_at));
}

export function promptList(prompts) {
  return prompts.length > 0 && h("ul.rows.prompts", { "aria-label": "Sent prompts" }, prompts.map(promptRow));
}
