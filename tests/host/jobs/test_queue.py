"""The queue's limit and retention, on a real store with a clock that the test moves."""

import time
from pathlib import Path

import pytest

from host import housekeeping
from host.base.errors import Busy
from host.desk.sessions.service import Sessions
from host.desk.sessions.states import SessionSettings
from host.jobs import service
from host.jobs.agent_pool import AgentPool
from host.jobs.agents import AgentSettings
from host.jobs.attempts import AttemptContext
from host.jobs.dispatch import Dispatcher
from host.jobs.executor import Executor
from host.jobs.lifecycle import Lifecycle
from host.jobs.queries import is_running
from host.jobs.requests import JobRequest
from host.jobs.routing.router import Router
from host.jobs.routing.settings import RoutingSettings
from host.jobs.service import Jobs, Submitter
from host.jobs.settings import JobSettings
from host.store.database import Store
from host.store.sql import PageRequest
from tests.support.databases import with_schema


@pytest.fixture
async def jobs(tmp_path):
    async with Store(with_schema(tmp_path / "state.db")) as store:
        agents = {"echo": AgentSettings(driver="command", command=["cat"])}
        lifecycle = Lifecycle(
            Sessions(store, "desk", SessionSettings(), lambda _: None, is_running), AgentPool(agents), JobSettings()
        )
        yield Jobs(lifecycle, Router(RoutingSettings(), agents), find_peer=None)


async def submit(jobs):
    return (await jobs.submit(JobRequest(prompt="hello"), Submitter("owner", "api"))).id


async def test_full_queue_refuses_until_there_is_room(jobs, monkeypatch):
    monkeypatch.setattr(service, "MAX_PENDING", 2)
    first, _ = await submit(jobs), await submit(jobs)
    with pytest.raises(Busy, match="2 jobs are pending"):
        await submit(jobs)
    await jobs.cancel(first, "owner")
    await submit(jobs)


async def test_retention_drops_ended_jobs_and_their_spools_once_memory_has_them(jobs, tmp_path):
    store, executor = jobs.store, Executor(tmp_path / "jobs", {})
    dispatcher = Dispatcher(jobs.lifecycle, None, executor, AttemptContext(tmp_path, [], [], None, None))
    old, waiting = await submit(jobs), await submit(jobs)
    await jobs.cancel(old, "owner")
    for job_id in (old, waiting):
        executor.reserve(executor.spool(job_id, 1))
    store.clock = lambda: time.time() + 31 * housekeeping.DAY_S

    async def kept_with_outbox_at(position):
        await store.write(lambda tx: tx.run("INSERT OR REPLACE INTO cursors VALUES ('memory', ?)", position))
        await store.write(lambda tx: housekeeping.prune(tx, housekeeping.Retention()))
        await dispatcher.sweep()
        return {job.id for job in jobs.list(PageRequest()).items}, {
            folder.name for folder in (tmp_path / "jobs").iterdir()
        }

    assert await kept_with_outbox_at(0) == ({old, waiting}, {old, waiting})
    assert await kept_with_outbox_at(store.last_event) == ({waiting}, {waiting})
    assert store.all("SELECT * FROM dropped_jobs") == []


async def test_the_folder_of_a_job_that_the_store_does_not_know_is_kept(jobs, tmp_path):
    executor = Executor(tmp_path / "jobs", {})
    executor.reserve(spool := executor.spool("fromalostdb", 1))
    await Dispatcher(jobs.lifecycle, None, executor, AttemptContext(tmp_path, [], [], None, None)).sweep()
    assert spool.folder.is_dir()


async def test_retention_removes_a_job_s_own_folder_only_if_it_is_empty(jobs, tmp_path):
    def create(tx):
        by = Submitter("ci", "webhook", route="ci")
        return jobs.create(tx, JobRequest(prompt="hello"), by, work_folder=tmp_path / "work")

    empty, used = await jobs.store.write(create), await jobs.store.write(create)
    for job in (empty, used):
        Path(job.cwd).mkdir(parents=True)
        await jobs.cancel(job.id, "owner")
    Path(used.cwd, "report.md").touch()
    await jobs.store.write(lambda tx: tx.run("DELETE FROM events"))
    jobs.store.clock = lambda: time.time() + 31 * housekeeping.DAY_S
    await jobs.store.write(lambda tx: housekeeping.prune(tx, housekeeping.Retention()))
    await Dispatcher(
        jobs.lifecycle, None, Executor(tmp_path / "jobs", {}), AttemptContext(tmp_path, [], [], None, None)
    ).sweep()
    assert [*(tmp_path / "work").iterdir()] == [Path(used.cwd)]
