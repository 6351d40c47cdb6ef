"""What a session says, on the board and on its own page, and its next prompt."""

import re

import pytest
from playwright.sync_api import expect

from gateway.server import machine
from hil.bench.waiting import until
from host.base.limits import MAX_PROMPT_CHARS
from host.desk.prompts.service import Prompts
from tests.browser.browser_user import PATIENCE_S, button, decide, go, on_a_phone, press, region, tile
from tests.support.senders import Listener

MESSAGE = (
    "## Findings\n\nTwo accounts are **set up**.\n\n" + "- a line\n" * 60 + "\nAll pass.\n\nWhich account should I use?"
)


@pytest.fixture
def heard(monkeypatch):
    way_in = Listener("quill")
    monkeypatch.setattr(machine, "Prompts", lambda sessions, senders: Prompts(sessions, senders | {"quill": [way_in]}))
    return way_in.heard


@pytest.fixture
def gateway(start_gateway, heard):
    return start_gateway("[sessions]\nlinger_s = 0.1")


def open_session(page, name):
    tile(page, name).click()
    expect(region(page, "History")).to_be_visible()


@on_a_phone
def test_the_board_shows_what_each_says_and_a_closing_question_is_answered_there(page, gateway, heard):
    gateway.client.report("quill", "api", "working", title="Speed up the tests", activity="Bash: pytest -x")
    gateway.client.report("quill", "shop", "done", title="Fix refunds", message=MESSAGE)
    gateway.client.report("quill", "docs", "waiting", detail="a menu is open")
    expect(tile(page, "api")).to_contain_text(re.compile("Speed up the tests.*Bash: pytest -x"))
    expect(tile(page, "shop")).to_contain_text("Findings: Two accounts are set up. - a line")
    expect(page).to_have_title("2 sessions are waiting for you · Andon")
    expect(page.get_by_role("group", name="docs waits")).to_contain_text("a menu is openOnly its own terminal")

    card = page.get_by_role("group", name="shop waits")
    expect(card).to_contain_text("Which account should I use?")
    card.get_by_text("The whole message").click()
    expect(card.get_by_role("listitem")).to_have_count(60)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    card.get_by_label("Your answer").fill("The staging one")
    press(button(card, "Send"))
    expect(page.get_by_role("status")).to_contain_text("slot 1 was delivered.It has arrived.")
    assert heard == [("shop", "The staging one")]
    gateway.client.report("quill", "shop", "working", prompt="The staging one")
    expect(card).to_have_count(0)


def test_a_sessions_page_has_its_message_its_asks_and_all_in_order(page, gateway):
    client = gateway.client
    client.report("quill", "shop", "working", prompt="Look at refunds", title="Fix refunds")
    ask = client.ask("quill", "shop", "Bash", "./check.sh", rules={"session": "Bash(./check.sh)"})
    client.ask("quill", "other", "Bash", "make other")
    open_session(page, "shop")
    assert page.url.endswith(f"#/sessions/{ask['session_id']}")
    expect(page.get_by_role("heading", level=1)).to_have_text("Fix refunds")
    expect(region(page, "Facts")).to_contain_text(f"ask {ask['id']} is open")
    decide(page.get_by_role("article"), "Allow for this session")

    client.report("quill", "shop", "done", message=MESSAGE)
    expect(region(page, "Last message").get_by_role("listitem")).to_have_count(60)
    expect(region(page, "Last message").get_by_role("heading", name="Findings")).to_be_visible()
    assert client.say(0, "Use staging")["state"] == "delivered"
    client.report("quill", "shop", "working", prompt="Use staging")
    client.report("quill", "shop", "done", message="It is **done**.")
    expect(region(page, "Last message")).to_contain_text("It is done.")
    expect(region(page, "History").get_by_role("listitem")).to_have_text(
        [
            re.compile(text)
            for text in (
                "deliveredUse stagingIt has arrived",
                "quillFindings: Two accounts",
                r"allowed./check.shFor this session: Bash\(./check.sh\)",
                "youLook at refunds",
            )
        ]
    )
    region(page, "History").locator("summary").click()
    expect(region(page, "History").get_by_role("heading", name="Findings")).to_be_visible()


def test_a_prompt_queues_can_be_taken_back_and_a_turn_can_be_interrupted(page, gateway, heard):
    gateway.client.report("quill", "shop", "working")
    open_session(page, "shop")
    box, panel = page.get_by_label("Next prompt"), region(page, "Prompt")
    box.fill("Then the docs")
    page.keyboard.press("Control+Enter")
    expect(panel).to_contain_text("queuedThen the docsIt is queued behind the turn")
    expect(box).to_have_value("")
    press(button(panel, "Take back"))
    expect(panel).to_contain_text("cancelledThen the docsYou took it back")
    expect(box).to_have_value("Then the docs")

    press(button(panel, "Interrupt"))
    expect(panel).to_contain_text("deliveredInterrupt")
    gateway.client.report("quill", "shop", "idle")
    expect(button(panel, "Interrupt")).to_have_js_property("disabled", True)
    assert heard == [("shop", "interrupt")]


def test_a_draft_outlasts_every_failure_and_arrives_once(page, gateway, heard):
    gateway.client.report("quill", "shop", "done")
    gateway.client.report("unheard-of", "closed", "done")
    open_session(page, "closed")
    box, panel = page.get_by_label("Next prompt"), region(page, "Prompt")
    box.fill("Use password=hunter2hunter2")
    press(button(panel, "Send"))
    expect(panel).to_contain_text(re.compile("failed.*Andon has no way"))
    expect(box).to_have_value("Use password=hunter2hunter2")

    go(page, "Board")
    open_session(page, "shop")
    box.fill("x" * (MAX_PROMPT_CHARS + 1))
    expect(panel.get_by_role("alert")).to_contain_text(f"takes {MAX_PROMPT_CHARS}")
    box.fill("Go on")
    page.route("**/prompts?*", lambda route: (route.fetch(), route.abort()), times=1)
    page.keyboard.press("Control+Enter")
    expect(panel.get_by_role("alert")).to_contain_text("may or may not be done")
    until(lambda: heard, "the prompt to arrive", PATIENCE_S)

    gateway.stop()
    expect(page.get_by_role("main")).to_be_hidden()
    gateway.start()
    expect(box).to_be_visible()
    expect(box).to_have_value("Go on")
    press(button(panel, "Send"))
    expect(box).to_have_value("")
    assert [prompt["state"] for prompt in gateway.client.get_session(0)["prompts"]] == ["delivered"]


def test_a_slots_next_holder_gets_no_prompt_that_was_meant_for_another(page, gateway, heard):
    first = gateway.client.report("quill", "first", "done")
    page.evaluate("location.hash = '#/sessions/0'")
    expect(page).to_have_url(re.compile(f"#/sessions/{first['id']}$"))
    page.get_by_label("Next prompt").fill("Delete the branch")

    gateway.client.report("quill", "first", "offline")
    until(lambda: not gateway.client.sessions(), "its slot to be free", PATIENCE_S)
    assert gateway.client.report("quill", "second", "done")["slot"] == 0
    expect(region(page, "Prompt").get_by_role("alert")).to_contain_text("This session has ended")
    page.keyboard.press("Control+Enter")
    expect(page.get_by_label("Next prompt")).to_have_value("Delete the branch")
    go(page, "Board")
    open_session(page, "second")
    expect(page.get_by_label("Next prompt")).to_have_value("")
    assert heard == []
