"""A limit that a session meets is its account's, and holds for every agent that draws on it."""

from contextlib import closing

import pytest

from gateway.agents.for_desk import LIMITS_PER_MODEL
from host.desk.sessions.records import Session
from host.desk.sessions.reports import Report
from host.desk.usage import known_clis, limits
from host.desk.usage.accounts import Account
from host.jobs.agent_pool import AgentPool
from host.jobs.agents import AgentSettings
from host.jobs.lifecycle import Lifecycle
from host.jobs.settings import JobSettings
from host.store.migrations import MIGRATIONS
from host.store.sql import Reader, Tx
from memory.database import open_database
from tests.host.desk.sessions.test_turn_ends import Files

HOUR_S = 3600
AGENTS = {
    "claude": ("claude", None, ""),
    "big": ("claude", "claude-opus-4-5", ""),
    "small": ("claude", "haiku", ""),
    "work": ("claude", None, "/work"),
    "gemini": ("gemini", None, ""),
    "flash": ("gemini", "gemini-2.5-flash", ""),
    "lite": ("gemini", "gemini-2.5-flash-lite", ""),
}
CLAUDES = {"claude", "big", "small"}


@pytest.fixture
async def lifecycle(desk):
    await desk.store.write(lambda tx: known_clis.declare(tx, LIMITS_PER_MODEL))
    desk.sessions.accounts.own = {name: Account("desk", cli, folder) for name, (cli, _, folder) in AGENTS.items()}
    agents = {name: AgentSettings(driver=cli, command=["sh"], model=model) for name, (cli, model, _) in AGENTS.items()}
    return Lifecycle(desk.sessions, AgentPool(agents), JobSettings())


@pytest.fixture
def held(desk, lifecycle):
    return lambda: set(lifecycle.agent_pool.unavailable(desk.store))


def windows(**used):
    return {"quotas": [{"window": name, "used_percent": used, "resets_at": at} for name, (used, at) in used.items()]}


async def gemini(desk, state, session="g", **fields):
    return await desk.sessions.report(Report(agent="gemini", session=session, state=state, **fields))


async def test_it_outlasts_its_session_spares_the_other_account_and_ends_at_its_reset(desk, held):
    await desk.report("limited", resets_at=desk.clock() + HOUR_S)
    await desk.report("offline")
    desk.clock.ahead_s += HOUR_S - 5
    assert held() == CLAUDES
    desk.clock.ahead_s += 5
    assert held() == set()
    await desk.report("limited", "other", account="/work")
    assert held() == {"work"}


@pytest.mark.parametrize(
    ("detail", "held_s"), [("API Error: Request rejected (429)", 60), ("Credit balance is too low", 1800), ("", 1800)]
)
async def test_with_no_reset_a_rate_limit_passes_in_a_minute_and_a_quota_is_tried_later(desk, held, detail, held_s):
    await desk.report("limited", detail=detail)
    desk.clock.ahead_s += held_s - 5
    await desk.sessions.ack()
    assert held() == CLAUDES
    desk.clock.ahead_s += 5
    assert held() == set()


async def test_a_rate_limit_or_a_guess_does_not_shorten_a_known_limit(desk, held):
    await desk.report("limited", resets_at=desk.clock() + HOUR_S)
    await desk.report("limited", "b", detail="429: try again in 20s", resets_at=desk.clock() + 20)
    await desk.report("limited", "c")
    desk.clock.ahead_s += HOUR_S - 5
    assert held() == CLAUDES


async def test_a_spent_window_limits_nothing_but_tells_when_a_refusal_ends(desk, held):
    soon, late = desk.clock() + HOUR_S, desk.clock() + 50 * HOUR_S
    await desk.report("working", usage=windows(five_hour=(100, soon), seven_day_opus=(100, late)))
    assert held() == set()
    assert (await desk.report("limited", detail="rate_limit")).resets_at == soon
    await desk.report("working", usage=windows(seven_day=(100, late)))
    assert (await desk.report("limited", resets_at=soon)).resets_at == late
    assert [(each.until, each.announced) for each in limits.holding(desk.store, soon)] == [(late, True)]


async def test_only_a_turn_that_began_after_it_and_was_answered_ends_it_and_the_other_lights(desk, held):
    await desk.report("working", "earlier")
    await desk.report("limited", resets_at=desk.clock() + HOUR_S)
    await desk.report("done", "earlier")
    await desk.report("working", "later")
    await desk.report("idle", "later")
    await desk.report("working", "later")
    await desk.report("working", "elsewhere", account="/work")
    await desk.report("done", "elsewhere")
    assert (held(), desk.session().state) == (CLAUDES, "limited")
    await desk.report("done", "later")
    assert (held(), desk.session().state, desk.session().resets_at) == (set(), "idle", None)


async def test_a_lift_frees_the_lights_and_a_late_word_of_that_limit_does_not_undo_it(desk, lifecycle, held):
    met_at, resets_at = desk.clock(), desk.clock() + HOUR_S
    await desk.report("limited", resets_at=resets_at)
    assert await desk.store.write(lambda tx: lifecycle.lift(tx, "small"))
    await desk.report("limited", "spooled", resets_at=resets_at, at=met_at)
    assert (held(), set(desk.lights().values())) == (set(), {"idle"})
    await desk.report("limited", resets_at=resets_at)
    assert held() == CLAUDES


async def test_one_models_week_holds_for_that_model_and_for_the_default_until_the_owner_changes_it(desk, held):
    await desk.report("limited", detail="You've hit your Opus limit", resets_at=desk.clock() + 50 * HOUR_S)
    for state in ("working", "done"):
        await desk.report(state, "on another model")
    assert held() == {"claude", "big"}
    for state in ("working", "done"):
        await desk.report(state)
    assert held() == {"big"}


async def test_where_each_model_has_its_own_allowance_only_the_one_that_met_it_is_held(desk, lifecycle, held):
    await desk.store.write(lambda tx: lifecycle.cooldowns.limit(tx, "flash", "j", "spent", None, "gemini-2.5-flash"))
    assert held() == {"flash"}
    await desk.store.write(lambda tx: lifecycle.lift(tx, "flash"))
    await gemini(desk, "limited", detail="Usage limit reached for gemini-2.5-flash-lite.")
    for state in ("working", "done"):
        await gemini(desk, state, "on another model")
    assert held() == {"gemini", "lite"}
    for state in ("working", "done"):
        await gemini(desk, state)
    assert held() == set()


async def test_a_session_of_a_script_limits_the_agent_that_has_its_name(desk, held):
    await desk.sessions.report(Report(agent="work", session="s", state="limited", ttl_s=100))
    assert held() == {"work"}
    desk.clock.ahead_s += 100
    assert held() == set()


async def test_a_reading_after_the_refusal_dates_the_limit_and_its_session(desk, held):
    await desk.report("limited", detail="429 Too Many Requests")
    await desk.report("idle", "other", usage=windows(five_hour=(100, resets_at := desk.clock() + 100)))
    await desk.advance(90)
    assert (held(), desk.session().resets_at) == (CLAUDES, resets_at)
    await desk.advance(10)
    assert (held(), desk.session().state) == (set(), "idle")


@pytest.mark.parametrize("ending", ["lift", "reset"])
async def test_files_limit_the_account_too_but_their_old_line_does_not_limit_it_again(desk, lifecycle, held, ending):
    files = Files(desk)
    await desk.report("working", usage=windows(five_hour=(100, desk.clock() + 30)))
    files.say("limited", detail="You've hit your limit")
    await desk.look()
    assert held() == CLAUDES
    if ending == "lift":
        await desk.store.write(lambda tx: lifecycle.lift(tx, "claude"))
    await desk.advance(10 if ending == "lift" else 40)
    assert (held(), desk.session().state) == (set(), "idle")
    files.say("limited", detail="You've hit your limit")
    await desk.look()
    assert held() == CLAUDES


def test_a_hold_of_an_earlier_release_becomes_a_limit(tmp_path):
    own = next(number for number, script in enumerate(MIGRATIONS) if "CREATE TABLE limits" in script)
    with closing(open_database(tmp_path / "state.db", MIGRATIONS[:own])) as old:
        for agent, reason in (("coder", "quota"), ("codex@attic", "quota"), ("broken", "crash")):
            old.execute("INSERT INTO holds VALUES (?, ?, 'spent', 1, 9, 1, 0, 'j')", (agent, reason))
            light = vars(Session(agent, "desk", agent, "quota", 1, 1))
            del light["account"]
            Tx(old, 1).insert("sessions", {name: value for name, value in light.items() if value is not None})
    with closing(open_database(tmp_path / "state.db", MIGRATIONS)) as new:
        found = {account: (each.until, each.announced) for account, each in limits.current(Reader(new), 5).items()}
    assert found == {Account("desk", "coder"): (9, True), Account("attic", "codex"): (9, True)}


@pytest.mark.parametrize("resets_in_s", [None, HOUR_S])
async def test_a_report_that_only_repeats_a_limit_logs_nothing(desk, resets_in_s):
    resets_at = resets_in_s and desk.clock() + resets_in_s
    await desk.report("limited", resets_at=resets_at)
    last_event = desk.store.last_event
    desk.clock.ahead_s += 30
    await desk.report("limited", resets_at=resets_at)
    assert desk.store.last_event == last_event
