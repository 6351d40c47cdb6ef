"""What agents ask and say in the tests of the command line and the TUI."""

from gateway.client import Client, Unavailable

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


def lose_next_reply_to_say(monkeypatch):
    """The gateway takes the prompt, and its sender never hears of that."""
    say = Client.say

    def lose_reply(*arguments, **options):
        monkeypatch.setattr(Client, "say", say)
        say(*arguments, **options)
        raise Unavailable("no gateway answers")

    monkeypatch.setattr(Client, "say", lose_reply)
