"""Which readings make an agent nearly spent, on a real store."""

import pytest

from host.desk.usage import quotas
from host.desk.usage.accounts import Account, Accounts
from host.desk.usage.readings import WindowReading
from host.desk.usage.settings import QuotaSettings
from host.jobs.agent_pool import AgentPool
from host.jobs.agents import AgentSettings
from host.jobs.routing.sparing import nearly_spent

CLAUDE = Account("desk", "claude")
HOUR_S = 3600


@pytest.fixture
def pool():
    models = {"claude": None, "opus": "claude-opus-5", "sonnet": "sonnet", "work": None}
    pool = AgentPool({name: AgentSettings(driver="claude", model=model) for name, model in models.items()})
    pool.accounts = Accounts("desk", dict.fromkeys(models, CLAUDE) | {"work": Account("desk", "claude", "/work")})
    return pool


async def read(store, used, resets_at, window="five_hour", at=None):
    reading = WindowReading(window=window, used_percent=used, resets_at=resets_at)
    await store.write(lambda tx: quotas.record(tx, CLAUDE, [reading], at or tx.now))


@pytest.mark.parametrize(
    ("used", "left_s", "is_spent"),
    [(85, 601, True), (84.9, 601, False), (94, 599, False), (95, 599, True), (100, 0, False)],
)
async def test_a_full_window_counts_until_shortly_before_its_reset(desk, pool, used, left_s, is_spent):
    resets_at = desk.store.clock() + HOUR_S
    await read(desk.store, used, resets_at)
    found = nearly_spent(desk.store, pool, QuotaSettings(), resets_at - left_s)
    assert set(found) == ({"claude", "opus", "sonnet"} if is_spent else set())


async def test_one_model_s_window_spares_no_agent_of_another_model(desk, pool):
    now = desk.store.clock()
    await read(desk.store, 90, now + 9 * HOUR_S, "seven_day_opus")
    assert set(nearly_spent(desk.store, pool, QuotaSettings(), now)) == {"claude", "opus"}


@pytest.mark.parametrize(
    ("step", "spare_percent", "is_spent"), [(15, 85, True), (7, 85, False), (15, 100, False)], ids=str
)
async def test_a_window_that_will_run_out_within_the_hour_counts_too(desk, pool, step, spare_percent, is_spent):
    now = desk.store.clock()
    for back in (3, 2, 1, 0):
        await read(desk.store, 70 - back * step, now + 3 * HOUR_S, at=now - back * HOUR_S / 3)
    low = nearly_spent(desk.store, pool, QuotaSettings(spare_percent=spare_percent), now).get("claude")
    assert bool(low) == is_spent
    assert not low or (low["runs_out_at"] == pytest.approx(now + 2400) and "at this pace it runs out" in low["why"])
