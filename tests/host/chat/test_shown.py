"""An answer in chat covers exactly what was shown, and others' text reads as its writer meant it."""

import subprocess

import pytest

from hil.bench.waiting import until
from tests.host.chat.chat_gateway import answer_to
from tests.host.chat.test_asks import code_in, shown_while_away


def long_diff(lines):
    return "@@\n" + "".join(f"+line {number} {'x' * 70}\n" for number in range(lines))


def test_an_ask_its_outcome_and_status_name_the_real_folder_branch_and_slot(chat_gateway, owner, tmp_path):
    shop, api = tmp_path / "shop", tmp_path / "api"
    for folder, branch in ((shop, "main"), (api, "hotfix")):
        subprocess.run(["git", "init", "-q", "-b", branch, str(folder)], check=True)
    chat_gateway.api.report("claude", "moved", "working", cwd=str(shop))
    [slot] = [session["slot"] for session in chat_gateway.api.sessions() if session["session"] == "moved"]
    assert f"slot {slot}, shop on main, in {shop}" in answer_to(owner, "/status", "claude in shop").text

    _, shown = shown_while_away(chat_gateway, owner, "make clean", session="moved", cwd=str(api))

    where = f"slot {slot}, api on hotfix, in {api} (the session began in {shop})"
    assert shown.text.startswith("claude in api asks") and where in shown.text
    assert where in answer_to(owner, f"/deny {code_in(shown)}", "Denied").text
    assert f"in {api} (the session began in {shop})" in answer_to(owner, "/status", "claude in api").text


def test_an_edit_shows_its_changed_lines_with_tabs_as_indentation_and_hidden_characters_named(chat_gateway, owner):
    diff = "@@\n-\tport = 80\n+\tport = 81\u202e\u200b"

    ask, shown = shown_while_away(chat_gateway, owner, "edit config.py", detail=diff, action="edit")

    assert "The changes:\n│ @@\n│ -    port = 80\n│ +    port = 81<U+202E><U+200B>\n" in shown.text
    allow = shown.buttons["Allow"]
    assert [owner.press(shown, data=allow).wait_for_answer() for _ in range(2)] == [
        "Allowed",
        f"Not done: ask {ask} is already allowed by owner",
    ]


def test_an_edit_that_does_not_fit_is_allowed_only_once_all_of_it_has_been_sent(chat_gateway, owner):
    ask, shown = shown_while_away(chat_gateway, owner, "edit long.py", detail=long_diff(100), action="edit")
    code = code_in(shown)
    assert list(shown.buttons) == ["Read it all", "Deny"]
    answer_to(owner, f"/allow {code}", f"/detail {code} sends it whole")
    assert chat_gateway.outcome(ask, 0) == "open"

    last = answer_to(owner, f"/detail {code}", "+line 99 ")

    assert sum(text.count("│ +line ") for text in owner.texts) == 100
    assert owner.press(last, "Allow").wait_for_answer() == "Allowed"
    until(lambda: not (shown.buttons or last.buttons))


@pytest.mark.slow
def test_a_write_too_long_for_chat_can_only_be_denied_there(chat_gateway, owner):
    ask, shown = shown_while_away(chat_gateway, owner, "write huge.txt", detail="some text\n" * 40_000, action="edit")

    answer_to(owner, f"/detail {code_in(shown)}", "too long for chat")
    answer_to(owner, f"/allow {code_in(shown)}", "too long for chat")

    assert owner.press(shown, "Deny").wait_for_answer() == "Denied"
    assert chat_gateway.outcome(ask) == "denied"


def test_a_result_and_a_memory_keep_emoji_and_wide_spaces_and_lose_colours_and_old_progress(chat_gateway, owner):
    script = r"/run sh printf '\033[32mgreen\033[0m　👩‍💻\n10%%\r100%%\n\342\200\256end'"

    assert answer_to(owner, script, "on sh: done").text.endswith("\n\ngreen　👩‍💻\n100%\n<U+202E>end")

    answer_to(owner, "/remember The mascot is ❤️ 👩‍💻", "Remembered")
    until(lambda: chat_gateway.api.request("GET", "/v1/memory/search", q="mascot")["items"])
    answer_to(owner, "/recall mascot", "The mascot is ❤️ 👩‍💻")


def test_a_reply_to_a_list_of_jobs_or_to_a_remark_of_ours_starts_nothing(chat_gateway, owner):
    for words in ("first of two", "second of two"):
        answer_to(owner, words, "on echo: done")
    listing, remark = answer_to(owner, "/jobs", "second of two"), answer_to(owner, "/where", "the owner")

    answer_to(owner, "run that one again", "several things", reply_to=listing)
    answer_to(owner, "run that one again", "cannot tell", reply_to=remark)

    assert not chat_gateway.jobs("that one again")
