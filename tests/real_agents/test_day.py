"""A day from the phone and the dashboard, with default settings. No key is sent after a first prompt."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.browser.browser_user import button, card_of, decide, press, region
from tests.browser.chromium import chromium
from tests.browser.conftest import new_user  # noqa: F401 - a fixture
from tests.gateway.chat.conftest import telegram  # noqa: F401 - a fixture
from tests.real_agents.profiles import PROMPT
from tests.real_agents.test_codex_daemon import plan, type_in

OPTIONS = [{"label": "Postgres", "description": "big"}, {"label": "SQLite", "description": "small"}]
QUESTION = {"header": "DB", "question": "Which database?", "options": OPTIONS}
REPORT, CLOSING = "The checks **pass**, three times over.", "Which account should I use?"


@pytest.fixture
def browser():
    """For one test only: Playwright runs an event loop in this thread, where later tests need their own."""
    with chromium() as browser:
        yield browser


@pytest.fixture
def away(workstation, telegram, new_user):  # noqa: F811
    """Sets a CLI up, signs a browser in, and has the owner leave the desk."""

    def leave(cli):
        desk = workstation(cli, telegram.config(), daemon=cli == "codex")
        page = new_user().sign_in(desk.gateway)
        telegram.owner.wait_for("", after=telegram.owner.say("/away"))
        return desk, page, telegram.owner

    return leave


def message_with(desk, phone, text):
    return desk.until(lambda: next((each for each in phone.received if text in each.text), None), f"{text!r} in chat")


def said_by_the_user(desk):
    """Each text that the model was given as the user's, and as nothing else."""
    texts = set()
    for request in map(json.loads, desk.model.requests):
        for message in request.get("messages") or request["input"]:
            if message.get("role") == "user":
                content = message["content"]
                texts |= {content} if isinstance(content, str) else {block.get("text") for block in content}
    return texts


def choose_sqlite(desk, phone):
    phone.press(message_with(desk, phone, "Which database?"), "SQLite")
    desk.until(lambda: any("SQLite" in result for result in desk.model.tool_results), "the model to get the answer")


def claude_asks(desk, phone, *later):
    desk.model.play(("AskUserQuestion", {"questions": [QUESTION | {"multiSelect": False}]}), *later)
    desk.open_terminal()
    choose_sqlite(desk, phone)


def codex_asks(desk, phone, *later):
    """It offers options only in Plan mode, which no flag starts, and which an approved plan ends."""
    question = ("message_user/request_user_input", {"questions": [QUESTION | {"id": "db"}]})
    desk.model.play(question, plan("Use the small one"), *later)
    desk.open_terminal(desk.profile.interactive[:-1])
    desk.until(lambda: desk.shows("scripted default"), "Codex to be ready")
    type_in(desk, f"/plan {PROMPT}")
    choose_sqlite(desk, phone)
    phone.press(message_with(desk, phone, "Use the small one"), "Approve")


@pytest.mark.parametrize(("cli", "asks"), [("claude", claude_asks), ("codex", codex_asks)], ids=["claude", "codex"])
def test_a_question_a_rule_the_last_message_and_the_next_prompt(away, cli, asks):
    desk, page, phone = away(cli)
    (script := desk.project / "check.sh").write_text("#!/bin/sh\necho ran >> checks.txt\n")
    script.chmod(0o755)
    check = desk.profile.shell_call("./check.sh")
    asks(desk, phone, check, check, check, f"{REPORT}\n\n{CLOSING}", "Deployed to staging.", "Tagged.")

    card = card_of(page, "./check.sh")
    expect(card).to_be_visible()
    expect(card).to_contain_text(desk.ask()["rules"]["session"])
    decide(card, "Allow for this session")
    desk.session(state="waiting", ended_on_question=True, question=CLOSING)
    assert (desk.project / "checks.txt").read_text() == "ran\n" * 3
    closed = [(ask["kind"], ask["door"], ask["remembered"]) for ask in desk.gateway.client.asks(state=None)]
    assert [each for each in closed if each[0] != "plan"] == [
        ("permission", "web", "session"),
        ("question", "telegram", None),
    ]

    region(page, "Sessions").get_by_role("listitem").click()
    expect(region(page, "Last message")).to_contain_text(re.compile("The checks pass, three times over.*account"))
    told = message_with(desk, phone, REPORT)
    phone.say("The staging one", reply_to=told)
    message_with(desk, phone, "Deployed to staging.")
    desk.session(state="done", last_message="Deployed to staging.")

    page.get_by_label("Next prompt").fill("Now tag it")
    press(button(page, "Send"))
    expect(region(page, "Last message")).to_contain_text("Tagged.")
    assert {"The staging one", "Now tag it"} <= said_by_the_user(desk)
    turns = desk.gateway.client.get_session(0)["turns"]
    first, *_, second, third = (turn["text"] for turn in turns if turn["role"] == "user")
    assert (first, second, third) == (PROMPT, "The staging one", "Now tag it")
    assert desk.gateway.client.jobs() == []
    desk.until(lambda: not any(each.buttons for each in phone.received), "the buttons in chat to clear")


def test_claude_s_plan_is_sent_back_from_the_phone_and_then_approved_in_the_browser(away):
    desk, page, phone = away("claude")
    desk.env["ENABLE_TOOL_SEARCH"] = "false"

    def write(text):
        return lambda sent: (
            "Write",
            {"file_path": re.search(r"/[^\s\"\\]*/plans/[\w-]+\.md", sent)[0], "content": text},
        )

    first, second = "# Add a table\n\n1. Drop the old one", "# Add a table\n\n1. **Keep** the old one"
    review = ("ExitPlanMode", {})
    desk.model.play(write(first), review, write(second), review, desk.profile.write_call("table.sql"))
    desk.open_terminal(["claude", "--permission-mode", "plan", PROMPT])

    phone.say("Do not drop anything", reply_to=message_with(desk, phone, "1. Drop the old one"))
    card = card_of(page, "Keep the old one")
    expect(card.get_by_role("heading", name="Add a table")).to_be_visible()
    assert any("Do not drop anything" in result for result in desk.model.tool_results)
    decide(card, "Approve")

    desk.until(lambda: any("approved" in each and "**Keep**" in each for each in desk.model.tool_results), "approval")
    plans = [(ask["state"], ask["door"]) for ask in desk.gateway.client.asks(state=None) if ask["kind"] == "plan"]
    assert plans == [("allowed", "web"), ("denied", "telegram")]
    desk.until(lambda: not desk.shows("plan mode on") and not desk.shows("Ready to code?"), "it to leave plan mode")
