// Pi before 0.80.4 has no agent_settled. It is idle from agent_end on, even in the pause of up to 8 s before a retry.
const UNSETTLED_MS = { error: 10000, other: 1000 };

const textOf = ({ content = "" } = {}) =>
  typeof content === "string" ? content : content.flatMap((part) => part.text ?? []).join("\n\n");
const firstLineOf = (message) => textOf(message).trim().split("\n", 1)[0] || undefined;

const QUOTA_HEADER = /^(anthropic-ratelimit-unified|x-codex-(primary|secondary))-/;

// As in Pi's own footer: all that the conversation has spent, on every branch.
function spentIn(context) {
  const used = context.sessionManager.getEntries().flatMap((entry) => (entry.message ?? entry).usage ?? []);
  const sum = (figure) => used.reduce((total, each) => total + (figure(each) ?? 0), 0);
  return {
    input_tokens: sum((each) => each.input),
    output_tokens: sum((each) => each.output),
    cache_read_tokens: sum((each) => each.cacheRead),
    cache_write_tokens: sum((each) => each.cacheWrite),
    cost_usd: sum((each) => each.cost?.total) || undefined, // 0 is what it says of a model whose price it lacks
  };
}

export default function andon(pi) {
  // Pi's last events can arrive after the session has closed, when its context throws on any use.
  let session, context, interactive, listener, closeInbox;
  let name, firstLine; // as in Pi's own list, a session without a name goes by its first prompt
  let opening; // a run's first prompt, by which the hook tells a person's from a waking
  let reported, isCompacting;
  let awaited; // the owner's prompt, until it shows in the conversation
  let onRest; // tells an interrupt that it has worked
  let counting; // names this opening of the conversation, and says what it had spent by then
  let quotas; // the headers that last told of them, and when
  let latest = 0; // counts events, so that a slow report cannot start a listener in the middle of the next turn
  let run; // from a prompt until Pi goes on by itself no more: through retries, compaction and queued messages

  const handOver = (content) =>
    pi.sendMessage({ customType: "andon", content, display: true }, { triggerTurn: true, deliverAs: "followUp" });

  function figures() {
    try {
      const percent = context.getContextUsage()?.percent; // null from a compaction until the next answer
      const context_percent = percent && Math.min(100, Math.round(percent * 10) / 10);
      return { ...counting, totals: spentIn(context), context_percent, context_cleared: percent === null };
    } catch {} // its session has closed
  }

  function report(event, fields) {
    const number = ++latest;
    reported = [event, { ...fields, prompt: undefined, reason: undefined }];
    if (!listener?.handed || event === "agent_settled" || event === "session_shutdown") {
      listener?.stop();
      listener = undefined;
    }
    const payload = { ...session, hook_event_name: event, name: name ?? firstLine, usage: figures(), quotas, ...fields };
    return inOrder(async () => {
      const reply = await runHook(payload).output;
      if (reply && interactive && number === latest) listener = listen(reply, session, handOver);
    });
  }

  function settle(aborted) {
    if (!run) return;
    const { answer, timer } = run;
    clearTimeout(timer);
    run = undefined;
    const stop_reason = aborted ? "aborted" : answer?.stopReason;
    report("agent_settled", { stop_reason, error: answer?.errorMessage, message: textOf(answer) });
    onRest?.();
  }

  function endCompaction(event, fields) {
    if (!isCompacting) return; // Pi also tells of one that it refused to begin
    isCompacting = false;
    if (run) return void report("session_compact", { goes_on: true });
    report(event, fields);
    onRest?.();
  }

  function prompt({ session: id, text }) {
    if (id !== session.session_id) return "gone";
    if (run || listener?.handed || !context.isIdle()) return "busy";
    if (!context.model) return "no_model";
    return new Promise((settle) => {
      awaited = { text, settle };
      pi.sendUserMessage(text, { deliverAs: "followUp" });
    });
  }

  async function interrupt({ session: id }) {
    if (id !== session.session_id) return "gone";
    if (!run && !isCompacting) return "resting";
    await new Promise((resolve) => {
      onRest = resolve;
      context.abort();
    });
    return "stopped";
  }

  function settleIfIdle() {
    try {
      if (run?.answer && context.isIdle()) settle();
    } catch {} // its session has closed
  }

  pi.on("session_start", ({ reason }, given) => {
    context = given;
    session = { session_id: context.sessionManager.getSessionId(), cwd: context.cwd };
    interactive = context.hasUI; // a headless run exits at the end of its turn, before it could take a message
    const messages = context.sessionManager.getBranch().flatMap((entry) => entry.message ?? []);
    counting = { counter: `opened ${Date.now()}`, began_with: spentIn(context) };
    name = pi.getSessionName();
    firstLine = firstLineOf(messages.find(({ role }) => role === "user"));
    report("session_start", { reason, message: textOf(messages.findLast(({ role }) => role === "assistant")) });
    closeInbox?.();
    closeInbox = openInbox(interactive ? { interrupt, prompt } : { interrupt });
  });
  pi.on("session_info_changed", (changed) => {
    name = changed.name;
    if (reported) report(...reported);
  });
  pi.on("before_agent_start", ({ prompt }) => {
    opening = prompt;
  });
  pi.on("agent_start", () => {
    const isPrompt = !run && !listener?.handed;
    clearTimeout(run?.timer);
    run = {};
    report("agent_start", { prompt: isPrompt ? (opening ?? "") : undefined });
  });
  pi.on("message_end", ({ message }) => {
    if (message.customType === "andon") listener?.confirm();
    if (message.role !== "user") return;
    const text = textOf(message);
    firstLine ??= firstLineOf(message);
    report("user_message", { text });
    if (awaited && text.includes(awaited.text.trim())) awaited.settle("taken");
  });
  pi.on("after_provider_response", ({ headers = {} }) => {
    const told = Object.entries(headers).filter(([header]) => QUOTA_HEADER.test(header));
    if (told.length) quotas = { headers: Object.fromEntries(told), at: Date.now() / 1000 };
  });
  pi.on("tool_execution_start", ({ toolName, args }) => {
    report("tool_execution_start", { tool_name: toolName, args });
  });
  pi.on("session_before_compact", () => {
    isCompacting = true;
    report("session_before_compact");
  });
  pi.on("session_compact", () => endCompaction("session_compact"));
  pi.on("session_compact_failed", ({ aborted, errorMessage }) =>
    endCompaction("session_compact_failed", { stop_reason: aborted ? "aborted" : "error", error: errorMessage }),
  );
  // A dialog outside a run is one that the person opened, and holds up no work.
  pi.on("ui_prompt_start", ({ title }) => void (run && report("ui_prompt_start", { title })));
  pi.on("ui_prompt_end", () => void (run && report("ui_prompt_end")));
  pi.on("agent_end", ({ messages }) => {
    if (!run) return;
    run.answer = messages.findLast((message) => message.role === "assistant");
    const pauseMs = UNSETTLED_MS[run.answer?.stopReason] ?? UNSETTLED_MS.other;
    run.timer = setTimeout(settleIfIdle, pauseMs).unref();
  });
  pi.on("agent_settled", ({ aborted }) => settle(aborted));
  // Only the exit waits, so that nothing queued is lost.
  pi.on("session_shutdown", async ({ reason }) => {
    closeInbox?.();
    settleIfIdle();
    await report("session_shutdown", { reason });
  });
}
