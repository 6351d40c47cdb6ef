"""Whether a session has itself reported a prompt that it was sent."""

from host.desk.prompts.records import Prompt
from host.desk.prompts.senders import Delivery
from host.desk.sessions import texts
from host.desk.sessions.service import Sessions
from memory.redaction import redact

# Time for the reports that hooks left while the gateway was away, and for a hook that is still running.
WAIT_S = 3
# A long turn is stored cut short.
COMPARED_CHARS = 500
ARRIVED = Delivery("delivered", "The session reported that it began a turn with it.")


async def comes(sessions: Sessions, prompt: Prompt) -> bool:
    store, start = sessions.store, _squeezed(redact(prompt.text))

    def is_reported() -> bool:
        since = [turn for turn in texts.turns(store, prompt.session_id) if turn["at"] >= (prompt.sent_at or 0)]
        return any(turn["role"] == "user" and _squeezed(turn["text"]) == start for turn in since)

    await sessions.backlog.record()
    return bool(start) and await store.wait_until(is_reported, bool, WAIT_S, subject=prompt.session_id)


def _squeezed(text: str) -> str:
    """An input box may turn tabs into spaces."""
    return "".join(text.split())[:COMPARED_CHARS]
