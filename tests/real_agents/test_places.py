"""A real CLI's request names the folder in which it would act, and all that it would change."""

import pytest

from tests.real_agents.test_desk import HOLD_ALL


@pytest.mark.parametrize("cli", ["codex", "opencode"])
def test_a_command_that_brings_its_own_folder(workstation, cli):
    desk = workstation(cli, HOLD_ALL)
    (data := desk.project / "data").mkdir()
    tool, arguments = desk.profile.shell_call("touch made.txt")
    desk.model.call = (tool, arguments | {"workdir": str(data)})
    desk.open_terminal()
    ask = desk.ask()
    assert (ask["text"], ask["folder"]) == ("# in data\ntouch made.txt", str(data))
    desk.gateway.client.answer(ask["id"], "allow")
    desk.until((data / "made.txt").exists, "the file")


@pytest.mark.parametrize(
    ("cli", "tool", "path_argument", "text_argument"),
    [("opencode", "write", "filePath", "content"), ("copilot", "create", "path", "file_text")],
)
def test_a_new_file_has_added_lines_and_no_others(workstation, cli, tool, path_argument, text_argument):
    desk = workstation(cli, HOLD_ALL)
    desk.model.call = (tool, {path_argument: str(desk.project / "list.md"), text_argument: "- milk\n- eggs"})
    desk.open_terminal()
    ask = desk.ask()
    assert ask["text"] == "edit list.md (+2 -0 lines)"
    assert [line for line in ask["detail"].split("\n") if line.startswith(("+", "-"))] == ["+- milk", "+- eggs"]
