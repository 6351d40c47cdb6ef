"""The timeline, read back from a real event log."""

from dataclasses import replace
from functools import partial

import pytest

from host.desk import downtime, timeline
from host.desk.sessions import records
from host.desk.sessions.states import State
from host.jobs.queries import ran_until
from host.jobs.records import Attempt, save_attempt
from host.store.events import prune


@pytest.fixture
def clock(desk):
    """Stands still, so that spans are exact."""
    now = [1_000_000.0]
    desk.store.clock = lambda: now[0]

    def skip(seconds):
        now[0] += seconds

    return skip


async def drawn(desk, hours=1):
    past = await timeline.read(desk.store, hours, ran_until)
    return {
        lane["session"]: [(s["state"], past["end"] - s["start"], past["end"] - s["end"]) for s in lane["spans"]]
        for lane in past["lanes"]
    }


async def play(desk, clock, *steps, session="s"):
    for state, seconds in steps:
        await desk.report(state, session)
        clock(seconds)


async def test_spans_follow_the_reports_and_an_ended_session_leaves_a_gap(desk, clock):
    await play(desk, clock, ("working", 100), ("waiting", 30), ("working", 50))
    await desk.report("working", detail="news that changes no state")
    await play(desk, clock, ("working", 10), ("offline", 20), ("done", 5))
    assert await drawn(desk) == {
        "s": [("working", 215, 115), ("waiting", 115, 85), ("working", 85, 25), ("done", 5, 0)]
    }
    past = await timeline.read(desk.store, 1, ran_until)
    assert (past["working_s"], past["waiting_s"]) == (160, 30)


async def test_a_state_from_before_the_range_is_cut_at_its_start(desk, clock, monkeypatch):
    monkeypatch.setattr(timeline, "BATCH", 2)
    await play(desk, clock, ("working", 10), ("offline", 1), session="gone")
    await play(desk, clock, ("waiting", 1), session="unchanged")
    await play(desk, clock, ("done", 10), ("working", 7200), ("waiting", 50), ("working", 5), ("done", 5))
    assert await drawn(desk) == {
        "unchanged": [("waiting", 3600, 0)],
        "s": [("working", 3600, 60), ("waiting", 60, 10), ("working", 10, 5), ("done", 5, 0)],
    }


async def test_a_state_outlasts_the_retention_of_its_event(desk, clock):
    await play(desk, clock, ("waiting", 100))
    assert await desk.store.write(lambda tx: prune(tx, tx.now, 1000)) == 1
    assert await drawn(desk) == {"s": [("waiting", 100, 0)]}


async def test_a_late_report_counts_from_when_it_was_true(desk, clock):
    await play(desk, clock, ("working", 100))
    await desk.report("done", at=desk.store.clock() - 40)
    assert await drawn(desk) == {"s": [("working", 100, 40), ("done", 40, 0)]}


async def test_an_agents_jobs_share_a_lane(desk, clock):
    for name in ("one", "two"):
        session = replace(await desk.report("idle", name), job=name, state=State.WORKING)
        await desk.store.write(partial(records.save, session=session))
        clock(10)
    (lane,) = (await timeline.read(desk.store, 1, ran_until))["lanes"]
    assert (lane["agent"], lane["session"], lane["jobs"], lane["working_s"]) == ("claude", None, 2, 30)


async def test_limits_shorten_the_range_and_drop_the_oldest_lanes_and_say_so(desk, clock, monkeypatch):
    monkeypatch.setattr(timeline, "MAX_CHANGES", 4)
    monkeypatch.setattr(timeline, "MAX_LANES", 1)
    for name in "abc":
        await play(desk, clock, ("working", 10), ("offline", 10), session=name)
    past = await timeline.read(desk.store, 1, ran_until)
    assert (past["end"] - past["start"], past["working_s"], past["left_out"]) == (50, 20, 1)
    assert [lane["session"] for lane in past["lanes"]] == ["c"]


class Gateway:
    """Its heartbeat alone, across stops and starts."""

    def __init__(self, desk, clock):
        self._desk, self._clock, self.file = desk, clock, desk.folder / "heartbeat"

    async def start(self):
        self.heartbeat = downtime.Heartbeat(self._desk.store, self.file)
        await self.heartbeat.beat()

    async def run(self, seconds):
        for _ in range(seconds // 10):
            self._clock(10)
            await self.heartbeat.beat()

    async def spooled(self, *reports):
        for state, ago_s in reports:
            await self._desk.report(state, at=self._desk.store.clock() - ago_s)


@pytest.fixture
async def gateway(desk, clock):
    gateway = Gateway(desk, clock)
    await gateway.start()
    return gateway


async def test_the_time_after_a_kill_is_neither_work_nor_waiting(desk, clock, gateway):
    await desk.report("working")
    await desk.report("waiting", "asks")
    await gateway.run(100)
    clock(1000)
    await gateway.start()
    await gateway.run(20)
    assert await drawn(desk) == {
        "s": [("working", 1120, 1020), ("stale", 1020, 20), ("working", 20, 0)],
        "asks": [("waiting", 1120, 1020), ("stale", 1020, 20), ("waiting", 20, 0)],
    }
    past = await timeline.read(desk.store, 1, ran_until)
    assert (past["working_s"], past["waiting_s"]) == (120, 120)
    assert past["downtime"] == [{"start": past["end"] - 1020, "end": past["end"] - 20, "cause": "stopped"}]
    assert downtime.between(desk.store, past["end"] - 30, past["end"])[0]["start"] == past["end"] - 30


async def test_without_its_file_the_downtime_begins_at_the_last_event(desk, clock, gateway):
    await play(desk, clock, ("waiting", 10), ("working", 0))
    await gateway.run(100)
    gateway.file.unlink()
    clock(1000)
    await gateway.start()
    assert await drawn(desk) == {"s": [("waiting", 1110, 1100), ("stale", 1100, 0)]}


async def test_spooled_reports_vouch_for_the_time_between_them_unless_that_is_long(desk, clock, gateway):
    await desk.report("working")
    await gateway.run(10)
    clock(1000)
    await gateway.start()
    await gateway.spooled(("done", 950), ("working", 900), ("idle", 300), ("working", 200), ("waiting", 150))
    assert await drawn(desk) == {
        "s": [
            *(("working", 1010, 950), ("done", 950, 900), ("stale", 900, 300)),
            *(("idle", 300, 200), ("working", 200, 150), ("stale", 150, 0)),
        ]
    }


@pytest.mark.parametrize(("cause", "working_s"), [("stopped", 610), ("asleep", 10)])
async def test_a_runner_vouches_for_its_job_unless_it_slept_too(desk, clock, gateway, cause, working_s):
    session = replace(await desk.report("idle"), job="j", state=State.WORKING)
    await desk.store.write(partial(records.save, session=session))
    now = desk.store.clock()
    attempt = Attempt("j", 1, "desk", "claude", "claude", "s", "submit", now, ended_at=now + 610)
    await desk.store.write(partial(save_attempt, attempt=attempt))
    await gateway.run(10)
    clock(1000)
    await (gateway.start() if cause == "stopped" else gateway.heartbeat.beat())
    past = await timeline.read(desk.store, 1, ran_until)
    assert (past["working_s"], [each["cause"] for each in past["downtime"]]) == (working_s, [cause])


async def test_a_session_that_says_it_worked_all_along_does_not_fill_the_time_it_was_stale(desk, clock):
    working = await desk.report("working")
    await play(desk, clock, ("working", 100), ("stale", 500))
    await desk.store.write(partial(records.save, session=working))  # as a worker's snapshot does
    clock(10)
    assert await drawn(desk) == {"s": [("working", 610, 510), ("stale", 510, 10), ("working", 10, 0)]}


async def test_a_running_gateway_commits_nothing_for_its_heartbeat(desk, gateway):
    await desk.report("working")
    before = desk.store.value("PRAGMA data_version")
    await gateway.run(600)
    assert desk.store.value("PRAGMA data_version") == before
    assert gateway.file.stat().st_mtime == desk.store.clock()
