const SESSION_EVENTS = /^session\.(created|status|error|deleted)$/;
const PROMPT_EVENTS = /^(permission|question)\.(asked|replied|rejected)$/;

export const Andon = async ({ client, directory }) => {
  const parents = new Map(); // a subagent's session -> the session that started it
  const turns = new Map(); // a person's session -> { running, refused, listener }
  const holds = new Map(); // a permission request -> the hook that waits for the desk
  const folders = new Map(); // a tool call -> its `workdir`, which its permission request leaves out
  const rootOf = (id) => (parents.has(id) ? rootOf(parents.get(id)) : id);

  function report(payload) {
    const { session_id, cwd } = payload;
    const turn = turns.get(session_id);
    const handOver = (text) =>
      client.session.promptAsync({
        path: { id: session_id },
        body: { ...turn.choices, parts: [{ type: "text", text }] },
        throwOnError: true,
      });
    inOrder(async () => {
      const reply = await runHook(payload).output;
      if (!reply || turn.running || payload.hook_event_name === "session.created") return;
      stopListening(turn);
      turn.listener = listen(reply, { session_id, cwd }, handOver);
    });
  }

  function stopListening(turn) {
    turn.listener?.stop();
    turn.listener = undefined;
  }

  function hold(payload) {
    const hook = runHook(payload);
    holds.set(payload.id, hook);
    hook.output
      .then((reply) => {
        holds.delete(payload.id);
        const path = { id: payload.sessionID, permissionID: payload.id };
        return reply && client.postSessionIdPermissionsPermissionId({ path, body: JSON.parse(reply) });
      })
      .catch(() => {}); // the keyboard answered first
  }

  function release(requestID) {
    const hook = holds.get(requestID);
    hook?.stop();
    return hook?.output;
  }

  // OpenCode says "idle" after an error too, and more than once. Only the end of a running turn is passed on.
  function isNews(turn, type, properties) {
    const wasRunning = turn.running;
    if (type === "session.error") turn.running = false;
    if (type === "permission.replied") turn.refused = properties.reply === "reject";
    if (type !== "session.status") return true;
    turn.running = properties.status.type !== "idle";
    if (turn.running) turn.refused = false;
    return turn.running || wasRunning;
  }

  function followMessages(turn, type, info, part) {
    // A prompt that names no agent would run as the default one, and so lift the limits of a person's plan mode.
    if (turn && type === "message.updated" && info.role === "user") {
      turn.choices = { agent: info.agent, model: info.model };
    }
    // `opencode run` accepts a prompt and then exits, so only the model's answer proves that it was seen.
    if (part?.type === "step-start" && turn?.listener?.handed) turn.listener.confirm();
  }

  return {
    "tool.execute.before": async ({ callID }, { args }) => {
      if (args?.workdir) folders.set(callID, args.workdir);
    },
    event: async ({ event: { type, properties } }) => {
      const { info, ...fields } = properties ?? {};
      if (type.startsWith("session.") && info?.parentID) parents.set(info.id, info.parentID);
      if (["completed", "error"].includes(fields.part?.state?.status)) folders.delete(fields.part.callID);
      const id = fields.sessionID;
      followMessages(turns.get(id), type, info, fields.part);
      if (!id || !(PROMPT_EVENTS.test(type) || (SESSION_EVENTS.test(type) && !parents.has(id)))) return;

      const session_id = rootOf(id);
      if (!turns.has(session_id)) turns.set(session_id, { running: false, refused: false });
      const turn = turns.get(session_id);
      const wasRunning = turn.running;
      if (!isNews(turn, type, fields)) return;
      const payload = { ...fields, hook_event_name: type, session_id, cwd: directory, refused: turn.refused };
      if (turn.running !== wasRunning && !(turn.running && turn.listener?.handed)) {
        stopListening(turn);
        if (turn.running) payload.prompt = "";
      }
      if (type === "permission.replied") {
        release(fields.requestID); // at once, since the desk can answer for as long as the hook lives
        inOrder(() => release(fields.requestID));
      }
      const workdir = folders.get(fields.tool?.callID);
      if (type === "permission.asked") inOrder(() => hold({ ...payload, workdir }));
      else report(payload);
    },
    dispose: async () => {
      inOrder(() => Promise.all([...holds.keys()].map(release)));
      turns.forEach(stopListening);
      for (const session_id of turns.keys()) report({ hook_event_name: "dispose", session_id, cwd: directory });
      await lastStep;
    },
  };
};
