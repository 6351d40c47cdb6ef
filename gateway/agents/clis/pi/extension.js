// Pi before 0.80.4 has no agent_settled. It is idle from agent_end on, even in the pause of up to 8 s before a retry.
const UNSETTLED_MS = { error: 10000, other: 1000 };

export default function andon(pi) {
  // Pi's last events can arrive after the session has closed, when its context throws on any use.
  let session, interactive, listener;
  let latest = 0; // counts events, so that a slow report cannot start a listener in the middle of the next turn
  let run; // from a prompt until Pi goes on by itself no more: through retries, compaction and queued messages

  const handOver = (content) =>
    pi.sendMessage({ customType: "andon", content, display: true }, { triggerTurn: true, deliverAs: "followUp" });

  function report(name, fields) {
    const number = ++latest;
    if (!listener?.handed || name === "agent_settled" || name === "session_shutdown") {
      listener?.stop();
      listener = undefined;
    }
    const payload = { ...session, hook_event_name: name, ...fields };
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
    report("agent_settled", { stop_reason: aborted ? "aborted" : answer?.stopReason, error: answer?.errorMessage });
  }

  function settleIfIdle(context) {
    try {
      if (run?.answer && context.isIdle()) settle();
    } catch {} // its session has closed
  }

  pi.on("session_start", ({ reason }, context) => {
    session = { session_id: context.sessionManager.getSessionId(), cwd: context.cwd };
    interactive = context.hasUI; // a headless run exits at the end of its turn, before it could take a message
    report("session_start", { reason });
  });
  pi.on("agent_start", () => {
    const isPrompt = !run && !listener?.handed;
    clearTimeout(run?.timer);
    run = {};
    report("agent_start", { prompt: isPrompt ? "" : undefined });
  });
  pi.on("message_end", ({ message }) => {
    if (message.customType === "andon") listener?.confirm();
  });
  pi.on("tool_execution_start", ({ toolName }) => void report("tool_execution_start", { tool_name: toolName }));
  // A dialog outside a run is one that the person opened, and holds up no work.
  pi.on("ui_prompt_start", ({ title }) => void (run && report("ui_prompt_start", { title })));
  pi.on("ui_prompt_end", () => void (run && report("ui_prompt_end")));
  pi.on("agent_end", ({ messages }, context) => {
    if (!run) return;
    run.answer = messages.findLast((message) => message.role === "assistant");
    const pauseMs = UNSETTLED_MS[run.answer?.stopReason] ?? UNSETTLED_MS.other;
    run.timer = setTimeout(() => settleIfIdle(context), pauseMs).unref();
  });
  pi.on("agent_settled", ({ aborted }) => settle(aborted));
  // Only the exit waits, so that nothing queued is lost.
  pi.on("session_shutdown", async ({ reason }, context) => {
    settleIfIdle(context);
    await report("session_shutdown", { reason });
  });
}
