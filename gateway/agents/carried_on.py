"""How hooks and wakers know that a session's work has gone elsewhere: a file, which holds with the gateway down too."""

import os
import time

from gateway.agents.translator import Json, Translator, digest
from host.base import quick_json
from host.base.marker import MARKER

FOLDER = "carried-on"
REFUSED = ".refused"


def is_under_way(home: str, agent: str, session: str) -> bool:
    """Whether another agent has its work or its checkout now, so that nothing but its owner may wake it."""
    return bool(_read(home, agent, session).get("is_under_way"))


def reply_to_prompt(home: str, agent: str, translator: Translator, payload: Json) -> Json | None:
    """A refusal of a turn that nobody asked for, or word of the other writer for one that the owner did."""
    session = payload[translator.session_field]
    if not (hold := _read(home, agent, session)):
        return None
    prompt, note = str(payload["prompt"]).lstrip(), f"{MARKER} {hold['note']}"
    is_all_refused = hold["is_under_way"] and not hold["is_beside"]
    unasked = translator.unasked_prompts if is_all_refused else (translator.own_resume,)
    if any(sign and prompt.startswith(sign) for sign in unasked):
        if hold["is_beside"]:
            _leave_refusal(home, agent, session)
            note += " It works in this same checkout, and Andon prompts this session once that is over, if it can."
        return {"decision": "block", "reason": f"{note} So this session does not go on by itself; type to make it."}
    if not hold["job"] or MARKER in prompt:  # Andon's own prompts have their own reply
        return None
    if hold["is_under_way"]:
        warning = f"{note} It works in this same folder; `gateway jobs cancel {hold['job']}` stops it."
        advice = f"{note} That other agent may be changing these files now, so read each one again before you edit it."
    else:
        warning, advice = note, f"{note} The files may have changed, so look at them again before you go on."
    context = {"hookEventName": translator.event_of(payload), "additionalContext": advice}
    return {"systemMessage": warning, "hookSpecificOutput": context}


def _leave_refusal(home: str, agent: str, session: str) -> None:
    from contextlib import suppress
    from pathlib import Path

    from host.base.files import write_whole

    with suppress(OSError):  # the turn is refused all the same
        path = Path(home, FOLDER, digest(agent, session) + REFUSED)
        write_whole(path, quick_json.dumps([agent, session, time.time()]))


def _read(home: str, agent: str, session: str) -> Json:
    try:
        with open(os.path.join(home, FOLDER, digest(agent, session)), "rb") as file:
            return dict(quick_json.loads(file.read()))
    except (OSError, ValueError):
        return {}
