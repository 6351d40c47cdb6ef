import { isMainThread } from "node:worker_threads";

// OpenCode's terminal runs its server, and so its plugins, in a second thread.
const IS_TERMINAL = !isMainThread;
// These serve any number of clients, and nothing tells which conversations are on a screen.
const IS_SERVER = ["serve", "web", "acp"].some((command) => process.argv.includes(command));
// `opencode run` accepts a prompt, and then exits without answering it.
const IS_ONE_TURN = process.argv.includes("run") && !process.argv.includes("--mini");
// A terminal has no session before its first prompt. The gateway names a process that it finds in the same way.
const BEFORE_FIRST_PROMPT = `pid-${process.pid}`;
const UNTITLED = /^New session - \d{4}-/;

// One process may serve several folders, and loads the plugin once for each.
const folders = new Set();
let closeInbox;

function passOn(request) {
  const folder = [...folders].find((each) => each.has(request.session));
  if (folder) return folder[request.kind](request);
  return request.session === BEFORE_FIRST_PROMPT ? "unbegun" : "gone";
}

export const Andon = async ({ client, directory, worktree }) => {
  const parents = new Map(); // a subagent's session -> the session that started it
  const sessions = new Map(); // a person's, by id. One has a `turn` while it works.
  const calls = new Map(); // what a request leaves out about the tool call that makes it
  const requests = openRequests(client);
  const figures = countFigures();
  let shown;
  const rootOf = (id) => (parents.has(id) ? rootOf(parents.get(id)) : id);

  function sessionOf(id) {
    const root = rootOf(id);
    if (!sessions.has(root)) sessions.set(root, { id: root });
    return sessions.get(root);
  }

  const payloadOf = ({ id, title, usage }, name, fields) => ({
    ...fields,
    hook_event_name: name,
    session_id: id,
    cwd: directory,
    title,
    usage,
  });

  // `once` is left out where the report is repeated.
  function report(session, name, fields, once) {
    session.reported = [name, fields];
    const payload = payloadOf(session, name, { ...fields, ...once });
    inOrder(async () => {
      const reply = await runHook(payload).output;
      if (!reply || !session.hasWorked || session.turn || session.listener?.handed) return;
      stopListening(session);
      const handOver = (text) => sendPrompt(client, session, text);
      session.listener = listen(reply, { session_id: session.id, cwd: directory }, handOver);
    });
  }

  function stopListening(session) {
    session.listener?.stop();
    session.listener = undefined;
  }

  function retitle(session, { title }) {
    if (title === session.title || UNTITLED.test(title)) return;
    session.title = title;
    if (session.reported) report(session, ...session.reported); // a title often comes after the turn
  }

  // No event tells of /new or of a switch, so the terminal is taken to show the conversation that was last used.
  // That takes over the light, and others keep one only while they are at work.
  function show(session, name, fields, once) {
    const isLeft = (each) => each !== session && each.reported && !each.turn && !IS_SERVER;
    const left = [...sessions.values()].filter((each) => session !== shown && isLeft(each));
    const replaced = session.reported ? undefined : left.includes(shown) ? shown : left[0];
    shown = session;
    report(session, name, fields, { ...once, replaces: replaced?.id });
    if (replaced) replaced.reported = undefined; // that report has ended it
    for (const each of left) end(each, "left");
  }

  function work(session, status) {
    const isNew = !session.turn;
    const isFromTeam = session.listener?.handed;
    if (isNew) {
      session.turn = { texts: new Map(), wasPrompted: session.prompt !== undefined };
      session.hasWorked = true;
      if (!isFromTeam) stopListening(session);
    }
    Object.assign(session.turn, { error: undefined, refused: false });
    const prompt = isFromTeam ? undefined : session.prompt;
    session.prompt = undefined;
    const news = ["session.status", { status, compacting: session.isCompacting }];
    // OpenCode says "busy" several times for each step.
    const isRepeat = prompt === undefined && JSON.stringify(news) === JSON.stringify(session.reported);
    if (!session.reported || (prompt && session.wasTyped)) show(session, ...news, { prompt });
    else if (!isRepeat) report(session, ...news, { prompt });
  }

  // OpenCode says "idle" after an error and after Esc too, and more than once.
  function rest(session, status) {
    const { turn } = session;
    if (!turn) return;
    Object.assign(session, { turn: undefined, isCompacting: undefined });
    stopListening(session);
    requests.closeAll(session.id);
    const message = textOf([...turn.texts.values()]);
    const tell = () => {
      if (turn.error) return report(session, "session.error", { error: turn.error, message });
      const refused = turn.refused && !turn.onStopped;
      report(session, "session.status", { status, refused, finish: finishOf(turn), message });
    };
    if (turn.followUp && !turn.error && !turn.onStopped) sendPrompt(client, session, turn.followUp).catch(tell);
    else tell();
    turn.onStopped?.();
  }

  function fail(session, error) {
    session.awaited?.settle("refused");
    // Whether the turn ends on it is yet to be seen: after "too long", OpenCode compacts and goes on.
    if (session.turn) session.turn.error = error;
    else (session.reported ? report : show)(session, "session.error", { error });
  }

  function followMessage(session, info) {
    if (info.role === "user") {
      // OpenCode writes such messages too, as when a plan is approved, and updates old ones.
      if (info.time.created <= (session.chosenAt ?? 0)) return;
      session.choices = { ...(session.choices?.model ? session.choices : choicesOf(info)), agent: info.agent };
      session.chosenAt = info.time.created;
    } else if (session.turn) {
      session.turn[info.summary ? "summary" : "answer"] = info;
      if (info.error) session.turn.error ??= info.error;
    }
  }

  function followPart(session, part) {
    const { turn, awaited, listener } = session;
    if (awaited && part.metadata?.andon === awaited.mark) awaited.settle("continued");
    if (part.type === "compaction") session.isCompacting = true;
    // Only the model's answer proves that the team's messages were seen.
    if (part.type === "step-start" && listener?.handed) listener.confirm();
    if (part.type === "text" && part.text && turn && part.messageID === turn.answer?.id) {
      if (turn.textsOf !== part.messageID) turn.texts.clear();
      turn.textsOf = part.messageID;
      turn.texts.set(part.id, part);
    }
  }

  function followRequest(session, type, fields) {
    if (type.endsWith(".asked")) {
      const payload = payloadOf(session, type, { ...fields, ...calls.get(fields.tool?.callID), worktree });
      return requests.add(payload, (followUp) => session.turn && Object.assign(session.turn, { followUp }));
    }
    requests.close(fields.requestID);
    if (!session.turn) return;
    session.turn.refused = fields.reply === "reject" || type === "question.rejected";
    report(session, type, { requestID: fields.requestID });
  }

  function followSession(session, type, { info, part, status, error }) {
    switch (type) {
      case "session.created":
        retitle(session, info);
        return show(session, type, {});
      case "session.updated":
        return retitle(session, info);
      case "session.status":
        return status.type === "idle" ? rest(session, status) : work(session, status);
      case "session.error":
        return fail(session, error);
      case "session.compacted":
        session.isCompacting = undefined;
        return;
      case "session.deleted":
        return end(session, type);
      case "message.updated":
        return followMessage(session, info);
      case "message.part.updated":
        return followPart(session, part);
    }
  }

  function end(session, name) {
    requests.closeAll(session.id);
    stopListening(session);
    session.hasWorked = false; // so that a report on its way starts no listener
    if (session.reported) report(session, name, {});
    sessions.delete(session.id);
  }

  async function announceTerminal() {
    const start = await openedOn(client);
    if (!start || shown || !folders.has(folder)) return;
    const session = Object.assign(sessionOf(BEFORE_FIRST_PROMPT), { start });
    if (start.info) retitle(session, start.info);
    show(session, "start", { message: start.message });
  }

  const folder = { has: (id) => Boolean(sessions.get(id)?.reported), ...promptHandlers(client, sessionOf, requests) };
  folders.add(folder);
  if (folders.size === 1) {
    closeInbox = openInbox(IS_ONE_TURN ? { interrupt: passOn } : { interrupt: passOn, prompt: passOn });
    // Not awaited: OpenCode answers no call until its plugins have loaded.
    if (IS_TERMINAL) announceTerminal().catch(() => {});
  }

  return {
    "chat.message": async ({ sessionID }, { message, parts }) => {
      if (parents.has(sessionID)) return;
      Object.assign(sessionOf(sessionID), {
        prompt: textOf(parts),
        wasTyped: !parts.some((part) => part.metadata?.andon),
        choices: choicesOf(message),
        chosenAt: message.time.created,
      });
    },
    "chat.params": async ({ model }) => void figures.noteModel(model),
    "tool.execute.before": async ({ tool, sessionID, callID }, { args }) => {
      calls.set(callID, { tool_name: tool, workdir: args?.workdir });
      const session = sessionOf(sessionID);
      if (session.turn) report(session, "tool.execute.before", { tool_name: tool, args });
    },
    event: async ({ event: { type, properties = {} } }) => {
      const { sessionID, info, part } = properties;
      if (type.startsWith("session.") && info?.parentID) parents.set(info.id, info.parentID);
      if (["completed", "error"].includes(part?.state?.status)) calls.delete(part.callID);
      if (!sessionID) return;
      figures.follow(sessionOf(sessionID), type, properties);
      if (/^(permission|question)\.(asked|replied|rejected)$/.test(type)) {
        followRequest(sessionOf(sessionID), type, properties);
      } else if (!parents.has(sessionID)) {
        followSession(sessionOf(sessionID), type, properties);
      }
    },
    dispose: async () => {
      folders.delete(folder);
      if (!folders.size) closeInbox();
      for (const session of sessions.values()) end(session, "dispose");
      await lastStep;
    },
  };
};

// The model's reason for ending its last answer, or why there is none.
function finishOf({ answer, summary, wasPrompted }) {
  if (answer?.finish) return answer.finish;
  if (summary?.finish && !answer) return "compacted";
  return wasPrompted || summary ? "none" : "shell";
}
