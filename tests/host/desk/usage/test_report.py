import time
from datetime import datetime

import pytest

from host.desk.usage import report, spending, wording
from host.desk.usage.spending import Spender


@pytest.fixture
def in_berlin(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
        time.tzset()
        yield
    time.tzset()


async def spend(desk, at, figures, agent="claude", session="s", host="desk"):
    moment = datetime.fromisoformat(at).timestamp()
    await desk.store.write(lambda tx: spending.add(tx, Spender(host, agent, session, "api"), figures, moment))


async def test_days_are_the_owner_s_also_when_one_has_25_hours(desk, in_berlin):
    for at in ("10-23 23:59", "10-24 23:59", "10-25 00:00", "10-25 23:30", "10-26 00:01"):
        await spend(desk, f"2026-{at}", {"cost_usd": 1})
    desk.clock.ahead_s += datetime.fromisoformat("2026-10-26 09:00").timestamp() - desk.clock()
    usage = await report.read(desk.store, "desk", 3)
    days = {day["day"]: day["cost_usd"] for day in usage["days"]}
    assert (days, usage["total"]["cost_usd"]) == ({"2026-10-24": 1, "2026-10-25": 2, "2026-10-26": 1}, 4)


async def test_a_sum_is_partial_only_if_a_session_named_no_cost_at_all(desk):
    await spend(desk, "2026-10-26 09:00", {"cost_usd": 1})
    await spend(desk, "2026-10-26 09:01", {"output_tokens": 5})
    await spend(desk, "2026-10-26 09:02", {"output_tokens": 7}, host="laptop")
    rows = report.between(desk.store, 0, 2**35)
    found = [(each["agent"], each["cost_usd"], each["has_unpriced"]) for each in report.by_agent(rows, "desk")]
    assert found == [("claude", 1, False), ("claude@laptop", None, True)]
    total = report.total(rows)
    assert wording.spent(total, total["has_unpriced"]) == "$1.00+, 12 tokens"


def test_figures_are_never_rounded_into_something_else():
    assert [*map(wording.percent, (0, 99.7, 100, None))] == ["0%", "99%", "100%", "unknown"]
    assert [*map(wording.cost, (0, 0.001, 1234.5, None))] == ["$0.00", "<$0.01", "$1,234.50", "unknown"]
    assert [*map(wording.count, (999, 1000, 999_499, 999_500, 2e12))] == ["999", "1k", "999k", "1M", "2,000G"]
