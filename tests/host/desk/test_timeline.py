"""The timeline, read back from a real event log."""

from dataclasses import replace
from functools import partial

import pytest

from host.desk import timeline
from host.desk.sessions import records
from host.desk.sessions.states import State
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
    past = await timeline.read(desk.store, hours)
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
    past = await timeline.read(desk.store, 1)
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
    (lane,) = (await timeline.read(desk.store, 1))["lanes"]
    assert (lane["agent"], lane["session"], lane["jobs"], lane["working_s"]) == ("claude", None, 2, 30)


async def test_limits_shorten_the_range_and_drop_the_oldest_lanes_and_say_so(desk, clock, monkeypatch):
    monkeypatch.setattr(timeline, "MAX_CHANGES", 4)
    monkeypatch.setattr(timeline, "MAX_LANES", 1)
    for name in "abc":
        await play(desk, clock, ("working", 10), ("offline", 10), session=name)
    past = await timeline.read(desk.store, 1)
    assert (past["end"] - past["start"], past["working_s"], past["left_out"]) == (50, 20, 1)
    assert [lane["session"] for lane in past["lanes"]] == ["c"]
