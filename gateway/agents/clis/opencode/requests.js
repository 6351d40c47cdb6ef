// `opencode run` and `--auto` answer a request by themselves at once. No person should be called for such a one.
const SELF_ANSWER_MS = 250;

// OpenCode's open permission requests and questions. Each has a hook that waits for the desk, while the dialog is up.
function openRequests(client) {
  const open = new Map(); // by id: { payload, hook }

  // The plugins' client has no method for a question, nor a place for a denial's reason.
  const post = (url, body) => client._client.post({ url, body, throwOnError: true });

  function answer({ id, hook_event_name }, { response, message, answers }) {
    if (hook_event_name === "permission.asked") return post(`/permission/${id}/reply`, { reply: response, message });
    return answers ? post(`/question/${id}/reply`, { answers }) : post(`/question/${id}/reject`);
  }

  async function hold(request, onFollowUp) {
    request.hook = runHook({ ...request.payload, answerable: true });
    const output = await request.hook.output;
    if (!output || !open.has(request.payload.id)) return;
    try {
      const reply = JSON.parse(output);
      onFollowUp(reply.follow_up);
      await answer(request.payload, reply);
    } catch {
      onFollowUp(undefined);
      // Unless the keyboard was first, the dialog is still up, and the light has to say so.
      inOrder(() => open.has(request.payload.id) && runHook({ ...request.payload, answerable: false }).output);
    }
  }

  function close(id) {
    const hook = open.get(id)?.hook;
    open.delete(id);
    hook?.stop(); // at once, since the desk can answer for as long as the hook lives
    inOrder(() => hook?.output);
  }

  const of = (session) => [...open.values()].map(({ payload }) => payload).filter((p) => p.session_id === session);

  return {
    // `onFollowUp` gets the words that go with a denial which has no place for them.
    add(payload, onFollowUp) {
      const request = { payload };
      open.set(payload.id, request);
      const pause = new Promise((resolve) => setTimeout(resolve, SELF_ANSWER_MS));
      inOrder(() => pause.then(() => void (open.has(payload.id) && hold(request, onFollowUp))));
    },
    close,
    closeAll(session) {
      for (const { id } of of(session)) close(id);
    },
    rejectAll: (session) => Promise.allSettled(of(session).map((payload) => answer(payload, { response: "reject" }))),
  };
}
