"""A session's turns, asks and prompts as one story, for its page on the command line and in the TUI."""

import time
from typing import TYPE_CHECKING, Literal, NamedTuple

from gateway.text import ask_text, session_text
from gateway.text.times import local_time
from gateway.text.written import phrase
from host.base.escaping import readable, visible

if TYPE_CHECKING:
    from host.replies.desk import Ask, Prompt, SessionPage, Turn


class Entry(NamedTuple):
    """All of it is harmless. Its lines are another's words, and are drawn behind a bar."""

    at: float
    kind: Literal["user", "agent", "ask", "prompt", "failure"]
    heading: str
    lines: list[str]
    outcome: tuple[str, ...] = ()


def entries(page: "SessionPage") -> list[Entry]:
    """Oldest first. An open ask is not history yet, and a prompt that is on its way comes last."""
    agent, said = visible(page["session"]["agent"]), page["turns"]
    # A prompt that began a turn is told once, with how it got there.
    delivered = {prompt.get("text", "").strip() for prompt in page["prompts"] if prompt["state"] == "delivered"}
    past = [
        *(_turn(turn, agent) for turn in said if turn["role"] == "agent" or turn["text"].strip() not in delivered),
        *(_ask(ask) for ask in page["asks"] if ask["state"] != "open"),
        *(_prompt(prompt) for prompt in page["prompts"] if prompt["closed_at"]),
    ]
    coming = (_prompt(prompt) for prompt in page["prompts"] if not prompt["closed_at"])
    return [*sorted(past, key=lambda entry: entry.at), *coming]


def when(entry: Entry) -> str:
    """Today's have no date."""
    today = local_time(time.time()).partition(" ")[0]
    return local_time(entry.at).removeprefix(f"{today} ")


def _turn(turn: "Turn", agent: str) -> Entry:
    return Entry(turn["at"], turn["role"], agent if turn["role"] == "agent" else "you", _lines(turn["text"]))


def _ask(ask: "Ask") -> Entry:
    by = visible(f" by {ask['who']} through {ask['door']}") if ask["who"] else ""
    heading = f"ask {ask['id']}, {visible(ask['tool'])}: {ask_text.outcome(ask)}{by}"
    facts = {"Cause": ask["reason"], "Answer": ask["answer"], "Kept": ask_text.kept_rule(ask)}
    outcome = tuple(f"{name}: {phrase(text)}" for name, text in facts.items() if text)
    return Entry(ask["created_at"], "ask", heading, ask_text.text_lines(ask), outcome)


def _prompt(prompt: "Prompt") -> Entry:
    heading = f"your {prompt['kind']} {prompt['id']}, {session_text.standing(prompt)}"
    at, lines = prompt["closed_at"] or prompt["created_at"], _lines(prompt.get("text", ""))
    return Entry(at, "failure" if prompt["state"] == "failed" else "prompt", heading, lines)


def _lines(text: str) -> list[str]:
    return readable(text).strip("\n").expandtabs(ask_text.TAB_CELLS).split("\n") if text else []
