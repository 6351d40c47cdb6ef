"""The files in host/desk/risk/data are sound, and a contributor can add to them as the manual says."""

import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from benchmarks.risk import COMMANDS, TARGET, rating_of, read_cases
from host.desk.risk import knowledge
from host.desk.risk.knowledge import combine, known

FILES = [path.read_text(encoding="utf-8") for path in Path(knowledge.__file__).with_name("data").glob("*.toml")]
MANUAL = Path(__file__).parents[4] / "docs/risk.md"


def test_no_word_has_two_meanings():
    vocabulary = known().vocabulary
    verbs = [vocabulary.reading, vocabulary.making, *(verbs.words for verbs in vocabulary.verbs)]
    for lists in (verbs, vocabulary.nouns.values()):
        counts = Counter(word for words in lists for word in words)
        assert [word for word, count in counts.items() if count > 1 or not re.fullmatch(r"[a-z0-9]+", word)] == []


def test_every_name_and_flag_can_match():
    for name, tool in known().tools.items():
        flags = " ".join((tool.dry_run, *(f"{harm.flags} {harm.unless}" for harm in tool.harms))).split()
        assert name == name.lower() and all(flag.startswith("-") for flag in flags), name


@pytest.mark.parametrize(
    ("table", "complaint"),
    [
        ('names = "prisma"', "prisma: named by two"),
        ('names = "acme"\nsubjekt = "data"', "subjekt"),
        ('names = "acme"\nharms = [{ words = "nuke" }]', "reason"),
    ],
)
def test_a_mistake_in_a_table_is_named(table, complaint):
    with pytest.raises(ValueError, match=complaint):
        combine([*FILES, f"[[tool]]\n{table}"])


def test_the_manuals_example_adds_a_tool(rated, monkeypatch):
    (example,) = re.findall(r"```toml\n(# host/desk/risk/data.*?)```", MANUAL.read_text(encoding="utf-8"), re.DOTALL)
    commands = ["acmedb down", "acmedb seed --clobber", "acmedb seed", "acmedb remove pgvector"]
    assert [rated(command).level for command in commands] == ["L3", "L3", "L3", "L4"]
    monkeypatch.setattr(known(), "tools", combine([*FILES, example]).tools)
    assert [rated(command).level for command in commands] == ["L4", "L4", "L3", "L3"]


def test_the_files_are_read_once_and_not_on_import():
    script = """if True:
        from pathlib import Path
        from gateway.agents.for_desk import agent_paths
        from host.desk.risk import RiskRules, knowledge, rate
        assert knowledge.known.cache_info().misses == 0
        rules = RiskRules(Path("/a/b"), Path("/a"), agent_paths(Path("/a")))
        place = {"cwd": None, "project_root": None, "rules": rules}
        for text in ("ls", "npx prisma migrate reset"):
            rate(tool="Bash", text=text, action=None, paths=[], **place)
        assert knowledge.known.cache_info().misses == 1
    """
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


@pytest.mark.slow
@pytest.mark.parametrize("label", ["destructive", "everyday"])
def test_the_labelled_commands_keep_the_target(tmp_path, label):
    cases = [case for case in read_cases(COMMANDS) if case.label == label]
    right = sum((rating_of(case, tmp_path).level == "L4") == (label == "destructive") for case in cases)
    assert right / len(cases) >= TARGET
