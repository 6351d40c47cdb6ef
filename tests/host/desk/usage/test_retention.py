"""Old spending is summed up by day, and what keeps a session from counting twice stays."""

from datetime import datetime

import pytest

from host.base.inputs import DAY_S
from host.desk.usage import quotas, report
from host.housekeeping import Retention, prune


class Days:
    def __init__(self, desk):
        self.desk, self.now = desk, datetime(2030, 1, 10, 12).timestamp()
        desk.store.clock = lambda: self.now

    async def spend(self, session, project="shop", **totals):
        await self.desk.report("done", session, cwd=f"/srv/{project}", usage={"totals": totals})
        self.now += 60

    async def later(self, count, **retention):
        self.now += count * DAY_S
        while await self.desk.store.write(lambda tx: prune(tx, Retention(**retention))):
            pass

    def count(self, table):
        return self.desk.store.value(f"SELECT count(*) FROM {table}")


@pytest.fixture
def days(desk):
    return Days(desk)


async def test_summing_up_old_days_changes_no_chart_and_no_metric(desk, days):
    for day in range(3):
        for answer in range(1, 4):
            await days.spend(f"priced {day}", cost_usd=answer / 4)
            await days.spend(f"priced {day}", cost_usd=answer / 4, output_tokens=answer)
            await days.spend(f"priced too {day}", cost_usd=answer)
            await days.spend(f"elsewhere {day}", "blog", cost_usd=answer)
        if day == 1:
            await days.spend("unpriced", input_tokens=7)
        days.now += DAY_S
    days.now += 40 * DAY_S
    before = await report.read(desk.store, "desk", 60), desk.store.all("SELECT * FROM tallies")
    assert [each["has_unpriced"] for each in before[0]["days"] if each["agents"]] == [False, True, False]
    await days.later(0)
    assert days.count("spending") == 3 * 2 + 1
    assert (await report.read(desk.store, "desk", 60), desk.store.all("SELECT * FROM tallies")) == before


async def test_the_last_week_stays_exact_however_short_the_retention_and_nothing_stays_for_ever(desk, days):
    await days.spend("s", cost_usd=1)
    between = days.now - 1
    await days.spend("s", cost_usd=3)
    await days.later(7.9, days=1)
    assert report.total(report.between(desk.store, between, days.now))["cost_usd"] == 2
    await days.later(366 - 7.9)
    assert days.count("spending") == 1
    await days.later(40)
    assert [days.count(table) for table in ("spending", "counters", "session_usage")] == [0, 0, 0]


async def test_a_session_that_is_resumed_after_a_year_counts_only_what_it_adds(desk, days):
    await days.spend("s", cost_usd=5)
    for cost in (6, 8):  # the second time, another counter has kept its first one alive
        await desk.report("offline", "s", usage={"counter": f"run {cost}", "totals": {"output_tokens": cost}})
        await desk.store.write(lambda tx: tx.run("UPDATE sessions SET slot = NULL"))
        await days.later(250)
    assert days.count("sessions") == 0
    await days.spend("s", cost_usd=8)
    assert report.total(report.between(desk.store, days.now - 3600, days.now))["cost_usd"] == 3


async def test_a_quota_stays_until_long_after_its_reset(desk, days):
    windows = [
        {"window": "five_hour", "used_percent": 10},
        {"window": "monthly", "used_percent": 10, "resets_at": days.now + 20 * DAY_S},
    ]
    await desk.report("done", usage={"quotas": windows})
    await days.later(31)
    assert [each.window for each in quotas.every(desk.store)] == ["monthly"]
    await days.later(20)
    assert quotas.every(desk.store) == []
