"""`gateway setup` gives each CLI the MCP server and the skill, in that CLI's own format."""

import json
import tomllib

import pytest
import yaml

from gateway.agents.registry import PROGRAMS
from host.knowledge.settings import SkillSettings
from host.knowledge.skills.library import SkillLibrary

EVERY_CLI = [word for name in PROGRAMS for word in ("--only", name)]
CODEX, HERMES = ".codex/config.toml", ".hermes/config.yaml"
THEIRS = {
    ".claude.json": {"numStartups": 7, "mcpServers": {"mine": {"command": "mine", "env": {"KEY": "sk-private"}}}},
    CODEX: "# mine\nmodel = 'o9'  # 小明's choice\n\n"
    '[mcp_servers.mine]\ncommand = "mine"\n\n[features]\nplugins = false\n',
    ".gemini/settings.json": '{"theme": "dark", "mcpServers": {}}',
    ".config/opencode/opencode.json": '{\n\t"model": "mine"\n}\n',
    ".copilot/mcp-config.json": '{"mcpServers": {"mine": {"command": "mine"}}}',
    HERMES: "# mine\nmodel: 'o9'  # 小明's choice\n"
    "voice: off\ntoolsets:\n  - web\nmcp_servers:\n  mine:\n    command: mine\n",
}
PARSERS = {".json": json.loads, ".toml": tomllib.loads, ".yaml": yaml.safe_load}


def parsed(path):
    return PARSERS[path.suffix](path.read_bytes().decode("utf-8-sig"))


def servers(path):
    settings = parsed(path)
    return settings.get("mcpServers") or settings.get("mcp_servers") or settings.get("mcp") or {}


def set_up(owner, *arguments, **options):
    return owner.setup("--yes", *arguments, mcp=True, **options)


def test_every_cli_gets_the_server_and_undo_returns_each_file_byte_for_byte(owner):
    paths = [owner.save(name, text) for name, text in THEIRS.items()]
    original = owner.files()

    shown = owner.setup(*EVERY_CLI, typed="y\n", mcp=True).stdout
    assert "sk-private" not in shown
    assert shown.count("name: andon") == 1
    for path in paths:
        entry = servers(path)["andon"]
        command = [entry["command"], *entry["args"]] if "args" in entry else entry["command"]
        assert command[1:5] == ["-EP", "-m", "gateway", "mcp"]
        assert command[-2:] == ["--home", str(owner.gateway_home)]
    assert sum("mine" in servers(path) for path in paths) == 4
    installed = owner.files()
    for name in (CODEX, HERMES):
        assert set(THEIRS[name].splitlines()) <= set(installed[name].decode().splitlines())
    assert "hooks" in parsed(owner.home / ".gemini/settings.json")

    assert {item["outcome"] for item in json.loads(set_up(owner, "--json").stdout)["items"]} == {"unchanged"}
    assert owner.files() == installed
    set_up(owner, "--undo")
    assert owner.files() == original


def test_undo_leaves_nothing_of_what_setup_made(owner):
    set_up(owner, *EVERY_CLI)
    assert sum(name.endswith("skills/andon/SKILL.md") for name in owner.files()) == len(PROGRAMS)
    set_up(owner, "--undo")
    assert owner.files() == {}
    assert not list(owner.home.rglob("andon"))


def test_the_skill_is_one_that_a_reader_of_skills_accepts(owner):
    set_up(owner, "--only", "pi")
    library = SkillLibrary(owner.home / ".pi/agent/skills", SkillSettings())
    assert library.problems() == []
    assert "send_message" in library.get("andon").instructions


@pytest.mark.parametrize(("name", "addition"), [(CODEX, "\n[tui]\nbell = true\n"), (HERMES, "tui:\n  bell: true\n")])
def test_undo_keeps_what_the_owner_changed_since(owner, name, addition):
    path = owner.save(name, THEIRS[name])
    expected = parsed(path) | {"tui": {"bell": True}}
    set_up(owner)
    owner.save(name, path.read_text() + addition)
    set_up(owner, "--undo")
    assert parsed(path) == expected
    assert "# 小明's choice" in path.read_text()


def test_a_new_home_changes_the_command_and_keeps_the_owner_s_settings_in_our_entry(owner):
    path = owner.save(CODEX, "")
    set_up(owner)
    owner.save(CODEX, path.read_text().replace("tool_timeout_sec = 3660", "tool_timeout_sec = 5\nenabled = false"))
    owner.env["GATEWAY_HOME"] = str(owner.home / "elsewhere")
    set_up(owner)
    entry = servers(path)["andon"]
    assert (entry["args"][-1], entry["tool_timeout_sec"], entry["enabled"]) == (owner.env["GATEWAY_HOME"], 5, False)


@pytest.mark.parametrize(
    ("name", "text", "encoding"),
    [
        (CODEX, THEIRS[CODEX].replace("\n", "\r\n"), "utf-8-sig"),
        (CODEX, 'mcp_servers = { mine = { command = "mine" } }', "utf-8"),
        (CODEX, '[mcp_servers.a]\ncommand = "a"\n[tui]\nbell = true\n[mcp_servers.b]\ncommand = "b"\n', "utf-8"),
        (HERMES, THEIRS[HERMES].replace("\n", "\r\n"), "utf-8-sig"),
        (HERMES, "# nothing yet\n", "utf-8"),
        (HERMES, "mcp_servers:\nmodel: o9", "utf-8"),
        (HERMES, "---\nmcp_servers: {}\nquoted: 'on'\nbare: on\nmode: 0755\nlist:\n- a\n", "utf-8"),
    ],
)
def test_a_file_as_people_write_it_gains_the_server_and_nothing_else(owner, name, text, encoding):
    path = owner.save(name, text.encode(encoding))
    before = PARSERS[path.suffix](text) or {}
    set_up(owner)
    after = parsed(path)
    assert after["mcp_servers"].pop("andon")["args"][3] == "mcp"
    assert after == before | {"mcp_servers": before.get("mcp_servers") or {}}
    written = path.read_bytes().decode()
    assert written.count("\r\n") == (written.count("\n") if "\r\n" in text else 0)
    assert written.count("#") == text.count("#")
    set_up(owner, "--undo")
    assert path.read_bytes() == text.encode(encoding)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (CODEX, "model = "),
        (CODEX, 'mcp_servers = "mine"'),
        (CODEX, '[mcp_servers.andon]\ncommand = "a stranger"'),
        (HERMES, "key: [sk-private"),
        (HERMES, "- a list"),
        (".config/opencode/opencode.json", "{ # mine\n}"),
        (".hermes/skills/andon/SKILL.md", "mine"),
    ],
)
def test_a_file_that_setup_cannot_follow_is_named_and_left_alone(owner, name, text):
    path = owner.save(name, text)
    complaint = set_up(owner, exit_code=1).stderr
    assert str(path) in complaint
    assert "sk-private" not in complaint
    assert path.read_text() == text


def test_hermes_is_set_up_only_where_it_is_installed(owner):
    owner.save(".claude/settings.json", "{}")
    set_up(owner)
    assert not (owner.home / ".hermes").exists()
    (owner.bin / "hermes").touch(0o755)
    owner.env["HERMES_HOME"] = str(owner.home / "profile")
    set_up(owner)
    assert "andon" in servers(owner.home / "profile/config.yaml")


def test_two_clis_may_share_their_skills_through_a_link(owner):
    owner.save(".claude/skills/mine/SKILL.md", "mine")
    (owner.home / ".codex").mkdir()
    (owner.home / ".codex/skills").symlink_to("../.claude/skills")
    set_up(owner)
    assert (owner.home / ".codex/skills/andon/SKILL.md").exists()
    set_up(owner, "--undo")
    assert list(owner.files()) == [".claude/skills/mine/SKILL.md"]
