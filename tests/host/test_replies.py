"""A reply holds what it declares, and nothing else that its record has."""

import json
import pkgutil
import subprocess
import sys
from dataclasses import dataclass
from typing import NotRequired, get_args

import pytest
from typing_extensions import TypedDict

import host.replies
from host.chat.people import Person
from host.desk.asks.records import Ask, AskState
from host.desk.nodes import Node
from host.desk.sessions.records import Session
from host.desk.sessions.states import State
from host.jobs.goals.states import GoalState
from host.jobs.offers import WorkerOffer
from host.jobs.routing.scores import Score
from host.jobs.states import JobState
from host.knowledge.refinement.records import Refinement, RefinementState
from host.replies import desk, jobs, reply_from, skills
from host.watchdog.incident import Incident
from host.workers.service import Worker

SECRET = "not for callers"
RECORDS = [
    Session("s", "desk", "agent", "one", 1, 1, transcript=SECRET, waiting_ref=SECRET),
    Ask("a", "s", "desk", "agent", "one", None, "permission", "Bash", "ls", "", "L1", "", 1, 2, idempotency_key=SECRET),
    Node("node01", "node01", 1, False, True, 8, key=SECRET, mqtt_hash=SECRET),
    Worker("laptop", "online", 1, "agent", mqtt_hash=SECRET, invitation_key=SECRET, key=SECRET, offer=WorkerOffer()),
    Person("telegram", "1", "Ada", "owner", 1),
    Score("agent", "code"),
    Refinement("r", "uses", [], "j", None, False, 1, old_text=SECRET),
    Incident(id=SECRET, number=1, host="desk", check="disk", level="DOWN", summary="no room", opened_at=1),
]


class Part(TypedDict):
    name: str


class Whole(TypedDict):
    one: Part | None
    many: list[Part]
    named: dict[str, Part]
    free: dict[str, object]
    note: NotRequired[str]


@dataclass
class Record:
    name: str = "a"
    key: str = SECRET


@pytest.mark.parametrize("record", RECORDS, ids=lambda record: type(record).__name__)
def test_a_field_that_is_added_to_a_record_stays_private(record):
    before = record.public()
    vars(record)["added_later"] = SECRET
    assert record.public() == before
    assert SECRET not in json.dumps(before)


def test_only_the_reply_to_a_pairing_declares_a_nodes_key():
    node = Node("node01", "node01", 1, False, True, 8, key="its key", mqtt_hash=SECRET)
    assert "its key" not in json.dumps(reply_from(desk.Node, node, telemetry=None))
    paired = reply_from(desk.PairedNode, node, password="p")
    assert paired == node.public() | {"key": "its key", "password": "p"}


def test_nested_records_and_rows_are_cut_to_their_declarations_too():
    row = {"one": Record(), "many": [vars(Record())], "named": {"x": Record()}, "free": {"any": 1}, "key": SECRET}
    part = {"name": "a"}
    assert reply_from(Whole, row) == {"one": part, "many": [part], "named": {"x": part}, "free": {"any": 1}}
    assert reply_from(Whole, row, one=None, undeclared=SECRET) == reply_from(Whole, row) | {"one": None}


def test_a_key_that_may_be_absent_is_not_taken_from_a_records_field():
    record = Record()
    vars(record).update(one=None, many=[], named={}, free={}, note="its own")
    assert "note" not in reply_from(Whole, record)
    assert reply_from(Whole, record, note="given")["note"] == "given"


def test_a_declared_key_that_nothing_supplies_is_an_error():
    with pytest.raises(KeyError, match="many"):
        reply_from(Whole, {"one": None})


@pytest.mark.parametrize(
    ("states", "declared"),
    [
        (State, desk.SessionState),
        (AskState, desk.AskState.__value__),
        (JobState, jobs.JobState.__value__),
        (GoalState, jobs.GoalState.__value__),
        (RefinementState, skills.RefinementState),
    ],
)
def test_replies_name_each_state_of_a_table(states, declared):
    assert get_args(declared) == tuple(states)


def test_the_declarations_load_nothing_heavy():
    modules = ["gateway.replies", *(each.name for each in pkgutil.iter_modules(host.replies.__path__, "host.replies."))]
    script = f"import sys, {', '.join(modules)}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"pydantic", "asyncio", "sqlite3", "dataclasses"}.intersection(loaded)
