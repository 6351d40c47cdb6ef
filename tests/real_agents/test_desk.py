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
    reason = "that name is taken" if decision == "deny" else None
    desk.gateway.client.answer(ask["id"], decision, reason)
    desk.session(state="done")
    assert not reason or any(reason in request for request in desk.model.requests)
    assert (desk.project / "made.txt").exists() == (decision == "allow")


def test_codex_s_request_says_when_it_would_run_in_another_folder(workstation, tmp_path):
    desk = workstation("codex", HOLD_ALL)
    tool, arguments = desk.profile.shell_call("touch made.txt")
    desk.model.call = (tool, arguments | {"workdir": str(tmp_path)})
    desk.start()
    assert desk.ask()["text"] == f"# in {tmp_path}\ntouch made.txt"
