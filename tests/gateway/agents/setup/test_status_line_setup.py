import json

import pytest

from gateway.agents.registry import CLIS
from gateway.agents.setup.diagnosis import status_line_obstacles
from tests.gateway.hook.status_lines import kept, payload, run_line
from tests.support.commands import run_command

FILES = {"claude": ".claude/settings.json", "copilot": ".copilot/settings.json"}
MINE = {"type": "command", "command": "echo \"it's\" 家 '}' # mine", "padding": 2, "refreshInterval": 5}


def line_in(path, key="statusLine"):
    return json.loads(path.read_bytes())[key]


def prints(owner, path, key="statusLine"):
    return run_line(line_in(path, key)["command"], payload(), HOME=str(owner.home))[0].decode()


def obstacles(owner, cli, *projects):
    return [*status_line_obstacles(CLIS[cli], owner.home, owner.gateway_home, projects)]


@pytest.mark.parametrize("cli", FILES)
@pytest.mark.parametrize(
    "settings",
    [{"statusLine": MINE, "z": 1}, {"z": 1}, {"statusLine": None}, {"statusLine": {"padding": 1, "command": " "}}],
    ids=["a line", "none", "null", "blank"],
)
def test_it_wraps_once_and_undoes_byte_for_byte(owner, cli, settings):
    path = owner.save(FILES[cli], json.dumps(settings, indent="\t").replace("\n", "\r\n"))
    owner.gateway_home.mkdir()
    original, had = owner.files(), settings.get("statusLine") or {}

    owner.setup("--yes")
    installed = owner.files()
    assert line_in(path) == {"type": "command"} | had | {"command": line_in(path)["command"]}
    assert prints(owner, path) == ("it's 家 }\n" if had is MINE else "")
    assert kept(owner.gateway_home) and not obstacles(owner, cli)
    owner.setup("--yes")
    assert owner.files() == installed
    owner.setup("--undo", "--yes")
    assert owner.files() == original


@pytest.mark.parametrize("cli", FILES)
def test_it_follows_a_changed_line_and_a_moved_andon(owner, cli):
    path = owner.save(FILES[cli], {"statusLine": MINE})
    owner.setup("--yes")
    owner.save(FILES[cli], json.loads(path.read_bytes()) | {"statusLine": MINE | {"command": "echo new"}})
    assert "gateway setup" in obstacles(owner, cli)[0][1]
    owner.setup("--yes")
    owner.save(FILES[cli], path.read_text().replace("echo new", "echo newer"))

    owner.gateway_home = owner.home.with_name("moved")
    owner.gateway_home.mkdir()
    owner.env["GATEWAY_HOME"] = str(owner.gateway_home)
    assert obstacles(owner, cli)
    owner.setup("--yes")
    assert prints(owner, path) == "newer\n" and kept(owner.gateway_home)
    assert line_in(path)["command"].count("status-line") == 1
    owner.setup("--undo", "--yes")
    assert json.loads(path.read_bytes()) == {"statusLine": MINE | {"command": "echo newer"}}


@pytest.mark.parametrize("command", ["echo 'a'\r\necho 家\r\n", "echo a \\", "eval 'echo a'", "eval 'a' # as written"])
def test_any_text_comes_back_after_each_round(owner, command):
    path = owner.save(FILES["claude"], {"statusLine": MINE | {"command": command}})
    for _ in range(2):
        owner.setup("--yes", "--only", "claude")
        assert prints(owner, path) == run_line(command, payload())[0].decode()
        owner.save(FILES["claude"], json.loads(path.read_bytes()) | {"theme": "dark"})
        owner.setup("--undo", "--yes", "--only", "claude")
        assert line_in(path)["command"] == command


def test_it_can_be_left_out(owner):
    path = owner.save(FILES["claude"], {"statusLine": MINE})
    owner.setup("--yes", "--no-status-line")
    assert line_in(path) == MINE and line_in(path, "hooks")


def test_a_wrapper_that_was_edited_is_named_and_left_alone(owner):
    path = owner.save(FILES["copilot"], {"statusLine": MINE})
    owner.setup("--yes")
    edited = owner.save(FILES["copilot"], path.read_text().replace(" || cat", "")).read_bytes()
    for arguments in ((), ("--undo",)):
        assert "leave only your own command" in owner.setup("--yes", *arguments, exit_code=1).stderr
        assert path.read_bytes() == edited


@pytest.mark.parametrize("command", ["~/my (own)/line", "$HOME/my (own)/line", "${UNSET:-HOME}/my (own)/line"])
def test_copilot_s_script_may_have_any_path_and_its_old_key(owner, command):
    owner.save("my (own)/line", "#!/bin/sh\necho mine").chmod(0o700)
    path = owner.save(FILES["copilot"], {"status_line": {"command": command.replace("-HOME", f"-{owner.home}")}})
    original = owner.files()
    for _ in range(2):
        owner.setup("--yes")
        assert prints(owner, path, "status_line") == "mine\n"
    assert "statusLine" not in path.read_text()
    owner.setup("--undo", "--yes")
    assert owner.files() == original


def test_doctor_says_where_no_figures_can_come(owner):
    owner.setup("--yes", "--only", "claude", "--only", "copilot")
    ours = owner.home / FILES["copilot"]
    owner.save(FILES["copilot"], json.loads(ours.read_bytes()) | {"footer": {"showCustom": False}})
    theirs = owner.save("shop/.claude/settings.json", {"statusLine": MINE})

    def warnings():
        items = json.loads(run_command("doctor", "--json", env=owner.env, cwd=owner.home / "shop").stdout)["items"]
        return {item["subject"]: item["detail"] for item in items if "status line" in item["subject"]}

    assert warnings() == {
        "claude's status line": f"{theirs} sets another, so it reports no quotas, context use or cost in that project",
        "copilot's status line": f"footer.showCustom is false in {ours}, so it reports no context use",
    }
    owner.save("shop/.claude/settings.local.json", {"statusLine": line_in(owner.home / FILES["claude"])})
    assert warnings().keys() == {"copilot's status line"}
