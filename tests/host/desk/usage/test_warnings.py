"""The pace, and the one warning of a window that runs out or an agent that is back."""

import json

import pytest

from host.desk.usage import allowances, limits, quotas, warnings
from host.desk.usage.accounts import Account
from host.desk.usage.readings import WindowReading
from host.desk.usage.settings import QuotaSettings
from host.store.catalogue import QUOTA_WARNED

MINUTE_S, HOUR_S, DAY_S = 60, 3600, 86400
CLAUDE = Account("desk", "claude")


class Meter:
    """An account whose windows have just begun."""

    def __init__(self, desk):
        self.desk, self.settings, self.seen = desk, QuotaSettings(), 0
        self.resets = {"five_hour": desk.clock() + 5 * HOUR_S, "seven_day": desk.clock() + 7 * DAY_S}

    async def read(self, account=CLAUDE, **used):
        windows = [
            WindowReading(window=name, used_percent=at, resets_at=self.resets[name]) for name, at in used.items()
        ]
        await self.desk.store.write(lambda tx: quotas.record(tx, account, windows, tx.now))

    async def climb(self, window, levels, step_s):
        """Return whether it was ever said to run out."""
        foretold = False
        for level in levels:
            self.desk.clock.ahead_s += step_s
            await self.read(**{window: level})
            foretold |= self.runs_out_in() is not None
        return foretold

    def runs_out_in(self):
        now = self.desk.clock()
        at = allowances.read(self.desk.store, self.desk.sessions.accounts, self.settings, now)[0]["quotas"][0]
        return at["runs_out_at"] and at["runs_out_at"] - now

    async def news(self):
        await self.desk.deadlines.tick()
        await self.desk.store.write(lambda tx: warnings.warn(tx, self.desk.sessions.accounts, self.settings))
        rows = self.desk.store.tuples("SELECT data FROM events WHERE type = ? AND id > ?", QUOTA_WARNED, self.seen)
        self.seen = self.desk.store.last_event
        return [json.loads(data)["text"] for (data,) in rows]


@pytest.fixture
def meter(desk):
    return Meter(desk)


async def test_steady_work_that_is_too_fast_is_foretold_and_warned_of_once_until_it_stops(desk, meter):
    await meter.climb("five_hour", range(1, 61), 90)
    assert meter.runs_out_in() == pytest.approx(HOUR_S, abs=MINUTE_S)
    [text] = await meter.news()
    assert text.startswith("claude has used 60% of its 5 h window, which resets ") and "pace it runs out" in text
    desk.clock.ahead_s += 20 * MINUTE_S
    assert meter.runs_out_in() is None
    await meter.read(five_hour=90)
    assert await meter.news() == []


@pytest.mark.parametrize(
    ("window", "stretches"),
    [
        pytest.param("five_hour", [(range(1, 79), 200)], id="steady work that lasts"),
        pytest.param("five_hour", [(range(1, 30), 10)], id="a fast start"),
        pytest.param("five_hour", [(range(1, 16), 360), (range(16, 70), 10)], id="one burst"),
        pytest.param("seven_day", [(range(1, 60), 240)], id="a busy first morning"),
        pytest.param("seven_day", [(range(1, 13), 6 * HOUR_S), (range(13, 70), 240)], id="a busy morning midweek"),
    ],
)
async def test_the_pace_does_not_cry_wolf(meter, window, stretches):
    for levels, step_s in stretches:
        assert not await meter.climb(window, levels, step_s)


async def test_a_week_is_judged_by_whole_days_and_a_night_does_not_end_its_forecast(desk, meter):
    for day in range(3):
        desk.clock.ahead_s += 16 * HOUR_S
        await meter.climb("seven_day", range(1 + 24 * day, 25 + 24 * day), 20 * MINUTE_S)
    desk.clock.ahead_s += 12 * HOUR_S
    assert meter.runs_out_in() == pytest.approx(28 * HOUR_S, abs=HOUR_S)


async def test_the_history_is_of_one_window_and_has_a_row_for_each_whole_percent(desk, meter):
    await meter.climb("five_hour", [tenths / 10 for tenths in range(100)], 1)
    assert desk.store.value("SELECT count(*) FROM quota_history") == 10
    desk.clock.ahead_s += 5 * HOUR_S
    meter.resets["five_hour"] += 5 * HOUR_S
    await meter.read(five_hour=12)
    assert desk.store.tuples("SELECT percent FROM quota_history") == [(12,)]


async def test_each_window_of_each_account_warns_once(desk, meter):
    await meter.read(five_hour=79, seven_day=79)
    assert await meter.news() == []
    await meter.read(five_hour=80, seven_day=91)
    [text] = await meter.news()
    assert "80% of its 5 h window" in text and "91% of its week" in text
    for used in (60, 85, 100):
        meter.resets["five_hour"] += 400
        await meter.read(five_hour=used)
        assert await meter.news() == []
    await meter.read(Account("desk", "claude", "/work"), five_hour=85)
    assert [text[:24] for text in await meter.news()] == ["claude-work has used 85%"]

    desk.clock.ahead_s += 6 * HOUR_S
    meter.resets["five_hour"] = desk.clock() + 5 * HOUR_S
    await meter.read(five_hour=82, seven_day=95)
    [text] = await meter.news()
    assert "82%" in text and "week" not in text


async def test_retention_does_not_make_a_week_warn_again(desk, meter):
    await meter.read(seven_day=90)
    await meter.news()
    desk.clock.ahead_s += 2 * DAY_S
    await desk.store.write(lambda tx: warnings.prune(tx, tx.now - DAY_S))
    assert await meter.news() == []
    desk.clock.ahead_s += 6 * DAY_S
    assert await desk.store.write(lambda tx: warnings.prune(tx, tx.now - DAY_S)) == 2


async def test_an_account_is_back_once_however_many_sessions_met_its_limit(desk, meter):
    for session in "abc":
        await desk.report("limited", session, resets_at=desk.clock() + HOUR_S)
    assert await meter.news() == []
    desk.clock.ahead_s += HOUR_S
    assert await meter.news() == ["claude is back: its limit has reset."]
    assert await meter.news() == []


async def test_an_answered_turn_shows_that_it_is_back(desk, meter):
    for state in ("limited", "working", "done"):
        await desk.report(state)
    assert await meter.news() == ["claude is back: it answers again."]


@pytest.mark.parametrize("why", ["guessed", "passing", "lifted", "long ago", "week spent", "switched off"])
async def test_nothing_is_said_of_a_return_that_is_not_known_or_no_news(desk, meter, why):
    resets_at = None if why == "guessed" else desk.clock() + 20
    await desk.report("limited", resets_at=resets_at, detail="429" if why == "passing" else "")
    if why == "lifted":
        await desk.store.write(lambda tx: limits.end(tx, limits.current(tx, tx.now)[CLAUDE], "lifted"))
    if why == "week spent":
        await meter.read(seven_day=100)
    meter.settings = QuotaSettings(warnings=why != "switched off")
    await meter.news()
    desk.clock.ahead_s += 3 * HOUR_S if why == "long ago" else HOUR_S / 2
    assert await meter.news() == []
    assert bool(limits.current(desk.store, desk.clock())) is (why == "week spent")
