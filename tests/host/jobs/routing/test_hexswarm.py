"""Importing hexswarm's agent-skills.json into a real gateway.toml."""

import json
from importlib.resources import files

import pytest

from gateway.cli.hexswarm import import_rules
from gateway.config import load
from host.base.errors import Invalid

AGENTS = """
# my agents
[agents.claude]
driver = "command"
command = ["cat"]   # for now

[agents.gem]
driver = "command"
command = ["cat"]
"""
SKILLS = {
    "_comment": "for the tests",
    "task_types": {
        "_note": "a comment",
        "code": {"preferred": "claude-code", "fallback": "codex", "reason": "steady\n[api]\x00"},
        "research": {"preferred": "gemini", "fallback": "claude-code"},
    },
    "domains": {"node.js": {"preferred": "codex", "reason": "habit"}, "论文": {"preferred": "gemini"}},
    "keywords": {"_comment": "x", "tidy up": "claude-code", "survey": "gemini"},
    "agent_capabilities": {"gemini": {"cli": "gem", "strengths": ["reading"]}},
    "routing_priority": ["claude-code", "codex", "gemini"],
}


@pytest.fixture
def toml(tmp_path):
    path = tmp_path / "gateway.toml"
    path.write_text(AGENTS)
    return path


def bring(toml, data=None, names=None, overwrite=False, dry_run=False):
    file = toml.with_name("agent-skills.json")
    file.write_bytes(data or json.dumps(SKILLS).encode())
    return import_rules(file, toml, names or {}, overwrite=overwrite, dry_run=dry_run)


@pytest.mark.parametrize(
    "start",
    [
        "",
        files("gateway").joinpath("default.toml").read_text(),
        "[routing]\nexplore = false  # mine\n",
        "routing = {explore = false}\n",
        "routing.explore = false\n",
        "[routing]\nkeywords = {}\n",
        "[routing.types]\n[api]\n[routing.keywords]\n",
    ],
    ids=["bare", "default", "table", "inline", "dotted", "inline part", "scattered"],
)
def test_rules_arrive_under_our_names_and_comments_stay(toml, start):
    toml.write_text(start + AGENTS)
    report = bring(toml)
    routing = load(toml).routing
    assert routing.keywords == {"tidy up": ("claude",), "survey": ("gem",)}
    assert routing.domains == {"论文": ("gem",)}
    assert routing.types == {"code": ("claude",), "research": ("gem", "claude")}
    assert routing.order == ("claude", "gem")
    assert report["agents"] == {"claude-code": "claude", "gemini": "gem"}
    assert [item.split(":")[0] for item in report["left_out"]] == [
        "the agent codex",
        "domains.node.js",
        "agent_capabilities",
    ]
    assert all(line in toml.read_text() for line in (start + AGENTS).splitlines() if "#" in line)


def test_second_import_changes_nothing_even_from_a_file_saved_on_windows(toml):
    first, text = bring(toml), toml.read_text()
    again = bring(toml, json.dumps(SKILLS, indent=2, ensure_ascii=False).replace("\n", "\r\n").encode("utf-8-sig"))
    assert (again["imported"], again["unchanged"], toml.read_text()) == ([], first["imported"], text)


@pytest.mark.parametrize("typed", ["CLAUDE", " claude ", "ｃｌａｕｄｅ－ｃｏｄｅ"])
def test_name_is_matched_however_it_was_typed(toml, typed):
    assert bring(toml, json.dumps({"keywords": {"survey": typed}}).encode())["left_out"] == []
    assert load(toml).routing.keywords == {"survey": ("claude",)}


def test_owners_rule_stays_unless_overwritten(toml):
    toml.write_text(AGENTS + '[routing.keywords]\nsurvey = "claude"\n')
    assert "keywords.survey: gateway.toml has claude there; --overwrite replaces it" in bring(toml)["left_out"]
    assert load(toml).routing.keywords["survey"] == ("claude",)
    assert bring(toml, overwrite=True)["imported"] == ["keywords.survey"]
    assert load(toml).routing.keywords["survey"] == ("gem",)


def test_name_can_be_mapped_and_a_dry_run_writes_nothing(toml):
    assert "domains.node.js" in bring(toml, names={"codex": "gem"}, dry_run=True)["imported"]
    assert toml.read_text() == AGENTS


@pytest.mark.parametrize(
    ("data", "names", "complaint"),
    [
        (b'{\n"keywords": {,}}', {}, "not valid JSON .*correct line 2"),
        (b"\r\n", {}, "it is empty"),
        (b"{\n  // mine\n}", {}, "cannot hold a comment.*line 2"),
        (b"```json\n{}\n```", {}, "code fence.*line 1"),
        (b'{"keywords": {"a": "claude",}}', {}, "comma"),
        (b'{"keywords": {"a": "claude"}', {}, "ends too soon"),
        ("{“keywords”: {}}".encode(), {}, "double quotes: '“keywords”"),
        (b"[]", {}, "no JSON object"),
        (b"[" * 100_000, {}, "nested too deeply"),
        (b'{"name": "a package"}', {}, "give hexswarm's agent-skills.json"),
        (b'{"domains": {"web": "gemini"}}', {}, "domains.web: write it as an object"),
        (b'{"keywords": {"a": "nobody"}}', {}, "add --map nobody=AGENT"),
        (b'{"keywords": {"\\ud800a": "claude"}}', {}, "keywords"),
        (json.dumps({"keywords": {f"k{n}": "claude" for n in range(1001)}}).encode(), {}, "at most 1000"),
        ("{}".encode("utf-16"), {}, "save it as UTF-8"),
        ("{}".encode("utf-16-le"), {}, "as UTF-16 does"),
        (b" " * (1024 * 1024 + 1), {}, "over 1 MiB"),
        (None, {"codex": "nobody"}, "there is no agent named 'nobody'"),
        (None, {"kodex": "gem"}, "it routes nothing to 'kodex'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_named_and_changes_nothing(toml, data, names, complaint):
    with pytest.raises(Invalid, match=complaint):
        bring(toml, data, names)
    assert toml.read_text() == AGENTS
