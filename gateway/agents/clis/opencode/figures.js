const figuresOf = ({ cost, tokens }) => ({
  input_tokens: tokens?.input,
  output_tokens: tokens && tokens.output + tokens.reasoning,
  cache_read_tokens: tokens?.cache?.read,
  cache_write_tokens: tokens?.cache?.write,
  cost_usd: cost || undefined, // 0 is what it says of a model whose price it lacks
});

// Keeps each conversation's `usage`. OpenCode's own totals leave out its subagents, and come after the turn's end.
function countFigures() {
  const busy = new Set(); // a fork's copies of old steps are announced too, but outside a turn
  const windows = new Map(); // by provider and model

  // Each opening of a conversation has a counter of its own.
  const usageOf = (session) => (session.usage ??= { counter: `opened ${Date.now()}`, began_with: {} });

  function addStep(session, step) {
    const usage = usageOf(session);
    if (step.id === session.lastStep) return;
    session.lastStep = step.id;
    const totals = { ...(usage.totals ?? usage.began_with) };
    for (const [name, more] of Object.entries(figuresOf(step))) {
      if (Number.isFinite(more)) totals[name] = (totals[name] ?? 0) + more;
    }
    session.usage = { ...usage, totals };
  }

  // As its terminal works it out. A summary's tokens are those of the conversation that it replaces.
  function noteContext(session, { tokens, summary, providerID, modelID }) {
    if (!tokens?.output) return;
    const { cost_usd: _, ...counts } = figuresOf({ tokens });
    const used = Object.values(counts).reduce((total, each) => total + (each ?? 0), 0);
    const size = !summary && windows.get(`${providerID}/${modelID}`);
    const context_percent = size ? Math.min(100, Math.round((1000 * used) / size) / 10) : undefined;
    session.usage = { ...usageOf(session), context_percent, context_cleared: !size };
  }

  return {
    noteModel: (model) => windows.set(`${model?.providerID}/${model?.id}`, model?.limit?.context),
    // `session` is the person's, whether the event is its own or a subagent's.
    follow(session, type, { sessionID, info, part, status }) {
      if (type === "session.status") busy[status.type === "idle" ? "delete" : "add"](sessionID);
      if (busy.has(sessionID) && part?.type === "step-finish") addStep(session, part);
      if (sessionID !== session.id) return;
      if (type === "message.updated" && busy.has(sessionID)) noteContext(session, info);
      if (type === "session.updated" && !busy.has(sessionID) && !session.usage?.totals) {
        session.usage = { ...usageOf(session), began_with: figuresOf(info) };
      }
    },
  };
}
