"""What import-linter cannot see: who reads and writes which tables."""

import ast
import re
from pathlib import Path

from host.jobs import queries
from host.store.database import Store

ROOT = Path(__file__).parent.parent
ON_JOBS = re.compile(r"\b(FROM|JOIN|UPDATE|INTO) (main\.)?(jobs|attempts)\b")
TAKE_A_TABLE = ("insert", "update", "page", "_by_state")
MAY_NAME_JOBS = (
    "host/jobs/",
    "host/store/clock.py",  # moves the time columns of every table, as a migration would
    "memory/presence.py",  # recognises a home of 0.1.0, whose schema no longer changes
)


def sql_on_jobs(source):
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Constant(str(text)) if ON_JOBS.search(text):
                yield node.lineno
            case ast.Call(ast.Attribute(attr=name) | ast.Name(name), arguments) if name in TAKE_A_TABLE:
                if any(getattr(each, "value", None) in ("jobs", "attempts") for each in arguments):
                    yield node.lineno


def test_only_its_own_package_has_sql_on_jobs():
    files = [file for package in ("gateway", "hil", "host", "memory") for file in (ROOT / package).rglob("*.py")]
    found = [f"{file.relative_to(ROOT).as_posix()}:{line}" for file in files for line in sql_on_jobs(file.read_bytes())]
    assert [place for place in found if not place.startswith(MAY_NAME_JOBS)] == []
    assert all(any(place.startswith(allowed) for place in found) for allowed in MAY_NAME_JOBS)


async def test_no_query_for_other_packages_reads_the_whole_history(tmp_path):
    theirs = "SELECT job FROM chat_jobs WHERE sender = ?"
    async with Store(tmp_path / "state.db") as store:
        statements = []
        store._connection.set_trace_callback(statements.append)
        for query in (queries.state, queries.is_running, queries.is_trusted, queries.under_way_on_route):
            query(store, "a")
        queries.count(store, "pending")
        queries.any_under_way(store)
        queries.has_attempt(store, "a", 1)
        queries.under_way_among(store, theirs, "ann", limit=2)
        queries.last_queued_among(store, theirs, "ann")
        queries.ended_among(store, "SELECT job FROM chat_jobs WHERE follow_up IS NOT NULL")
        queries.dropped_among(store, "SELECT job FROM chat_jobs")
        store._connection.set_trace_callback(None)
        steps = [step["detail"] for sql in statements for step in store.all(f"EXPLAIN QUERY PLAN {sql}")]
    on_jobs = [step for step in steps if re.match(r"\w+ (jobs|attempts)\b", step)]
    assert len(on_jobs) >= len(statements) == 11
    assert [step for step in on_jobs if not step.startswith("SEARCH")] == []
