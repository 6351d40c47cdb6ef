"""What was typed, ticked or chosen is sent or kept, and never dropped."""

import json

import pytest
from playwright.sync_api import expect

from hil.bench.waiting import until
from tests.browser.agents import agents, command, scripted
from tests.browser.browser_user import PATIENCE_S, button, card_of, decide, go, on_both_screens, press, region

pytestmark = on_both_screens


def test_every_field_of_a_new_job_outlasts_a_change_of_page(user, start_gateway, tmp_path):
    gateway = start_gateway(agents(tmp_path, one=command("cat"), two=command("cat")))
    page = user.sign_in(gateway)
    go(page, "Jobs")
    page.get_by_label("Prompt").fill("Tidy up")
    page.get_by_label("Agent").select_option("two")
    page.get_by_label("Folder").fill(str(tmp_path))
    press(page.get_by_label("Own worktree"))
    go(page, "Memory")
    page.get_by_role("searchbox").fill("half a word ")
    page.route("**/v1/agents", lambda route: route.abort())  # the choice must not depend on the list's being there
    go(page, "Jobs")

    with page.expect_request(lambda request: request.method == "POST") as sent:
        press(button(page, "Start"))
    assert sent.value.post_data_json == {"prompt": "Tidy up", "agent": "two", "cwd": str(tmp_path), "worktree": True}
    go(page, "Memory")
    expect(page.get_by_role("searchbox")).to_have_value("half a word ")


def test_deny_sends_what_was_typed_as_its_reason(page, gateway):
    question = gateway.client.ask("claude", "s", "Question", "Drop the table?", kind="question")
    card = card_of(page, "Drop the table?")
    card.get_by_role("textbox").fill("No, archive it")
    decide(card, "Deny")
    assert [gateway.client.get_ask(question["id"])[name] for name in ("state", "answer")] == [
        "denied",
        "No, archive it",
    ]

    permission = gateway.client.ask("claude", "s", "Bash", "npm install")
    card = card_of(page, "npm install")
    press(button(card, "Add a reason"))
    page.keyboard.type("Use pnpm 9")
    expect(card).to_contain_text("Only Deny sends your words")
    assert [button(card, name).get_attribute("disabled") for name in ("Allow", "Hand back")] == ["", ""]
    decide(card, "Deny")
    assert [gateway.client.get_ask(permission["id"])[name] for name in ("state", "answer")] == ["denied", "Use pnpm 9"]
    go(page, "Activity")
    expect(region(page, "Latest decisions")).to_contain_text("Use pnpm 9")


@pytest.mark.parametrize("ending", ["expired", "answered"])
def test_text_under_an_ask_that_ends_is_kept_and_further_keys_are_no_shortcuts(page, gateway, ending):
    card = card_of(page, "Which port?")

    def type_in_time(timeout_s):
        ask = gateway.client.ask("claude", "s", "Question", "Which port?", kind="question", timeout_s=timeout_s)
        until(lambda: card.count() or gateway.client.get_ask(ask["id"])["state"] != "open", "the card", PATIENCE_S)
        page.evaluate("document.querySelector('textarea')?.focus()")
        return page.evaluate("document.execCommand('insertText', false, 'port ')") and ask

    # A loaded machine may need longer than the first of these to show the ask at all.
    ask = next(filter(None, map(type_in_time, (3, 15, 60) if ending == "expired" else (600,))))
    if ending == "answered":
        gateway.client.answer(ask["id"], text="8080")
    assert gateway.client.get_ask(ask["id"], PATIENCE_S)["state"] == ending
    expect(button(card, "Answer")).to_have_count(0)
    page.keyboard.type("5432")
    assert page.evaluate("location.hash") == ""
    expect(card.get_by_role("textbox")).to_have_value("port 5432")
    expect(card.get_by_role("alert")).to_contain_text(ending)

    go(page, "Memory")
    go(page, "Board")
    expect(card.get_by_role("textbox")).to_have_value("port 5432")
    decide(card, "Discard")
    page.keyboard.press("3")
    expect(region(page, "Latest decisions")).to_be_visible()


def test_keys_that_were_meant_for_a_field_are_no_shortcuts_when_the_link_goes(page, gateway):
    go(page, "Jobs")
    page.get_by_label("Prompt").press_sequentially("Use port ")
    gateway.stop()
    expect(page.get_by_role("main")).to_be_hidden()
    page.wait_for_function("() => document.activeElement === document.body")
    page.keyboard.type("8443")
    assert page.evaluate("location.hash") == "#/jobs"


def test_a_reply_to_a_job_that_was_answered_elsewhere_is_kept(user, start_gateway, tmp_path):
    turns = [{"say": "Which database should I use?"}, {"say": "It uses SQLite now."}]
    gateway = start_gateway(agents(tmp_path, builder=scripted(tmp_path, turns)))
    job = gateway.client.run("Add a database")
    page = user.sign_in(gateway)
    page.evaluate("id => location.hash = `#/jobs/${id}`", job["id"])
    page.get_by_label("Your reply").press_sequentially("Postgres ")
    gateway.client.request("POST", f"/v1/jobs/{job['id']}/reply", {"text": "SQLite"})
    expect(region(page, "Result")).to_contain_text("SQLite now")
    page.keyboard.type("16")
    assert page.evaluate("location.hash") == f"#/jobs/{job['id']}"
    expect(page.get_by_label("Your reply")).to_have_value("Postgres 16")
    expect(button(page, "Send")).to_have_count(0)


def test_a_goal_shows_its_agents_question_and_goes_on_with_the_answer(user, start_gateway, tmp_path):
    turns = [{"say": "Which database should I use?"}, {"say": "Which port should it use?"}]
    gateway = start_gateway(agents(tmp_path, builder=scripted(tmp_path, turns)))
    gateway.client.get_goal(gateway.client.start_goal("Add a database")["id"], PATIENCE_S)
    page = user.sign_in(gateway)
    go(page, "Jobs")
    goals = region(page, "Goals")
    expect(goals).to_contain_text("paused")
    assert button(goals, "Resume").count() == 0
    expect(goals).to_contain_text("Which database should I use?")

    goals.get_by_label("Your reply").fill("SQLite")
    press(button(goals, "Send"))
    expect(goals).to_contain_text("Which port should it use?")
    expect(goals.get_by_label("Your reply")).to_have_value("")
    _, second = map(json.loads, (tmp_path / "calls").read_text().splitlines())
    assert "SQLite" in second["prompt"] and second["resumed"] == "session-1"
