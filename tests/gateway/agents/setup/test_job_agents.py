"""`gateway setup` lets the CLIs that it finds take jobs."""

import json
import shutil
import stat
import tomllib

import pytest

from gateway import config
from gateway.agents.accounts import accounts_of
from tests.gateway.agents.clis.runs import RECORDINGS
from tests.support.gateways import InProcessGateway

THEIRS = '# 我的网关\nhost = "desk"   # mine\n\n[agents.echo]\ndriver = "command"\ncommand = ["cat"]\n\n[sessions]\n'


def install(folder, *names):
    for name in names:
        (folder / name).write_text(f"#!/usr/bin/env its-node\ncat '{RECORDINGS / name}/success.ndjson'\n")
        (folder / name).chmod(0o755)


def agents(path):
    return tomllib.loads(path.read_text(encoding="utf-8-sig")).get("agents", {})


@pytest.fixture
def settings(owner):
    install(owner.bin, "claude", "codex")
    owner.gateway_home.mkdir()
    return owner.gateway_home / "gateway.toml"


def test_a_cli_takes_jobs_from_a_gateway_whose_path_has_neither_it_nor_its_interpreter(owner, monkeypatch):
    monkeypatch.undo()
    install(owner.bin, "claude")
    (owner.bin / "its-node").symlink_to(shutil.which("sh"))
    owner.save(".gemini/settings.json", {})  # a folder, and no program
    shown = owner.setup("--yes").stdout
    assert "+[agents.claude]" in shown and "[sessions]" not in shown

    path = owner.gateway_home / "gateway.toml"
    assert agents(path) == {"claude": {"driver": "claude", "command": [str(owner.bin / "claude")]}}
    assert "# discover = true" in path.read_text()
    assert [stat.S_IMODE(made.stat().st_mode) for made in (owner.gateway_home, path)] == [0o700, 0o600]
    with InProcessGateway(owner.gateway_home, path.read_text()) as gateway:
        job = gateway.client.run("hello")
    assert (job["agent"], job["state"], job["result"]) == ("claude", "done", "All done.")


@pytest.mark.parametrize(
    "saved",
    [THEIRS, THEIRS.rstrip(), "\ufeff" + THEIRS.replace("\n", "\r\n"), ""],
    ids=["plain", "no_last_line_end", "from_notepad", "empty"],
)
def test_installing_twice_and_undoing_gives_back_every_byte(owner, settings, saved):
    settings.write_bytes(saved.encode())
    owner.setup("--yes")
    installed = settings.read_bytes()
    assert installed.startswith(saved.encode()) and installed.count(b"\r") in (0, installed.count(b"\n"))
    assert config.load(settings).agents.keys() - {"echo"} == {"claude", "codex"}

    steps = json.loads(owner.setup("--yes", "--json").stdout)["items"]
    assert [step["outcome"] for step in steps if step["part"] == "agent"] == ["unchanged", "unchanged"]
    assert settings.read_bytes() == installed
    owner.setup("--undo", "--yes")
    assert settings.read_bytes() == saved.encode()


def test_an_agent_of_the_owner_s_is_neither_doubled_nor_removed(owner, settings):
    saved = '[agents.opus]\ndriver = "claude"\n\n[agents.codex]\ndriver = "acp"\ncommand = ["codex-acp"]\n'
    settings.write_text(saved)
    for flags in ([], ["--undo"]):
        owner.setup("--yes", *flags)
        assert settings.read_text() == saved


@pytest.mark.parametrize(
    "edit",
    [
        lambda text: text + 'model = "big"\n',
        lambda text: text + '\n[agents.codex.env]\nA = "1"\n',
        lambda text: text.replace("bin/codex", "bin/my-codex"),
        lambda text: text + '\n[routes.ci]\nsource = "mqtt"\naction = "job"\nagent = "codex"\n',
    ],
    ids=["a_key", "a_table", "its_command", "a_route_to_it"],
)
def test_undo_keeps_an_agent_that_the_owner_has_made_their_own(owner, settings, edit):
    owner.setup("--yes")
    settings.write_text(edit(settings.read_text()))
    theirs = agents(settings)["codex"]
    for flags in ([], ["--undo"]):
        owner.setup("--yes", *flags)
    assert agents(settings) == {"codex": theirs}


def test_setup_follows_a_cli_that_has_moved(owner, settings):
    owner.setup("--yes")
    moved = owner.bin.rename(owner.bin.with_name('new "bin" 新'))
    owner.env["PATH"] = str(moved)
    owner.setup("--yes")
    assert [agent["command"] for agent in agents(settings).values()] == [[f"{moved}/claude"], [f"{moved}/codex"]]
    owner.setup("--undo", "--yes")
    assert agents(settings) == {}


def test_a_second_account_gets_an_agent_of_its_own_and_its_undo_spares_the_first(owner, settings):
    def for_work(*flags):
        owner.env["CLAUDE_CONFIG_DIR"] = folder
        owner.setup("--yes", "--only", "claude", *flags)
        del owner.env["CLAUDE_CONFIG_DIR"]

    folder = str(owner.home / '.claude "Work"')
    owner.setup("--yes")
    first = settings.read_bytes()
    for _ in range(2):
        for_work()
    accounts = accounts_of(config.load(settings).agents, "desk")
    assert {name: each.folder for name, each in accounts.items()} == {"claude": "", "codex": "", "claude-work": folder}
    for_work("--undo")
    assert settings.read_bytes() == first

    for_work()
    assert f"CLAUDE_CONFIG_DIR='{folder}' gateway setup --undo" in owner.setup("--yes", "--undo").stdout
    for_work("--undo")
    assert agents(settings) == {}


def test_a_folder_that_is_moved_for_good_is_no_second_account(owner, settings):
    owner.env["CLAUDE_CONFIG_DIR"] = str(owner.home / ".config/claude")
    for _ in range(2):
        owner.setup("--yes")
    assert agents(settings).keys() == {"claude", "codex"}


def test_the_owner_s_agent_for_another_account_leaves_room_for_the_usual_one(owner, settings, monkeypatch):
    settings.write_text('[agents.work]\ndriver = "claude"\nenv = { CLAUDE_CONFIG_DIR = "~/.claude-work" }\n')
    owner.setup("--yes", "--only", "claude")
    owner.env["CLAUDE_CONFIG_DIR"] = folder = str(owner.home / ".claude-work")
    owner.setup("--yes", "--only", "claude")
    monkeypatch.setenv("HOME", str(owner.home))
    loaded = config.load(settings).agents
    assert {name: agent.env for name, agent in loaded.items()} == {"work": {"CLAUDE_CONFIG_DIR": folder}, "claude": {}}


def test_declining_makes_no_home(owner):
    install(owner.bin, "claude")
    owner.setup(typed="n\n", exit_code=1)
    assert not owner.gateway_home.exists()


@pytest.mark.parametrize(
    ("saved", "complaint"),
    [
        ("[agents", "is not TOML"),
        ("agents = 3", "a table for each agent"),
        ('agents = {echo = {driver = "command", command = ["cat"]}}', "as [agents.NAME] tables"),
    ],
)
def test_a_file_that_cannot_take_an_agent_is_left_and_the_hooks_still_go_in(owner, settings, saved, complaint):
    settings.write_text(saved)
    assert complaint in owner.setup("--yes", exit_code=1).stderr
    assert settings.read_text() == saved and ".claude/settings.json" in owner.files()
