"""A session's turns, asks and prompts as one story, for its page on the command line and in the TUI."""

import time
from typing import TYPE_CHECKING, Literal, NamedTuple

from gateway.text import ask_text, session_text
from host.base.escaping import readable, visible
from host.base.times import local_time

if TYPE_CHECKING:
    from host.replies.desk import Ask, Prompt, SessionPage, Turn

# A turn begins within this time of its prompt's delivery.
SAME_PROMPT_S = 60


class Entry(NamedTuple):
    """All of it is harmless. Its lines are another's words, and are drawn behind a bar."""

    at: float
    kind: Literal["user", "agent", "ask", "prompt", "failure"]
    heading: str
    lines: list[str]
    outcome: tuple[str, ...] = ()


def entries(page: "SessionPage") -> list[Entry]:
    """Oldest first. An open ask is not history yet, and a prompt that is on its way comes last."""
    agent, turns = visible(page["session"]["agent"]), [*page["turns"]]
    past = [_ask(ask) for ask in page["asks"] if ask["state"] != "open"]
    for prompt in (prompt for prompt in page["prompts"] if prompt["closed_at"]):
        # One that began a turn is told once, in that turn's place.
        if turn := next((turn for turn in turns if _began(prompt, turn)), None):
            turns.remove(turn)
        past.append(_prompt(prompt)._replace(at=turn["at"]) if turn else _prompt(prompt))
    past += (_turn(turn, agent) for turn in turns)
    coming = (_prompt(prompt) for prompt in page["prompts"] if not prompt["closed_at"])
    return [*sorted(past, key=lambda entry: entry.at), *coming]


def when(entry: Entry) -> str:
    """Today's have no date."""
    today = local_time(time.time()).partition(" ")[0]
    return local_time(entry.at).removeprefix(f"{today} ")


def _began(prompt: "Prompt", turn: "Turn") -> bool:
    is_same = turn["role"] == "user" and turn["text"].strip() == prompt.get("text")
    return is_same and prompt["state"] == "delivered" and abs(turn["at"] - (prompt["closed_at"] or 0)) < SAME_PROMPT_S


def _turn(turn: "Turn", agent: str) -> Entry:
    return Entry(turn["at"], turn["role"], agent if turn["role"] == "agent" else "you", _lines(turn["text"]))


def _ask(ask: "Ask") -> Entry:
    by = visible(f" by {ask['who']} through {ask['door']}") if ask["who"] else ""
    heading = f"ask {ask['id']}, {visible(ask['tool'])}: {ask_text.outcome(ask)}{by}"
    facts = {"Cause": ask["reason"], "Answer": ask["answer"], "Kept": ask_text.kept_rule(ask)}
    outcome = tuple(f"{name}: {ask_text.answer_line(ask, text)}" for name, text in facts.items() if text)
    return Entry(ask["created_at"], "ask", heading, ask_text.text_lines(ask), outcome)


def _prompt(prompt: "Prompt") -> Entry:
    whose = "the team's" if prompt["door"] == "team" else "your"
    heading = f"{whose} {prompt['kind']} {prompt['id']}, {session_text.standing(prompt)}"
    at, lines = prompt["closed_at"] or prompt["created_at"], _lines(prompt.get("text", ""))
    return Entry(at, "failure" if prompt["state"] == "failed" else "prompt", heading, lines)


def _lines(text: str) -> list[str]:
    return readable(text).strip("\n").expandtabs(ask_text.TAB_CELLS).split("\n") if text else []
