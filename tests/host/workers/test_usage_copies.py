"""A worker's quotas, figures and spending reach the desk, and count once."""

import pytest

from host.desk.sessions import figures
from host.desk.sessions.reports import Report
from host.desk.usage import limits, quotas, report
from host.desk.usage.accounts import Account
from host.jobs.offers import WorkerOffer
from host.workers import snapshots, usage_copies
from host.workers.messages import Snapshot

AGENT = {"driver": "claude", "permissions": "ask", "concurrency": 1, "cheap": False, "executes_prompt": False}
AGENT |= dict.fromkeys(("context", "cwd", "problem"))


async def tell(pair, cost=None, state="working", session="s", account=None, **usage):
    usage |= {"totals": {"cost_usd": cost}}
    told = Report(agent="claude", session=session, state=state, cwd="/srv/shop", account=account, usage=usage)
    await pair.laptop.sessions.report(told)


def spent(pair):
    return [
        (pair.now - at, cost) for at, cost in pair.desk.store.tuples("SELECT at, cost_usd FROM spending ORDER BY at")
    ]


async def run(machine, *statements):
    await machine.store.write(lambda tx: [*map(tx.run, statements)])


async def test_a_sessions_figures_and_spending_arrive_with_its_project_and_by_the_desks_clock(pair):
    await tell(pair, 1.5, context_percent=40)
    await pair.wait(30)
    await pair.sync()
    shown = figures.of(pair.desk.store, pair.desk.sessions.in_slot(0))
    assert (shown["context_percent"], shown["cost_usd"], shown["input_tokens"]) == (40, 1.5, None)
    assert spent(pair) == [(30, 1.5)]
    [project] = report.by_project(report.between(pair.desk.store, 0, pair.now))
    assert (project["project"], project["project_id"]) == ("laptop:shop", "laptop:/srv/shop")

    await tell(pair, 1.5, context_cleared=True)
    await pair.sync()
    assert figures.of(pair.desk.store, pair.desk.sessions.in_slot(0))["context_percent"] is None
    assert await pair.sync() == []


async def test_neither_a_repeat_nor_a_new_talk_counts_twice_and_a_lost_snapshot_loses_nothing(pair):
    await tell(pair, 1)
    [snapshot] = await pair.sync()
    await pair.workers.apply_snapshot("laptop", snapshot)
    await tell(pair, 3)
    assert pair.builder.news(pair.offer, counted=pair.counted()).spending
    await pair.cut()
    await pair.sync()
    await pair.workers.apply_snapshot("laptop", snapshot)
    await pair.cut()
    await pair.sync()
    assert spent(pair) == [(0, 1), (0, 2)]


async def test_a_session_that_came_and_went_in_a_partition_counts_at_its_own_times(pair, monkeypatch):
    monkeypatch.setattr(usage_copies, "UNCOUNTED", usage_copies.UNCOUNTED.replace("LIMIT 100", "LIMIT 2"))
    await pair.sync()
    await pair.cut()
    for cost in (1, 3, 6):
        await tell(pair, cost)
        await pair.wait(100)
    await tell(pair, 6, "offline")
    await pair.wait(1000)
    assert len(await pair.sync()) == 2
    assert (pair.desk.lights(), spent(pair)) == ([], [(1300, 1), (1200, 2), (1100, 3)])


async def test_a_desk_that_was_restored_gets_the_rest_again_and_a_workers_new_home_counts_from_its_start(pair):
    await tell(pair, 1)
    await tell(pair, 3)
    await pair.sync()
    await run(pair.desk, "DELETE FROM spending WHERE cost_usd = 2", "UPDATE counted_spending SET number = 1")
    await pair.cut()
    await pair.sync()
    assert spent(pair) == [(0, 1), (0, 2)]

    await run(pair.laptop, "DELETE FROM spending", "DELETE FROM sqlite_sequence WHERE name = 'spending'")
    await run(pair.laptop, "UPDATE store_name SET name = 'another'")
    await tell(pair, 5, session="new")
    await pair.cut()
    await pair.sync()
    assert spent(pair) == [(0, 1), (0, 2), (0, 5)]


async def test_a_gateway_that_counts_nothing_is_sent_nothing(pair):
    await tell(pair, 1)
    builder = snapshots.SnapshotBuilder(pair.laptop.store, "laptop")
    assert (builder.news(pair.offer).spending, builder.news(pair.offer)) == ([], None)


async def test_each_account_keeps_its_own_quota_and_limit_and_a_reading_its_age(pair):
    agents = {"claude": AGENT | {"account": ["claude", ""]}, "work": AGENT | {"account": ["claude", "/work"]}}
    pair.offer, resets_at = WorkerOffer(agents=agents), pair.now + 600
    await tell(pair, quotas=[{"window": "five_hour", "used_percent": 42, "resets_at": resets_at}])
    await tell(pair, None, "limited", "other", "/work", quotas=[{"window": "five_hour", "used_percent": 100}])
    await pair.wait(50)
    await pair.sync()
    accounts = pair.desk.sessions.accounts
    assert [
        (accounts.name(each.account), each.used_percent, each.resets_at, pair.now - each.read_at)
        for each in quotas.every(pair.desk.store)
    ] == [("claude@laptop", 42, resets_at, 50), ("work@laptop", 100, None, 50)]
    assert [*limits.current(pair.desk.store, pair.now)] == [accounts.of_agent("work@laptop")]

    await pair.workers.revoke("laptop")
    assert (quotas.every(pair.desk.store), accounts.remote) == ([], {})


@pytest.mark.parametrize("figure", [-1, 1e300, "much"])
async def test_an_absurd_figure_is_left_out_and_costs_no_light(pair, figure):
    await tell(pair, 1)
    sent = snapshots.SnapshotBuilder(pair.laptop.store, "laptop").news(pair.offer, counted=pair.counted()).model_dump()
    sent["sessions"][0]["spent"]["cost_usd"] = sent["spending"][0]["spent"]["cost_usd"] = figure
    await pair.workers.apply_snapshot("laptop", Snapshot(**sent))
    assert (pair.desk.lights(), spent(pair)) == ([("s", "working")], [])


async def test_a_worker_that_tells_none_of_this_is_still_heard(pair):
    await tell(pair, 1)
    sent = snapshots.SnapshotBuilder(pair.laptop.store, "laptop").news(WorkerOffer(agents={"fast": AGENT}))
    added = {"sessions": {0: {"account", "context_percent", "spent"}}, "quotas": True, "spending": True, "store": True}
    await pair.workers.apply_snapshot("laptop", Snapshot(**sent.model_dump(exclude=added)))
    assert pair.desk.lights() == [("s", "working")]
    assert pair.desk.sessions.accounts.remote == {"fast@laptop": Account("laptop", "fast")}
