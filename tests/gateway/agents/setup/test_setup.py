import json
import stat
import subprocess

import pytest

from gateway.agents.registry import CLIS
from gateway.agents.setup.steps import plan_steps
from gateway.home import Home
from host.base.errors import Conflict

CLAUDE = ".claude/settings.json"
EVERY_CLI = [word for agent in CLIS.values() for word in ("--only", agent.name)]
THEIRS = {
    "model": "opus",
    "env": {"API_KEY": "sk-private", "NAME": "小明"},
    "hooks": {
        "Stop": [{"hooks": [{"type": "command", "command": f"notify {n}"}]} for n in range(49)],
        "PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "gateway hook claude && it's"}]}],
        "PreCompact": [],
    },
    "theme": "dark",
}


def commands(path, event):
    return [entry["command"] for group in json.loads(path.read_bytes())["hooks"][event] for entry in group["hooks"]]


def test_installing_twice_and_undoing_keeps_everything_foreign(owner):
    path = owner.save(CLAUDE, json.dumps(THEIRS))
    original = owner.files()

    owner.setup("--yes")
    installed = owner.files()
    assert commands(path, "Stop")[:-1] == [f"notify {n}" for n in range(49)]
    assert "gateway hook claude" in commands(path, "Stop")[-1]
    assert json.loads(path.read_bytes())["env"] == THEIRS["env"]
    assert installed[f"{CLAUDE}.andon-backup"] == original[CLAUDE]

    assert "unchanged" in owner.setup().stdout
    assert owner.files() == installed
    owner.setup("--undo", "--yes")
    assert owner.files() == original


def test_undo_keeps_what_the_owner_changed_since(owner):
    path = owner.save(CLAUDE, THEIRS)
    owner.setup("--yes")
    settings = json.loads(path.read_bytes()) | {"theme": "light"}
    settings["hooks"]["SessionEnd"][0]["hooks"].append({"type": "command", "command": "mine"})
    owner.save(CLAUDE, settings)

    owner.setup("--undo", "--yes")
    added = {"SessionEnd": [{"hooks": [{"type": "command", "command": "mine"}]}]}
    assert json.loads(path.read_bytes()) == THEIRS | {"theme": "light", "hooks": THEIRS["hooks"] | added}


def test_undo_removes_the_files_that_setup_made(owner):
    owner.setup("--yes", *EVERY_CLI)
    assert len(owner.files()) == len(CLIS) + 1  # Copilot has its status line in another file than its hooks
    owner.setup("--undo", "--yes")
    assert owner.files() == {}


def test_a_linked_file_keeps_its_link_mode_and_indentation(owner):
    real = owner.save("dotfiles/claude.json", json.dumps(THEIRS, indent="\t"))
    real.chmod(0o640)
    link = owner.home / CLAUDE
    link.parent.mkdir()
    link.symlink_to("../dotfiles/claude.json")

    owner.setup("--yes")
    assert link.is_symlink()
    assert stat.S_IMODE(real.stat().st_mode) == 0o640
    assert '\n\t\t"PermissionRequest"' in real.read_text()
    assert [path.name for path in real.parent.iterdir()] == ["claude.json"]
    owner.setup("--undo", "--yes")
    assert link.is_symlink()
    assert json.loads(real.read_bytes()) == THEIRS


@pytest.mark.parametrize(
    "content",
    [
        '{"model": "opus",}',
        '{\n  // mine\n  "model": "opus"\n}',
        '{"hooks": []}',
        '{"hooks": {"Stop": "notify"}}',
        "[]",
    ],
)
def test_an_unparsable_file_is_named_and_left_alone_and_the_others_are_done(owner, content):
    path = owner.save(CLAUDE, content)
    before = path.read_bytes()
    codex = owner.save(".codex/hooks.json", "{}")

    assert str(path) in owner.setup("--yes", exit_code=1).stderr
    assert path.read_bytes() == before
    assert len(commands(codex, "Stop")) == 1


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ('{\r\n    "name": "小明"\r\n}\r\n', "utf-8"),
        ('{"name": "小明"}', "utf-8-sig"),
        ('{"name": "小明"}', "utf-16"),
        ("", "utf-8"),
        (" \n", "utf-8-sig"),
    ],
)
def test_a_file_as_editors_save_it_gets_hooks_and_comes_back_byte_for_byte(owner, text, encoding):
    path = owner.save(CLAUDE, text.encode(encoding))
    owner.setup("--yes")
    written = path.read_bytes().decode(encoding)
    assert json.loads(written).get("name") == ("小明" if text.strip() else None)
    assert len(commands(path, "PermissionRequest")) == 1
    assert written.count("\r\n") == (written.count("\n") if "\r\n" in text else 0)
    owner.setup("--undo", "--yes")
    assert path.read_bytes() == text.encode(encoding)


def test_it_shows_the_change_and_writes_only_after_a_yes(owner):
    path = owner.save(CLAUDE, THEIRS)
    owner.save(".codex/config.toml", "")
    before = owner.files()

    shown = owner.setup(typed="n\n", exit_code=1).stdout
    assert f"+++ {path}" in shown
    assert '+    "PermissionRequest": [' in shown
    assert "sk-private" not in shown
    assert "--yes" in owner.setup(exit_code=1).stderr
    assert owner.files() == before

    assert owner.setup(typed="y\n").stdout.count("[y/N]") == 1
    assert owner.files().keys() - before.keys() == {f"{CLAUDE}.andon-backup", ".codex/hooks.json"}


def test_a_file_that_changes_while_the_owner_reads_the_diff_is_not_overwritten(owner):
    path = owner.save(CLAUDE, "{}")
    [step, *_] = plan_steps([CLIS["claude"]], owner.home, Home(owner.gateway_home), undo=False, mcp=False)
    change = step.change
    path.write_text('{"theme": "light"}')
    with pytest.raises(Conflict, match="changed in the meantime"):
        change.apply()
    assert path.read_text() == '{"theme": "light"}'


def test_only_installed_clis_are_set_up(owner):
    assert "--only" in owner.setup("--yes", exit_code=1).stderr
    assert "claude, codex" in owner.setup("--only", "cursor", exit_code=1).stderr
    (owner.bin / "codex").touch(0o755)
    items = json.loads(owner.setup("--yes", "--json").stdout)["items"]
    assert {(item["agent"], item["outcome"]) for item in items} == {("codex", "installed")}
    assert [item["part"] for item in items] == ["hooks", "agent"]
    assert "/hooks" in items[0]["next_step"]


def test_each_cli_s_own_variable_moves_its_file(owner):
    owner.env |= {agent.home.variable: str(owner.home / agent.name) for agent in CLIS.values()}
    owner.setup("--yes", *EVERY_CLI)
    assert owner.files().keys() == {
        "claude/settings.json",
        "codex/hooks.json",
        "gemini/.gemini/settings.json",
        "pi/extensions/andon.ts",
        "opencode/opencode/plugins/andon.js",
        "copilot/hooks/andon.json",
        "copilot/settings.json",
    }


def test_a_new_home_replaces_our_hook_in_place(owner):
    path = owner.save(".codex/hooks.json", "")
    owner.setup("--yes")
    settings = json.loads(path.read_bytes())
    settings["hooks"]["Stop"].append({"hooks": [{"type": "command", "command": "mine"}]})
    owner.save(".codex/hooks.json", settings)

    owner.env["GATEWAY_HOME"] = str(owner.home / "elsewhere")
    owner.setup("--yes")
    ours, theirs = commands(path, "Stop")
    assert ours.endswith("elsewhere")
    assert theirs == "mine"


def test_a_stranger_s_file_with_our_name_is_neither_overwritten_nor_removed(owner):
    path = owner.save(".pi/agent/extensions/andon.ts", "// mine\n")
    assert str(path) in owner.setup("--yes", exit_code=1).stderr
    owner.setup("--undo", "--yes")
    assert path.read_text() == "// mine\n"


@pytest.mark.gateway_process
def test_the_installed_command_survives_a_shell_and_loads_nothing_from_the_project(owner):
    owner.gateway_home.mkdir()
    owner.setup("--yes", "--only", "claude")
    for name in ("gateway/__init__.py", "json.py"):
        owner.save(f"project/{name}", "raise SystemExit(2)")

    [command] = commands(owner.home / CLAUDE, "Stop")
    payload = '{"hook_event_name": "Stop", "session_id": "s"}'
    project = owner.home / "project"
    subprocess.run(command, shell=True, check=True, input=payload, text=True, cwd=project, env={"PYTHONPATH": "."})
    [spooled] = (owner.gateway_home / "spool").glob("*.json")
    assert json.loads(spooled.read_bytes())["state"] == "done"
