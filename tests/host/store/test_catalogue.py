"""The catalogue is the one place that names events. `conftest.py` checks each that a test emits against its type."""

import ast
import re
import subprocess
import sys
from pathlib import Path

import pytest

from host.store import catalogue
from host.store.event_types import EventType, family
from memory.presence import USED_BY_GATEWAY
from tests.support.logged_events import CATALOGUE, mismatch

ROOT = Path(__file__).parents[3]
SOURCES = {
    file.relative_to(ROOT).as_posix(): file
    for package in ("benchmarks", "gateway", "hil", "host", "memory")
    for file in (ROOT / package).rglob("*.py")
    # The scenarios are tests, which hold the wire's names as a user would write them.
    if "scenarios" not in file.parts and file != Path(catalogue.__file__)
}
A_NAME = re.compile(rf"(?:^|')(?:{'|'.join(map(re.escape, CATALOGUE))})(?:$|')")


def test_each_entry_is_called_by_its_name():
    entries = {name: each for name, each in vars(catalogue).items() if isinstance(each, EventType)}
    assert {each.upper().replace(".", "_"): each for each in CATALOGUE} == entries


@pytest.mark.heavy
def test_the_source_uses_every_entry_and_spells_out_no_name():
    spelt, used = set(), set()
    for name, file in SOURCES.items():
        for node in ast.walk(ast.parse(file.read_bytes())):
            match node:
                case ast.Constant(str(text)) if A_NAME.search(text):
                    spelt.add(name)
                case ast.Name(word) | ast.Attribute(attr=word):
                    used.add(word)
    # The memory cannot import the orchestrator. Its query is held with the other SQL, below.
    assert spelt == {"memory/presence.py"}
    assert [each for each in CATALOGUE if each.upper().replace(".", "_") not in used] == []


def test_sql_names_only_events_of_the_catalogue():
    scripts = [file.read_text(encoding="utf-8") for file in (ROOT / "host/store/schema").glob("*.sql")]
    compared = re.findall(r"\btype (?:=|IN) (\([^)]*\)|'[^']*')", "\n".join([*scripts, *USED_BY_GATEWAY.values()]))
    names = set(re.findall(r"'([^']*)'", " ".join(compared)))
    assert {"ask.opened", "memory.requested"} <= names <= CATALOGUE.keys()


def test_the_dashboard_follows_only_events_of_the_catalogue():
    """A panel names them in a pattern such as /^(goal|job)\\./, of which each choice must match some event."""
    script = "\n".join(file.read_text(encoding="utf-8") for file in (ROOT / "gateway/web/static").rglob("*.js"))
    patterns = re.findall(r"/\^([^/\[]*\\\.[^/]*)/", script)
    choices = {
        choice + rest
        for pattern in patterns
        for group, rest in re.findall(r"^\(?([^)]*)\)?(.*)$", pattern)
        for choice in group.split("|")
    }
    assert {r"ask\.closed", r"goal\.", r"node\.presence"} <= choices
    assert [choice for choice in choices if not any(re.match(choice, name) for name in CATALOGUE)] == []


def test_logging_a_team_s_change_loads_no_payloads():
    """Hooks and `gateway msg` do that, and would take a third longer."""
    program = "import sys, host.team.local_mail; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", program], cwd=ROOT, text=True).split())
    assert "host.store.catalogue" in loaded
    assert not loaded & {"host.store.payloads", "host.replies", "dataclasses"}


@pytest.mark.parametrize("data", [{}, {"name": 1}, {"name": "ci", "token": "secret"}])
def test_data_that_departs_from_its_type_is_found(data):
    assert mismatch("token.revoked", data)
    assert not mismatch("token.revoked", {"name": "ci"})


@pytest.mark.slow
def test_mypy_refuses_a_bare_name_a_wrong_payload_and_a_key_that_an_event_lacks(tmp_path):
    program = """
        from host.store.catalogue import TOKEN_REVOKED
        from host.store.event_types import Event, Payload
        from host.store.sql import Tx
        def use(tx: Tx, event: Event[Payload]) -> None:
            tx.emit(TOKEN_REVOKED.about("ci", {"name": "ci"}))
            tx.emit(("token.revoked", "ci", {"name": "ci"}))  # refused
            tx.emit(TOKEN_REVOKED.about("ci", {"name": 1}))  # refused
            tx.emit(TOKEN_REVOKED.about("ci", {}))  # refused
            if TOKEN_REVOKED.matches(event):
                event.data["name"].lower()
                event.data["scope"]  # refused
    """
    lines = [line[8:] for line in program.splitlines()]
    command = [sys.executable, "-m", "mypy", "--config-file=", "--cache-dir", tmp_path, "-c", "\n".join(lines)]
    said = subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stdout
    refused = {number for number, line in enumerate(lines, 1) if line.endswith("# refused")}
    assert set(map(int, re.findall(r"^<string>:(\d+): error", said, re.MULTILINE))) == refused, said


def test_what_a_gateway_streams_has_the_declared_types(start_gateway, tmp_path):
    gateway = start_gateway('[agents.echo]\ndriver = "command"\ncommand = ["cat"]\n')
    client = gateway.client
    client.report("backup", "nightly", "working")
    for command in (("token", "create", "ci"), ("token", "revoke", "ci"), ("dnd", "on")):
        assert gateway.run(*command).returncode == 0
    client.submit("hello", agent="echo", cwd=str(tmp_path))
    events = []
    for event in client.events(after=0):
        events.append(event)
        if event["type"] == "job.ended":
            break
    assert {family(event["type"]) for event in events} >= {"session", "token", "switch", "job"}
    assert [wrong for event in events if (wrong := mismatch(event["type"], event["data"]))] == []
