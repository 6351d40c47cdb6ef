"""A real CLI asks, and a person answers from somewhere else than its keyboard."""

import pytest

HOLD_ALL = "[asks.hold_s]\ncodex = 120\ncopilot = 120"


@pytest.mark.parametrize("decision", ["allow", "deny"])
@pytest.mark.parametrize("cli", ["claude", "codex", "opencode", "copilot"])
def test_an_answer_decides_a_request_in_a_terminal(workstation, cli, decision):
    desk = workstation(cli, HOLD_ALL)
    desk.model.call = desk.profile.shell_call("touch made.txt")
    desk.open_terminal()
    ask = desk.ask()
    assert ask["text"] == "touch made.txt"
    desk.gateway.client.answer(ask["id"], decision)
    # OpenCode ends the turn at a denial. The others tell the model, which then finishes.
    desk.session(state="idle" if (cli, decision) == ("opencode", "deny") else "done")
    assert (desk.project / "made.txt").exists() == (decision == "allow")


def test_codex_s_request_says_when_it_would_run_in_another_folder(workstation, tmp_path):
    desk = workstation("codex", HOLD_ALL)
    tool, arguments = desk.profile.shell_call("touch made.txt")
    desk.model.call = (tool, arguments | {"workdir": str(tmp_path)})
    desk.start()
    assert desk.ask()["text"] == f"# in {tmp_path}\ntouch made.txt"
