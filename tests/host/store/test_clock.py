"""What a step of the wall clock does to a store."""

import time

import pytest

from host.auth.sign_ins import SignIns
from host.auth.tokens import Caller, Tokens
from host.base.inputs import DAY_S
from host.desk.usage import limits
from host.housekeeping import Retention, prune
from host.jobs import cooldowns
from host.jobs.agent_pool import AgentPool
from host.jobs.lifecycle import Lifecycle
from host.jobs.settings import JobSettings
from host.store import clock

YEAR_S = 365 * DAY_S
# These keep what the clock read at the time, or are a date that somebody else gave.
HISTORY = {
    *("events.at", "clock_steps.at", "tokens.created_at", "asks.closed_at", "jobs.created_at", "jobs.ended_at"),
    *("attempts.ended_at", "notifications.created_at", "notifications.acknowledged_at", "goals.created_at"),
    *("goals.updated_at", "deliveries.received_at", "schedules.settled_at", "refinements.created_at"),
    *("refinements.decided_at", "chat_inbox.sent_at", "chat_inbox.received_at", "chat_outbox.closed_at"),
    *("chat_asks.cleared_at", "chat_kept.kept_at", "incidents.seen_at", "used_signatures.used_at"),
    *("chat_news.turn_ended_at", "chat_news.said_at", "chat_position.left_at", "chat_copies.said_at"),
    "chat_copies.copied_at",
    *("carry_ons.created_at", "carry_ons.closed_at", "carry_ons.resumes_at"),
    "followed_transcripts.since",
    *("quota_warnings.resets_at", "quota_history.resets_at"),
    *("keyed_requests.created_at", "prompts.closed_at", "quotas.resets_at", "spending.at"),
}


class Machine:
    def __init__(self, patch):
        self.stepped_s = self.slept_s = 0
        wall, uptime = time.time, clock.uptime_s
        patch.setattr(time, "time", lambda: wall() + self.stepped_s + self.slept_s)
        patch.setattr(clock, "uptime_s", lambda: uptime() + self.slept_s)


@pytest.fixture
async def machine(desk, monkeypatch):
    machine = Machine(monkeypatch)
    clock.SteadyClock(desk.store)
    await clock.record_step(desk.store)
    return machine


async def test_every_stored_time_either_moves_with_a_step_or_is_known_as_history(desk):
    columns = desk.store.tuples(
        "SELECT t.name || '.' || c.name FROM sqlite_schema t, pragma_table_info(t.name) c WHERE t.type = 'table'"
        " AND (c.name GLOB '*_at' OR c.name GLOB '*until' OR c.name IN ('at', 'since', 'not_before'))"
    )
    moved = {f"{table}.{name}" for table, names, _ in clock.RUNNING_TIMES for name in names}
    assert {name for (name,) in columns} - HISTORY == moved


async def test_retention_goes_by_the_time_that_really_passed(desk, machine):
    async def is_kept():
        await desk.store.write(lambda tx: prune(tx, Retention()))
        return bool(desk.store.value("SELECT 1 FROM events WHERE type = 'session.changed'"))

    await desk.report("done")
    for machine.stepped_s in (YEAR_S, 2 * YEAR_S, -YEAR_S, YEAR_S):
        machine.slept_s += 7 * DAY_S
        assert await is_kept()
    machine.slept_s += 31 * DAY_S
    assert not await is_kept()


@pytest.mark.parametrize("step_s", [-YEAR_S, YEAR_S])
async def test_a_backoff_and_a_guessed_hold_keep_their_time_and_an_announced_one_its_date(desk, machine, step_s):
    held, announced = cooldowns.Cooldowns(desk.sessions, 900), time.time() + 7200
    await desk.store.write(lambda tx: held.back_off(tx, "crashes", "j", ""))
    await desk.store.write(lambda tx: held.limit(tx, "guessed", "j", "", None))
    await desk.store.write(lambda tx: held.limit(tx, "announced", "j", "", announced))
    await desk.store.write(Lifecycle(desk.sessions, AgentPool({}), JobSettings(quota_retry_s=900)).follow_limits)
    before = {agent: hold.until for agent, hold in cooldowns.current(desk.store).items()}
    machine.stepped_s = step_s
    await clock.record_step(desk.store)
    moved = {agent: round(hold.until - before[agent]) for agent, hold in cooldowns.current(desk.store).items()}
    assert moved == {"crashes": step_s, "guessed": step_s, "announced": 0}
    untils = {limit.account.agent: limit.until for limit in limits.holding(desk.store, 0)}
    assert untils == {"guessed": pytest.approx(before["guessed"] + step_s, abs=1), "announced": announced}
    lights = desk.store.tuples("SELECT agent, resets_at FROM sessions WHERE expires_at = resets_at ORDER BY agent")
    assert lights == [("announced", announced), ("guessed", cooldowns.current(desk.store)["guessed"].until)]


@pytest.mark.parametrize("step_s", [-YEAR_S, YEAR_S])
async def test_a_sign_in_and_its_code_last_as_long_as_they_would_have(desk, machine, step_s):
    owner = Caller("owner", "owner")
    sign_ins = SignIns(desk.store, Tokens(desk.store, {"secret": owner}), "secret")
    proof, code = await sign_ins.redeem(sign_ins.offer(owner), DAY_S), sign_ins.offer(owner)
    machine.stepped_s = step_s
    assert sign_ins.identify(proof)
    assert await sign_ins.redeem(code, DAY_S)
    assert sign_ins.identify(proof)
    machine.slept_s = DAY_S + 1
    assert not sign_ins.identify(proof)
