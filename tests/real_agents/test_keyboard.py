"""The CLIs' own dialogs, in a terminal, with Andon's hooks installed."""

import pytest

from gateway.client import Conflict

DIALOGS = {
    "claude": "Do you want to proceed?",
    "codex": "Would you like to run the following command?",
    "gemini": "Allow once",
    "opencode": "Permission required",
    "copilot": "Do you want to run this command?",
}


def prompted(workstation, cli, config=""):
    desk = workstation(cli, config)
    desk.model.call = desk.profile.shell_call("touch made.txt")
    desk.open_terminal()
    return desk


@pytest.mark.parametrize("cli", ["codex", "gemini", "opencode", "copilot"])
def test_a_prompt_that_is_not_held_is_amber_until_the_keyboard_answers(workstation, cli):
    desk = prompted(workstation, cli, "[asks.hold_s]\nopencode = 0")
    session = desk.session(state="waiting")
    assert "touch made.txt" in session["detail"]
    assert session["tmux_pane"] == "%0"
    desk.answer_dialog(DIALOGS[cli], "Enter")
    desk.session(state="done")
    assert (desk.project / "made.txt").exists()
    assert desk.gateway.client.asks(state=None) == []


@pytest.mark.parametrize("cli", ["claude", "opencode"])
def test_an_answer_at_the_keyboard_withdraws_a_held_ask(workstation, cli):
    desk = prompted(workstation, cli)
    ask = desk.ask()
    desk.answer_dialog(DIALOGS[cli], "Enter")
    desk.session(state="done")
    assert (desk.project / "made.txt").exists()
    assert desk.gateway.client.get_ask(ask["id"])["state"] == "withdrawn"


@pytest.mark.parametrize(("key", "state"), [("Enter", "working"), ("Escape", "idle")])
def test_the_desk_cannot_answer_after_opencode_s_keyboard(workstation, key, state):
    desk = workstation("opencode")
    desk.model.call = desk.profile.shell_call("until [ -e finish ]; do sleep 0.1; done")
    desk.open_terminal()
    ask = desk.ask()
    desk.answer_dialog(DIALOGS["opencode"], key)
    desk.session(state=state)
    with pytest.raises(Conflict, match="withdrawn"):
        desk.gateway.client.answer(ask["id"], "allow")


def test_codex_shows_its_own_dialog_when_the_hold_ends(workstation):
    desk = prompted(workstation, "codex", "[asks.hold_s]\ncodex = 1")
    desk.answer_dialog(DIALOGS["codex"], "Escape")
    desk.session(state="idle", detail="interrupted")
    assert [ask["state"] for ask in desk.gateway.client.asks(state=None)] == ["expired"]


def test_codex_s_auto_review_is_left_to_itself(workstation):
    desk = workstation("codex", "[asks.hold_s]\ncodex = 120")
    desk.model.call = desk.profile.shell_call("touch made.txt")
    assert desk.run("-c", 'approvals_reviewer="auto_review"') == 0
    assert any("Automatic approval review" in result for result in desk.model.tool_results)
    assert desk.gateway.client.asks(state=None) == []
