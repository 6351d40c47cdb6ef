"""What 0.1.0 stored under a folder's name finds its project, and no other of that name."""

import json
import shutil
import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import pytest

from tests.memory.calls import memory
from tests.released.storing import unpack
from tests.repositories import repository, worktree
from tests.support.gateways import InProcessGateway

pytestmark = pytest.mark.heavy

# The stored home has a lesson and the outcomes of jobs, all under the name `shop`.
LESSON_TASK, FAILED_TASK = "先运行数据库迁移", "echo half way; echo 'no such table'"
FAILED_JOB, OTHER_JOB, FAILURE = "hjswda7ebc", "creybeu6do", "80f2ffb1cba0"


def change(path, statement, *values):
    with closing(sqlite3.connect(path)) as database, database:
        assert database.execute(statement, values).rowcount


@pytest.fixture
def acme(tmp_path):
    return repository(tmp_path / "acme/shop")


@pytest.fixture
def globex(tmp_path):
    return repository(tmp_path / "globex/shop")


@pytest.fixture
def old(tmp_path, acme):
    """The stored home, as if its jobs had run in acme/shop today."""
    gateway = InProcessGateway(tmp_path / "home")
    unpack(Path(__file__).parent / "0.1.0/home", gateway.home.root)
    change(gateway.home.state_db, "UPDATE jobs SET cwd = ? WHERE cwd LIKE '%/shop'", str(acme))
    change(gateway.home.memory_db, "UPDATE entries SET created_at = ?", datetime.now(UTC).isoformat())
    return gateway


def told(gateway, folder, task):
    return memory(gateway, "context", task, cwd=folder)["entries"]


def test_old_outcomes_and_lessons_stay_in_their_repository(old, acme, globex, tmp_path):
    with old:
        for task in (LESSON_TASK, FAILED_TASK):
            assert old.client.memory_context(task, str(globex))["entries"] == []
        feature = str(worktree(acme, tmp_path / "feature"))
        assert "再跑测试" in old.client.memory_context(LESSON_TASK, feature)["text"]
        assert FAILURE in old.client.memory_context(FAILED_TASK, feature)["entries"]


def test_a_command_that_comes_before_the_gateway_keeps_them_there_too(old, acme, globex):
    assert told(old, globex, LESSON_TASK) == told(old, globex, FAILED_TASK) == []
    assert told(old, acme, LESSON_TASK) and FAILURE in told(old, acme, FAILED_TASK)


def test_a_name_that_nobody_has_now_gives_its_lessons_and_no_outcome_to_the_next(old, acme, globex):
    shutil.rmtree(acme)
    change(old.home.state_db, "UPDATE jobs SET id = 'pruned' WHERE id = ?", OTHER_JOB)
    assert [entry["kind"] for entry in memory(old, "list", "--project", ".", cwd=globex)["items"]] == ["lesson"]


def test_a_lesson_that_two_repositories_might_have_meant_waits_to_be_moved(old, acme, globex):
    change(old.home.state_db, "UPDATE jobs SET cwd = ? WHERE id = ?", str(globex), FAILED_JOB)
    assert FAILURE in told(old, globex, FAILED_TASK) and FAILURE not in told(old, acme, FAILED_TASK)
    assert told(old, acme, LESSON_TASK) == told(old, globex, LESSON_TASK) == []
    memory(old, "move", "--from", "shop", "--to", ".", cwd=acme)
    assert told(old, acme, LESSON_TASK) and not told(old, globex, LESSON_TASK)


def test_a_lesson_under_a_worktrees_name_goes_to_its_repository(old, acme, tmp_path):
    feature = worktree(acme, tmp_path / "feature")
    change(old.home.state_db, "UPDATE jobs SET cwd = ? WHERE id = ?", str(feature), OTHER_JOB)
    change(old.home.memory_db, "UPDATE entries SET project = 'feature' WHERE kind = 'lesson'")
    assert told(old, acme, LESSON_TASK)


def test_an_old_outcome_that_was_made_from_an_untrusted_entry_becomes_untrusted(old, acme):
    change(old.home.memory_db, "UPDATE entries SET untrusted = 1 WHERE ref = 'job:l7ogokdxlf'")
    change(old.home.state_db, "UPDATE jobs SET entries = ? WHERE id = ?", json.dumps(["908cad888cec"]), FAILED_JOB)
    assert FAILURE not in told(old, acme, FAILED_TASK)
    assert memory(old, "show", FAILURE)["untrusted"]
