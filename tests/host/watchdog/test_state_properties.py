"""The watchdog's tables, over any run of readings and any clock."""

from dataclasses import replace

import pytest
from hypothesis import strategies as st

from host.watchdog.settings import WatchdogSettings
from host.watchdog.states import (
    MAX_BACKOFF_S,
    TRANSITIONS,
    Level,
    LevelChange,
    ProbeResult,
    RemediesTried,
    Remedy,
    Streak,
    next_remedy,
)
from tests.properties import for_all

READINGS = st.builds(ProbeResult, st.sampled_from([None, *Level]), st.just(""), st.sampled_from([False] * 4 + [True]))
BOUNDS = st.builds(
    WatchdogSettings,
    repairs=st.integers(0, 20),
    backoff_s=st.floats(0.1, 3600),
    agent=st.just("a"),
    analysis=st.booleans(),
    agent_repair=st.booleans(),
)


@pytest.mark.slow
@for_all(200, readings=st.lists(READINGS, min_size=8), failures=st.integers(1, 4), passes=st.integers(1, 4))
def test_an_incident_opens_and_resolves_exactly_when_enough_readings_agree(readings, failures, passes):
    level, streak, counted, is_open = Level.HEALTHY, Streak(), [], False
    for result in readings:
        streak, change = streak.after(result), None
        if proven := streak.proves(result, failures, passes):
            level, change = proven, TRANSITIONS[level, proven]
        if result.level is None:
            assert proven is None
            continue
        counted.append(is_well := result.level is Level.HEALTHY)
        needed = 1 if result.certain else passes if is_well else failures
        is_proven = counted[-needed:] == [is_well] * needed
        assert (change is LevelChange.OPEN) == (is_proven and not is_well and not is_open)
        assert (change is LevelChange.RESOLVE) == (is_proven and is_well and is_open)
        assert not is_proven or level is result.level
        is_open = level is not Level.HEALTHY


@for_all(200, limits=BOUNDS, hour_has_room=st.booleans(), steps_s=st.lists(st.floats(-5000, 5000)))
def test_remedies_come_in_order_within_their_bounds_and_then_stop(limits, hour_has_room, steps_s):
    tried, now, applied = RemediesTried(), 0.0, []
    for step_s in [*steps_s, *[MAX_BACKOFF_S + 1] * 25]:
        now += step_s
        remedy = next_remedy(tried, limits, hour_has_room, now)
        if remedy is Remedy.REPAIR and tried.last_failed_at is not None:
            assert not 0 <= now - tried.last_failed_at < min(limits.backoff_s, MAX_BACKOFF_S)
        changes = {
            Remedy.REPAIR: {"repairs": tried.repairs + 1, "last_failed_at": now},
            Remedy.GIVE_UP: {"gave_up": True},
            Remedy.ANALYSIS: {"analysed": True},
            Remedy.AGENT_REPAIR: {"agent_repaired": True},
        }
        if remedy:
            applied.append(remedy)
            tried = replace(tried, **changes[remedy])
    assert applied == [
        *[Remedy.REPAIR] * (limits.repairs if hour_has_room else 0),
        Remedy.GIVE_UP,
        *[Remedy.ANALYSIS] * limits.analysis,
        *[Remedy.AGENT_REPAIR] * limits.agent_repair,
    ]
