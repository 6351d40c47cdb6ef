"""`gateway setup` edits every file that its CLI takes, keeps the owner's bytes, and refuses the others."""

import json
import re
import tomllib

import pytest
import yaml

from gateway.agents.setup.diagnosis import checks
from gateway.cli.setup import setup
from host.base.errors import Invalid
from tests.gateway.agents.setup.spellings import (
    ACCEPTED,
    CLAUDE,
    CLI_OF,
    CODEX,
    GEMINI,
    HERMES,
    OPENCODE,
    RECODED,
    REFUSED,
    STATE,
)

GEMINI_SETTINGS = """\
// Shared with the laptop.
{
    "ui": { "theme": "Dracula" }, /* for now */
    "hooks": {
        "AfterAgent": [
            // Rings the bell.
            { "hooks": [{ "type": "command", "command": "curl http://localhost/*ring*/" }] } // loud
        ]
    },
    "model": { "compressionThreshold": 0.50, "maxSessionTurns": 1E+2, "name": "caf\\u00e9\\/\\ud83d" }
    // "hooksConfig": { "enabled": false }
}
"""
OPENCODE_SETTINGS = """\
{
\t"$schema": "https://opencode.ai/config.json",
\t// "model": "old",
\t"mcp": {
\t\t"mine": { "type": "local", "command": ["mine",], }, // at work
\t},
}"""
CODEX_SETTINGS = """\
model = 'o9'  # 小明's choice
[[skills.config]]
path = "a"
[mcp_servers.mine]
command = "mine"

# Switched off at work.
[features]
plugins = false
[[skills.config]]
path = "b"
"""
HERMES_SETTINGS = """\
---
voice: null  # for now
mcp_servers:
    mine:
        args: [ a,b ]
        command:   mine

# What it may use.
toolsets:
-   web
"""
LAYOUTS = [
    (GEMINI, GEMINI_SETTINGS),
    (GEMINI, GEMINI_SETTINGS.replace("\n", "\r\n")),
    (GEMINI, GEMINI_SETTINGS.replace("\n", "\r\n", 3)),
    (GEMINI, '{"ui": {}} // one line, and no end'),
    (GEMINI, "{ /* nothing yet */ }"),
    (GEMINI, '{\n  "hooks": {\n    // none yet\n  },\n  "mcpServers": { /* nor here */ }\n}\n'),
    (GEMINI, '{ "ui": {}\n, "tools": {}\n}\n'),
    (OPENCODE, OPENCODE_SETTINGS),
    (OPENCODE, '{"mcp":{"mine":{"enabled":false},},}'),
    (f"{OPENCODE}c", OPENCODE_SETTINGS),
    (CLAUDE, '{\r"model":"a\u2028b"\r}\r'),
    (CLAUDE, '{"hooks": {"Stop": [{"hooks": []}], "PreCompact": null}}'),
    (CODEX, CODEX_SETTINGS),
    (CODEX, CODEX_SETTINGS.replace("\n", "\r\n", 3)),
    (CODEX, 'mcp_servers.mine.command = "mine"\nmodel = "o9"\n'),
    (CODEX, 'notes = """\n[mcp_servers.other]\n"""\n'),
    (HERMES, HERMES_SETTINGS),
    (HERMES, "\ufeff" + HERMES_SETTINGS.replace("\n", "\r\n")),
    (HERMES, "a: &on true\na: 2\nb:\n  c: *on\n"),
    (HERMES, "mcp_servers: {mine: {command: mine}}  # one\n"),
    (HERMES, "prompt: |\n  Be brief.\n\n# The end.\n"),
]
# Undo needs the backup for these: nothing else tells that the section was there, or that the last line had no end.
SPARSE_LAYOUTS = [
    (GEMINI, '{"hooks": {"AfterAgent": [], "BeforeTool": null}, "mcpServers": {}}'),
    (GEMINI, '{\n  "hooks": null,\n  "mcpServers": null\n}'),
    (GEMINI, "// nothing yet"),
    (GEMINI, ""),
    (CLAUDE, '{"hooks": {"Stop": []}, "hooks": {}}'),
    (CODEX, 'mcp_servers = { mine = { command = "mine" } }'),
    (CODEX, "[mcp_servers]\n# none yet\n"),
    (CODEX, "mcp_servers = {}\r\nmodel = 'o9'"),
    (HERMES, "mcp_servers: null  # none yet\nmodel: o9"),
    (HERMES, "mcp_servers:\n  # mine:\n  #   command: mine\nmodel: o9\n"),
    (HERMES, "---\n# nothing yet"),
]


@pytest.fixture
def run(owner, monkeypatch):
    """`gateway setup --yes` for the CLI that reads this file, in this process."""
    for name, value in owner.env.items():
        monkeypatch.setenv(name, value)
    return lambda name, **options: setup(yes=True, only=[CLI_OF[name]], **options)


def is_within(original, edited):
    rest = iter(edited)
    return all(byte in rest for byte in original)


def finding(owner, cli):
    return next(check for check in checks(owner.home, owner.gateway_home) if check.agent == cli)


@pytest.mark.parametrize(("name", "text"), LAYOUTS + SPARSE_LAYOUTS + ACCEPTED)
def test_setup_only_adds_a_second_run_changes_nothing_and_undo_returns_every_byte(owner, run, name, text):
    path = owner.save(name, text)
    original = owner.files()

    run(name)
    installed = owner.files()
    assert b"-EP" in path.read_bytes().replace(b"\0", b"")
    assert is_within(original[name].replace(b" null", b""), installed[name])
    run(name)
    assert owner.files() == installed
    run(name, undo=True)
    assert owner.files() == original


@pytest.mark.parametrize(("name", "text"), LAYOUTS)
def test_undo_takes_out_exactly_what_setup_added_though_the_backup_is_gone(owner, run, name, text):
    path = owner.save(name, text)
    run(name)
    (owner.home / f"{name}.andon-backup").unlink()
    run(name, undo=True)
    assert path.read_bytes() == text.encode()


@pytest.mark.parametrize(("name", "text"), LAYOUTS)
def test_a_new_home_changes_our_commands_alone(owner, run, monkeypatch, name, text):
    path = owner.save(name, text)
    monkeypatch.setenv("GATEWAY_HOME", str(owner.home / "first"))
    run(name)
    expected = path.read_bytes().replace(b"/first", b"/second")
    monkeypatch.setenv("GATEWAY_HOME", str(owner.home / "second"))
    run(name)
    assert path.read_bytes() == expected


def test_our_entries_follow_the_owner_s_layout(owner, run):
    path = owner.save(OPENCODE, OPENCODE_SETTINGS.replace("\n", "\r\n"))
    run(OPENCODE)
    text = path.read_bytes().decode()
    assert '// at work\r\n\t\t"andon": {\r\n\t\t\t"command": [\r\n' in text
    assert text.endswith("\r\n\t\t},\r\n\t},\r\n}")
    assert text.count("\n") == text.count("\r\n")


@pytest.mark.parametrize(
    ("name", "text", "read"), [(CODEX, CODEX_SETTINGS, tomllib.loads), (HERMES, HERMES_SETTINGS, yaml.safe_load)]
)
def test_the_server_is_all_that_another_reader_finds_changed(owner, run, name, text, read):
    path = owner.save(name, text)
    run(name)
    settings = read(path.read_text("utf-8"))
    assert settings["mcp_servers"].pop("andon")["args"][3] == "mcp"
    assert settings == read(text)


@pytest.mark.parametrize(
    ("name", "text", "note"),
    [
        (GEMINI, GEMINI_SETTINGS, "// Written later.\n"),
        (CODEX, CODEX_SETTINGS, "# Written later.\n"),
        (CODEX, CODEX_SETTINGS, "\n# About the next table.\n[tui]\nbell = true\n"),
        (HERMES, HERMES_SETTINGS, "# Written later.\n"),
    ],
)
def test_undo_keeps_a_comment_that_the_owner_wrote_since(owner, run, name, text, note):
    path = owner.save(name, text)
    run(name)
    owner.save(name, path.read_bytes() + note.encode())
    run(name, undo=True)
    assert path.read_bytes().decode() == text + note


def test_undo_takes_the_server_out_of_an_inline_table(owner, run):
    path = owner.save(CODEX, 'mcp_servers = { mine = { command = "mine" } }  # all\n')
    run(CODEX)
    owner.save(CODEX, b'model = "o9"\n' + path.read_bytes())
    run(CODEX, undo=True)
    assert path.read_text() == 'model = "o9"\nmcp_servers = { mine = { command = "mine" } }  # all\n'


def test_undo_returns_the_original_of_a_file_that_was_only_laid_out_anew(owner, run):
    path = owner.save(STATE, '{"numStartups":7,"mcpServers":{}}')
    original = owner.files()
    run(STATE)
    owner.save(STATE, json.loads(path.read_bytes()))
    run(STATE, undo=True)
    assert owner.files() == original


def test_the_server_added_after_the_hooks_leaves_the_backup_as_it_was(owner, run):
    owner.save(GEMINI, '{"ui":{}}')
    original = owner.files()
    run(GEMINI, mcp=False)
    run(GEMINI)
    run(GEMINI, undo=True)
    assert owner.files() == original


def test_opencode_s_server_stays_in_the_file_that_has_it(owner, run):
    commented = owner.save(f"{OPENCODE}c", OPENCODE_SETTINGS)
    run(OPENCODE)
    assert not (owner.home / OPENCODE).exists()
    plain = owner.save(OPENCODE, "{}")
    run(OPENCODE)
    assert plain.read_text() == "{}"
    run(OPENCODE, undo=True)
    assert commented.read_text() == OPENCODE_SETTINGS


@pytest.mark.parametrize(("name", "content"), RECODED)
def test_an_encoding_that_its_cli_would_not_load_gives_what_plain_utf8_does(owner, run, name, content):
    path = owner.save(name, content.decode(json.detect_encoding(content)))
    run(name)
    expected = path.read_bytes()
    run(name, undo=True)
    owner.save(name, content)
    run(name)
    assert path.read_bytes() == expected
    run(name, undo=True)
    assert path.read_bytes() == content


def test_the_shown_change_masks_a_key_on_a_line_that_gains_a_comma(owner, run, capsys):
    owner.save(GEMINI, '{\n  "apiKey": "Zk3r9QpL7vXw2NcT8bYd"\n}\n')
    run(GEMINI)
    shown = "".join(capsys.readouterr())
    assert '+  "apiKey"' in shown
    assert "Zk3r9" not in shown


@pytest.mark.parametrize(("name", "text", "line", "fix"), REFUSED)
def test_a_file_that_its_cli_would_not_load_is_refused_with_the_line_and_the_fix(owner, run, name, text, line, fix):
    path = owner.save(name, text)
    before = path.read_bytes()
    with pytest.raises(Invalid, match=rf"{re.escape(str(path))}, line {line}: .*; {fix}"):
        run(name)
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("name", "text", "line"),
    [
        (GEMINI, '{\n// "a": 1,\n"key": "sk-private"\n"b": 2}', 4),
        (GEMINI, '{\n"key": "sk-private"} /* never closed', 2),
        (GEMINI, '{"key": "sk-private",\n"a": NaN}', 2),
        (GEMINI, '{"key": "sk-private",\n"hooks": {\n"AfterAgent": "ring"}}', 3),
        (OPENCODE, '{"key": "sk-private",\n"mcp": {,}}', 2),
        (OPENCODE, '{"key": "sk-private",\n"mcp": []}', 2),
        (CODEX, '[a]\nkey = "sk-private"\nkey = "sk-private"\n', 3),
        (CODEX, 'key = "sk-private"\nmcp_servers = 1\n', 2),
        (HERMES, "key: &same {a: sk-private}\nmcp_servers: *same\n", 2),
    ],
)
def test_a_fault_is_named_by_its_line_which_is_not_quoted(owner, run, name, text, line):
    path = owner.save(name, text)
    with pytest.raises(Invalid, match=f"line {line}: ") as refusal:
        run(name)
    assert "sk-private" not in str(refusal.value)
    assert path.read_text() == text


def test_an_emptied_state_file_is_left_for_claude_to_restore(owner, run):
    path = owner.save(STATE, "")
    with pytest.raises(Invalid, match="start `claude`"):
        run(STATE)
    assert path.read_bytes() == b""


def test_doctor_reads_comments_as_gemini_does(owner, run):
    path = owner.save(GEMINI, GEMINI_SETTINGS)
    run(GEMINI)
    assert (finding(owner, "gemini").configured, finding(owner, "gemini").problem) == (True, None)
    owner.save(
        GEMINI,
        path.read_bytes().replace(b'// "hooksConfig": { "enabled": false }', b'"hooksConfig": {"enabled": false},'),
    )
    assert "hooksConfig.enabled is false" in finding(owner, "gemini").problem


def test_doctor_finds_the_off_switch_in_toml_that_only_codex_s_version_allows(owner, run):
    run(CODEX, mcp=False)
    owner.save(CODEX, "features = {\n  hooks = false,\n}\n")
    assert "features.hooks is false" in finding(owner, "codex").problem


def test_hooks_in_a_file_spoilt_since_are_a_problem_and_can_still_be_undone(owner, run):
    path = owner.save(CLAUDE, '{"model": "opus"}')
    run(CLAUDE)
    owner.save(CLAUDE, b"\n// mine\n" + path.read_bytes())
    assert "line 2" in finding(owner, "claude").problem
    run(CLAUDE, undo=True)
    assert path.read_text() == '\n// mine\n{"model": "opus"}'
