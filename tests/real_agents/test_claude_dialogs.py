"""Answers at Claude Code's own dialogs, most of which fire no hook."""

import json
import re
from pathlib import Path

import pytest

from gateway.client import Conflict
from tests.real_agents.profiles import PROMPT

DIALOG = "Do you want to"
COMMENT = "use the other folder"
LONG_COMMAND = "touch started; until [ -e finish ]; do sleep 0.1; done"
QUESTION = {
    "question": "Which database?",
    "header": "Database",
    "multiSelect": False,
    "options": [{"label": "Postgres", "description": "big"}, {"label": "SQLite", "description": "small"}],
}


def at_dialog(workstation, call, config="", dialog=DIALOG):
    """The model then keeps its next answer back, as one that thinks does, so that no later hook sets the light."""
    desk = workstation("claude", config)
    desk.model.call = call
    desk.open_terminal()
    desk.until(lambda: desk.shows(dialog), "the dialog")
    desk.session(state="waiting")
    desk.model.may_answer.clear()
    return desk


def bash(command):
    return "Bash", {"command": command}


def choose(desk, option, comment=None, opens_field="Tab"):
    """A dialog drops keys just after it opens, so each step goes by what it shows."""
    while not re.search(rf"\. ({option})$", chosen := re.findall(r"❯ \d\. .*\S", desk.tmux("capture-pane", "-p"))[-1]):
        desk.answer_dialog(chosen, "Down")
    if comment and opens_field:
        desk.answer_dialog("tab to amend", opens_field)
    # An open field changes the option's words, so only its number tells that the dialog is still there.
    desk.answer_dialog(chosen.partition(". ")[0] + ". ", "Enter", comment)


def model_is_told(desk, text=COMMENT):
    desk.until(lambda: any(text in request for request in desk.model.requests), "the model to be told")


def status(desk):
    for path in Path(desk.env["HOME"], ".claude/sessions").glob("*.json"):
        return json.loads(path.read_text() or "{}").get("status")
    return None


def state_of(desk, ask):
    return desk.gateway.client.get_ask(ask["id"])["state"]


def test_no_with_a_comment_withdraws_the_ask_and_refuses_a_late_allow(workstation):
    desk = at_dialog(workstation, bash("touch made.txt"))
    ask = desk.ask()
    choose(desk, "No", COMMENT)
    model_is_told(desk)
    desk.until(lambda: status(desk) == "busy", "Claude Code to note the answer")
    with pytest.raises(Conflict, match="withdrawn"):
        desk.gateway.client.answer(ask["id"], "allow")
    desk.session(state="working")
    assert state_of(desk, ask) == "withdrawn"
    desk.model.may_answer.set()
    desk.session(state="done")
    assert not (desk.project / "made.txt").exists()


@pytest.mark.parametrize("comment", [None, COMMENT], ids=["plain", "with_a_comment"])
def test_a_late_deny_is_refused_while_the_command_runs(workstation, comment):
    desk = at_dialog(workstation, bash(LONG_COMMAND))
    ask = desk.ask()
    if comment:
        choose(desk, "Yes", comment)
    else:
        desk.answer_dialog(DIALOG, "Enter")
    desk.until(lambda: (desk.project / "started").exists() and status(desk) == "busy", "the command to start")
    with pytest.raises(Conflict, match="withdrawn"):
        desk.gateway.client.answer(ask["id"], "deny")
    desk.session(state="working")
    assert state_of(desk, ask) == "withdrawn"


@pytest.mark.parametrize(("how", "config"), [("No", ""), ("Escape", ""), ("Escape", "[asks.hold_s]\nclaude = 0")])
def test_a_refusal_that_ends_the_turn_leaves_the_session_idle(workstation, how, config):
    desk = at_dialog(workstation, bash("touch made.txt"), config)
    if how == "No":
        choose(desk, "No")
    else:
        desk.answer_dialog(DIALOG, "Escape")
    desk.session(state="idle")
    assert [ask["state"] for ask in desk.gateway.client.asks(state=None)] == ([] if config else ["withdrawn"])
    assert not (desk.project / "made.txt").exists()


def test_esc_while_the_model_answers_leaves_the_session_idle(workstation):
    desk = workstation("claude")
    desk.model.may_answer.clear()
    desk.open_terminal()
    desk.session(state="working")
    desk.until(desk.model.asked.is_set, "a request to the model")
    desk.answer_dialog("esc to interrupt", "Escape")
    desk.session(state="idle")


def test_the_asks_of_parallel_calls_stay_open_and_can_be_answered(workstation, tmp_path):
    for name in ("first", "second"):
        (tmp_path / name).write_text(f"text of {name}")
    calls = [("Read", {"file_path": f"../{name}"}) for name in ("first", "second")]
    desk = at_dialog(workstation, calls, dialog="1 of 2")
    desk.until(lambda: len(desk.gateway.client.asks()) == 2, "both asks")
    refused, spared = (
        ("first", "second") if re.search(r"Read\(.*first\)", desk.tmux("capture-pane", "-p")) else ("second", "first")
    )
    choose(desk, "No", COMMENT)
    [ask] = desk.until(lambda: len(left := desk.gateway.client.asks()) == 1 and left, "one ask to be withdrawn")
    assert ask["text"].endswith(spared)
    desk.session(state="waiting")
    desk.gateway.client.answer(ask["id"], "allow")
    model_is_told(desk, f"text of {spared}")
    assert not any(f"text of {refused}" in request for request in desk.model.requests)


def test_the_same_command_is_asked_anew_after_a_no(workstation):
    desk = at_dialog(workstation, [bash("echo ran >> made.txt")] * 2)
    first = desk.ask()
    choose(desk, "No", COMMENT)
    [second] = desk.until(lambda: first not in (left := desk.gateway.client.asks()) and left, "the second ask alone")
    assert state_of(desk, first) == "withdrawn"
    desk.gateway.client.answer(second["id"], "allow")
    model_is_told(desk)
    assert (desk.project / "made.txt").read_text() == "ran\n"


def with_a_subagent(desk, *calls_beside):
    def script(sent, results):
        if results:
            return desk.model.text
        if PROMPT not in json.dumps(json.loads(sent)["messages"][0]):
            return bash("echo subagent >> made.txt")
        return [("Agent", {"description": "Help", "prompt": "Do your part"}), *calls_beside]

    desk.model.script = script
    desk.open_terminal()


def test_a_subagent_s_ask_outlives_a_no_to_the_same_command(workstation):
    desk = workstation("claude", "[asks.hold_s]\nclaude_subagent = 300")
    with_a_subagent(desk, bash("echo subagent >> made.txt"))
    desk.until(lambda: len(desk.gateway.client.asks()) == 2 and desk.shows(DIALOG), "both asks")
    choose(desk, "No", COMMENT)
    model_is_told(desk)
    [ask] = desk.until(lambda: len(left := desk.gateway.client.asks()) == 1 and left, "one ask to be withdrawn")
    desk.gateway.client.answer(ask["id"], "allow")
    desk.session(state="done")
    assert (desk.project / "made.txt").read_text() == "subagent\n"


def test_a_no_with_a_comment_to_a_subagent_ends_the_amber(workstation):
    desk = workstation("claude")
    with_a_subagent(desk)
    desk.until(lambda: desk.shows(DIALOG), "the dialog")
    desk.session(state="waiting")
    desk.model.may_answer.clear()
    choose(desk, "No", COMMENT)
    desk.session(state="working")


def test_a_question_is_answered_by_whoever_is_first(workstation):
    desk = workstation("claude")
    parts = {"question": "Which parts?", "header": "Parts", "multiSelect": True}
    parts["options"] = [{"label": label, "description": "-"} for label in ("Auth", "Logs, all of them", "Mail")]
    one, two = (("AskUserQuestion", {"questions": asked}) for asked in ([QUESTION], [QUESTION, parts]))
    desk.model.play(two, one, one)
    desk.open_terminal()

    desk.until(lambda: desk.shows("Which database?"), "the dialog")
    answers = {"Which database?": "DuckDB 吧", "Which parts?": "Auth, Logs, all of them"}
    desk.gateway.client.answer(desk.ask()["id"], answers=answers)
    model_is_told(desk, "DuckDB 吧")
    model_is_told(desk, "Auth, Logs, all of them")

    at_keyboard = desk.ask()
    desk.until(lambda: not desk.shows("Submit"), "the first dialog to clear")
    desk.model.may_answer.clear()
    desk.answer_dialog("❯ 1. Postgres", "Enter")
    desk.session(state="working")
    with pytest.raises(Conflict, match="withdrawn"):
        desk.gateway.client.answer(at_keyboard["id"], text="SQLite")

    desk.model.may_answer.set()
    declined = desk.ask()
    desk.answer_dialog("esc to cancel", "Escape")
    desk.session(state="idle")
    assert state_of(desk, declined) == "withdrawn"


def test_a_rule_is_kept_as_it_was_shown(workstation):
    desk = workstation("claude")
    settings, client = desk.project / ".claude/settings.local.json", desk.gateway.client
    commands = ("git init -q a", "git init -q b", "python3 -c 1", "python3 -c 1", "sudo -n true")
    desk.model.play(*map(bash, commands))
    desk.open_terminal()

    wide = desk.ask()
    assert wide["rules"]["session"] == "Bash(git init *)"
    client.answer(wide["id"], "allow", remember="session")
    exact = desk.ask()
    assert (desk.project / "b/.git").exists()
    assert not settings.exists()

    assert exact["rules"]["always"] == "Bash(python3 -c 1), saved in .claude/settings.local.json"
    client.answer(exact["id"], "allow", remember="always")
    privileged = desk.ask()
    assert json.loads(settings.read_text()) == {"permissions": {"allow": ["Bash(python3 -c 1)"]}}
    assert (privileged["text"], privileged["risk"], privileged["rules"]) == ("sudo -n true", "L4", {})


def test_a_plan_that_is_sent_back_with_a_comment_ends_the_amber(workstation):
    desk = workstation("claude")
    desk.env["ENABLE_TOOL_SEARCH"] = "false"

    def script(sent, results):
        plan = re.search(r"/[^\s\"\\]*/plans/[\w-]+\.md", sent)
        steps = [("Write", {"file_path": plan[0], "content": "Add a table"}), ("ExitPlanMode", {})]
        return steps[len(results)] if len(results) < len(steps) else desk.model.text

    desk.model.script = script
    desk.open_terminal(["claude", "--permission-mode", "plan", PROMPT])
    ask = desk.ask()
    desk.until(lambda: desk.shows("❯ 1. "), "the dialog")
    desk.model.may_answer.clear()
    choose(desk, "Tell Claude.*|No.*", COMMENT, opens_field=None)
    model_is_told(desk)
    desk.session(state="working")
    assert (ask["kind"], state_of(desk, ask)) == ("plan", "withdrawn")
