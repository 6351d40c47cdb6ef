"""How hooks and wakers know that a session's work has gone elsewhere: a file, which holds with the gateway down too."""

import os
from typing import TYPE_CHECKING

from gateway.agents.translator import Json, Translator, digest
from host.base import quick_json
from host.base.marker import MARKER

if TYPE_CHECKING:
    from collections.abc import Sequence

    from host.carry_on.follower import Hold

FOLDER = "carried-on"


def write(home: str, holds: "Sequence[Hold]") -> None:
    """In place of all earlier ones."""
    from pathlib import Path

    from host.base.files import write_whole

    folder = Path(home, FOLDER)
    wanted = {folder / digest(hold.agent, hold.session): hold for hold in holds}
    for path, hold in wanted.items():
        folder.mkdir(mode=0o700, exist_ok=True)
        write_whole(path, quick_json.dumps({"note": hold.note, "job": hold.job, "is_under_way": hold.is_under_way}))
    for path in set(folder.glob("*")) - wanted.keys():
        path.unlink(missing_ok=True)


def is_under_way(home: str, agent: str, session: str) -> bool:
    """Whether another agent has its work now, so that nothing but its owner may wake it."""
    return bool(_read(home, agent, session).get("is_under_way"))


def reply_to_prompt(home: str, agent: str, translator: Translator, payload: Json) -> Json | None:
    """A refusal of a turn that nobody asked for, or word of the other writer for one that the owner did."""
    if not (hold := _read(home, agent, payload[translator.session_field])):
        return None
    prompt, note = str(payload["prompt"]).lstrip(), f"{MARKER} {hold['note']}"
    unasked = translator.unasked_prompts if hold["is_under_way"] else (translator.own_resume,)
    if any(sign and prompt.startswith(sign) for sign in unasked):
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


def _read(home: str, agent: str, session: str) -> Json:
    try:
        with open(os.path.join(home, FOLDER, digest(agent, session)), "rb") as file:
            return dict(quick_json.loads(file.read()))
    except (OSError, ValueError):
        return {}
