import { randomUUID } from "node:crypto";

// The mark comes back with the stored message, and tells it from one that was typed. The model never sees it.
const sendPrompt = (client, { id, choices }, text, mark = randomUUID()) =>
  client.session.promptAsync({
    path: { id },
    body: { ...choices, parts: [{ type: "text", text, metadata: { andon: mark } }] },
    throwOnError: true,
  });

// What the inbox calls for the owner's prompts and interrupts. Each waits until an event shows its effect.
function promptHandlers(client, sessionOf, requests) {
  async function deliver(session, text) {
    if (session.turn || session.listener?.handed) return "busy";
    const mark = randomUUID();
    const outcome = await new Promise((settle) => {
      session.awaited = { mark, settle };
      sendPrompt(client, session, text, mark).catch(() => settle("refused"));
    });
    session.awaited = undefined;
    return outcome;
  }

  async function deliverFirst({ info, choices }, text) {
    const { id } = info ?? (await client.session.create({ body: {}, throwOnError: true })).data;
    const outcome = await deliver(Object.assign(sessionOf(id), { choices }), text);
    await client.tui.publish({ body: { type: "tui.session.select", properties: { sessionID: id } } });
    return outcome === "continued" && !info ? "opened" : outcome;
  }

  return {
    prompt({ session: id, text }) {
      const session = sessionOf(id);
      return session.start ? deliverFirst(session.start, text) : deliver(session, text);
    },
    async interrupt({ session: id }) {
      const { turn } = sessionOf(id);
      if (!turn) return "resting";
      const stopped = new Promise((onStopped) => Object.assign(turn, { onStopped }));
      await requests.rejectAll(id); // an abort alone would leave their dialogs up
      const aborted = client.session.abort({ path: { id }, throwOnError: true });
      await Promise.race([stopped, aborted.then(() => stopped)]); // `opencode run` may exit before that call returns
      return "stopped";
    },
  };
}
