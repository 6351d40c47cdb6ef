"""Where a recap begins."""

import time
from datetime import datetime

import pytest

from host.base.errors import Invalid
from host.chat import owner_presence
from host.recap import since
from host.store.catalogue import NODE_OFFLINE, NODE_PRESENCE
from tests.host.recap.office import START

HOUR_S = 3600


async def start(office):
    recap = await office.recaps.read()
    return recap["since"] - START, recap["why"]


async def declare(office, away, then_s=0):
    await office.store.write(lambda tx: owner_presence.declare(tx, away, "owner"))
    await office.advance(then_s)


async def sense(office, *spans, node="sentry"):
    """Each span is whether it sees somebody, or None while it is offline, and for how long."""
    row = "INSERT OR IGNORE INTO nodes (id, kind, state, since, emulated, has_screen, pixel_count, key, mqtt_hash,"
    row += " brightness, blind_allow) VALUES (?, 'node02', 'online', 0, 1, 0, 1, '', '', 1, 0)"
    await office.store.write(lambda tx: tx.run(row, node))
    for present, seconds in spans:
        gone = NODE_OFFLINE.about(node, {"reason": "its will"})
        event = gone if present is None else NODE_PRESENCE.about(node, {"present": present})
        await office.store.write(lambda tx, event=event: tx.emit(event))
        await office.advance(seconds)


async def test_the_owners_word_counts_while_they_are_away_and_for_half_a_day_after(office):
    await office.advance(100)
    await declare(office, True, 20 * HOUR_S)
    assert await start(office) == (100, "when you said that you were away")
    await declare(office, False, 11 * HOUR_S)
    assert (await start(office))[0] == 100

    await office.advance(2 * HOUR_S)

    assert await start(office) == (100 + 9 * HOUR_S, "as nothing tells when you left")


@pytest.mark.parametrize(
    "spans",
    [
        pytest.param([(False, 600)], id="still away"),
        pytest.param([(False, 600), (True, 10)], id="just back"),
        pytest.param([(False, 600), (True, 400), (False, 100), (True, 5), (False, 60)], id="sits still"),
        pytest.param([(False, 600), (True, 10), (False, 600), (True, 10)], id="somebody walks past"),
        pytest.param([(False, 600), (True, 5), (False, 90), (True, 5), (False, 600)], id="and comes back"),
        pytest.param([(False, 200), (None, 30), (False, 200), (True, 10)], id="a restart"),
    ],
)
async def test_a_sensors_flicker_neither_begins_an_absence_nor_ends_one(office, spans):
    await sense(office, (False, 600), (True, 400), *spans)

    assert await start(office) == (1000, "when the sensor lost sight of you")


async def test_one_of_two_sensors_is_enough_to_be_there(office):
    await sense(office, (False, 0), node="hall")
    await sense(office, (True, 1000), (False, 600))

    assert (await start(office))[0] == 1000


async def test_a_sensor_ends_a_word_that_was_never_taken_back(office):
    await declare(office, True, 10)
    await sense(office, (False, 990), (True, 1000))
    assert (await start(office))[0] == 0

    await sense(office, (False, 600), (True, 1))

    assert (await start(office))[0] == 2000


async def test_without_either_it_is_the_last_thing_done_at_the_desk_before_a_break(office):
    await office.turn("one")
    await office.advance(600)
    await office.answer(await office.ask("one", "make"), "allow", door="node")
    left_s = office.now - START
    await office.advance(1000)
    await office.answer(await office.ask("one", "make more"), "allow", door="telegram")
    await office.turn("one", prompt="<task-notification>")
    await office.report("a script's", "working", prompt="Run the nightly checks")
    await office.advance(1000)
    assert await start(office) == (left_s, "your last prompt or answer at the desk")

    await office.turn("one", prompt="I am back")

    assert await start(office) == (left_s, "your last prompt or answer at the desk before a break")


async def test_a_weekend_outlasts_the_texts_and_is_still_covered(office):
    await office.turn("friday")
    await office.advance(60 * HOUR_S)
    await office.sessions.text_keeper.erase(office.sessions.settings)
    await office.turn("monday")

    assert (await start(office))[0] == 1


@pytest.fixture
def in_berlin(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
        time.tzset()
        yield datetime(2027, 3, 28, 12, 30).timestamp()  # summer time began that night
    time.tzset()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("90m", "03-28 11:00"),
        (" 2 H ", "03-28 10:30"),
        ("1.5 hours ago", "03-28 11:00"),
        ("1h30m", "03-28 11:00"),
        ("3d", "03-25 11:30"),
        ("9:05", "03-28 09:05"),
        ("14:00", "03-27 14:00"),
        ("yesterday", "03-27 00:00"),
        ("2027-03-20", "03-20 00:00"),
        ("2027-03-20 9:15", "03-20 09:15"),
        ("2027-03-20T09:15Z", "03-20 10:15"),
    ],
)
def test_a_time_is_read_as_people_write_it(in_berlin, text, expected):
    assert f"{datetime.fromtimestamp(since.parse(text, in_berlin)):%m-%d %H:%M}" == expected


@pytest.mark.parametrize(
    ("text", "words"),
    [
        *((text, "is no time; write it as 90m") for text in ("", "2", "-2h", "25:00", "2027-02-30", "1 month", "nan")),
        ("2027-04-01", "yet to come"),
        ("32d", "31 days at most"),
        ("1970-01-05", "31 days at most"),
    ],
)
def test_what_is_no_time_within_reach_is_refused_with_the_fix(in_berlin, text, words):
    with pytest.raises(Invalid, match=words):
        since.parse(text, in_berlin)


async def test_a_prompt_that_begins_with_pasted_markup_was_typed_at_the_desk(office):
    await office.turn("one")
    await office.advance(600)
    await office.turn("one", prompt="<b>Total</b> is wrong")
    await office.advance(2000)

    assert (await start(office))[0] >= 600
