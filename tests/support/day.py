"""What agents ask and say in the tests of the command line and the TUI."""

from contextlib import contextmanager

import pytest

from gateway.agents.live import Live
from gateway.agents.registry import CLIS
from gateway.client import Client, Unavailable
from host.desk.prompts.senders import Delivery

DATABASE = {
    "question": "Which database?",
    "options": [{"label": "Postgres", "description": "for many writers"}, {"label": "SQLite"}],
}
PARTS = {
    "question": "Which parts?",
    "multiple": True,
    "free_text": False,
    "options": [{"label": label} for label in ("Auth", "Logs", "Billing")],
}
RULES = {"session": "Bash(./check.sh *)", "always": "Bash(./check.sh *), saved in .claude/settings.local.json"}


def ask_questions(client, *questions, session="s"):
    text = "\n".join(each["question"] for each in questions)
    return client.ask("claude", session, "AskUserQuestion", text, kind="question", questions=questions)


def ask_plan(client, markdown, session="s"):
    return client.ask("claude", session, "ExitPlanMode", "The plan", kind="plan", detail=markdown)


class Listener:
    """A way into the sessions of one agent that only notes what it is given. The real ways have their own tests."""

    agent = "pi"

    def __init__(self):
        self.heard = []

    async def reaches(self, session, prompt):
        return True

    async def obstacle(self, session, prompt):
        return None

    async def send(self, session, prompt):
        self.heard.append((session.session, prompt.text or prompt.kind))
        return Delivery("delivered", "It has arrived.")


@contextmanager
def listening():
    """For the gateways that start meanwhile in this process."""
    listener = Listener()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(type(CLIS[listener.agent]), "live", lambda *_: Live(senders=[listener]))
        yield listener


def lose_next_reply_to_say(monkeypatch):
    """The gateway takes the prompt, and its sender never hears of that."""
    say = Client.say

    def lose_reply(*arguments, **options):
        monkeypatch.setattr(Client, "say", say)
        say(*arguments, **options)
        raise Unavailable("no gateway answers")

    monkeypatch.setattr(Client, "say", lose_reply)
