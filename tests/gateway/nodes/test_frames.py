import json
import random
import time
from dataclasses import replace

import pytest

from firmware.lib import palette, wire
from gateway.nodes.ask_progress import ROWS, AskProgress
from gateway.nodes.colours import light_of
from gateway.nodes.frame_sender import MAKES_WAY_AFTER_S, in_front
from gateway.nodes.frames import QUIET_BRIGHTNESS, frame, lights
from gateway.nodes.pages import COLUMNS, columns, height
from host.desk.sessions.states import State
from tests.gateway.nodes.desk import a_node, a_scene, a_session, an_ask
from tests.host.conftest import desk  # noqa: F401

BY_URGENCY = ["waiting", "error", "done", "working", "limited", "stale", "idle"]
# The narrow scripts need the most glyphs for a screen, and quotes the most room in JSON.
ALPHABETS = [
    range(0x20, 0x7F),
    range(0x20),
    b'"\\ ',
    range(0x400, 0x480),
    range(0x1E00, 0x1EF9),
    range(0x4E00, 0x9FFF),
    range(0x1F600, 0x1F640),
    range(0x80, 0xD800),
]


def screen(scene, reading=None):
    return frame(scene, a_node(), reading)["lines"]


def test_each_session_has_the_pixel_of_its_slot():
    sessions = [a_session(0, "working"), a_session(2, "done"), a_session(3, "error")]
    assert lights(sessions, 4) == ["working", "offline", "done", "error"]
    assert lights([], 2) == ["offline", "offline"]


@pytest.mark.parametrize("count", [1, 2, 8, 32])
def test_session_that_waits_is_never_hidden(count):
    chance = random.Random(count)
    for _ in range(200):
        slots = sorted(chance.sample(range(50), chance.randint(1, 40)))
        waiter = chance.choice(slots)
        sessions = [a_session(slot, "waiting" if slot == waiter else chance.choice(BY_URGENCY[1:])) for slot in slots]
        shown = lights(sessions, count)
        assert len(shown) == count
        assert [pixel for pixel, light in enumerate(shown) if light == "waiting"] == [min(waiter, count - 1)]
        assert screen(a_scene(sessions))[0].startswith(f"{waiter} shop")


@pytest.mark.parametrize("rank", range(len(BY_URGENCY)))
def test_shared_pixel_shows_the_most_urgent(rank):
    sessions = [a_session(slot, state) for slot, state in enumerate(reversed(BY_URGENCY[rank:]), 7)]
    assert lights(sessions, 8)[7] == BY_URGENCY[rank]
    assert frame(a_scene(sessions), a_node("node02", pixel_count=3), None)["lights"] == [BY_URGENCY[rank]] * 3


@pytest.mark.parametrize("outcome", ["done", "error"])
def test_ack_takes_an_outcome_out_of_the_urgency_but_leaves_its_own_pixel(outcome):
    sessions = [a_session(0, "working"), a_session(1, outcome, acked=True)]
    assert lights(sessions, 1) == ["working"]
    assert lights(sessions, 2) == ["working", outcome]


def test_ack_does_not_hide_one_that_waits():
    assert lights([a_session(0, "error"), a_session(1, "waiting", acked=True)], 1) == ["waiting"]


def test_ended_session_keeps_its_outcome():
    assert lights([a_session(0, "offline", light=State.DONE)], 2)[0] == "done"


@pytest.mark.parametrize(
    ("hours", "quiet", "loud"),
    [
        ("22:00-7:00", ["22:00", "23:59", "00:00", "06:59"], ["07:00", "12:00", "21:59"]),
        ("12:30-13:30", ["12:30", "13:29"], ["12:29", "13:30", "00:00"]),
        ("23:00-00:00", ["23:00", "23:59"], ["00:00", "22:59"]),
    ],
)
def test_quiet_hours_dim_the_lights(hours, quiet, loud):
    node = a_node(quiet_hours=hours, brightness=80)
    seen = [frame(a_scene(clock=clock), node, None)["brightness"] for clock in quiet + loud]
    assert seen == [QUIET_BRIGHTNESS] * len(quiet) + [80] * len(loud)


def test_do_not_disturb_dims_and_never_brightens():
    scene = a_scene(do_not_disturb=True, dispatch_paused=True)
    assert [frame(scene, a_node(brightness=b), None)["brightness"] for b in (1, 50)] == [1, QUIET_BRIGHTNESS]
    assert screen(scene)[-1] == "quiet paused"


def test_screen_says_which_terminal_waits():
    session = a_session(3, branch="fix-cart", terminal="tmux %12")
    where = ["3 shop       %12", "claude fix-cart"]
    assert screen(a_scene([a_session(0, "error"), session]))[:4] == [*where, "waits for you", "0 shop     error"]
    asking = screen(a_scene([session]), AskProgress.begin(an_ask(), session, a_node(), 0))
    assert asking == [*where, "make test", "", "", "", "", "L3 Bash   allow?"]


def test_long_project_name_does_not_push_out_the_terminal():
    session = a_session(project="a-very-long-project-name", terminal="pts/14 iTerm.app")
    assert screen(a_scene([session]))[0] == "0 a-very~ pts/14"


def test_overview_lists_the_most_urgent_and_counts_the_rest():
    lines = screen(a_scene([*(a_session(slot, "idle") for slot in range(11)), a_session(11, "error")]))
    assert lines[-2:] == ["11 shop    error", "+6"]


def test_limited_session_shows_when_it_is_free_again():
    resets_at = time.mktime((2030, 1, 15, 17, 5, 0, 0, 0, -1))
    assert screen(a_scene([a_session(0, "limited", agent="codex", resets_at=resets_at)]))[1] == "0 shop  to 17:05"


def test_node_without_a_screen_gets_no_text():
    node, session = a_node(has_screen=False), a_session()
    picture = frame(a_scene([session]), node, AskProgress.begin(an_ask("cat 说明"), session, node, 0))
    assert (picture["lines"], picture["glyphs"], picture["ask"]["id"]) == ([], {}, an_ask().id)


def random_text(chance, longest):
    alphabets = chance.sample(ALPHABETS, chance.choice([1, 1, 3]))
    return "".join(chr(chance.choice(chance.choice(alphabets))) for _ in range(chance.randint(1, longest)))


@pytest.mark.parametrize("seed", range(4))
def test_any_frame_fits_the_wire_and_the_screen(seed):
    chance, node, key = random.Random(seed), a_node(pixel_count=32), wire.Key("00" * 32)
    for _ in range(100):
        sessions = [
            a_session(
                slot,
                chance.choice(BY_URGENCY),
                resets_at=chance.choice([None, 2**35]),
                **{name: random_text(chance, 40) for name in ("agent", "project", "branch", "terminal")},
            )
            for slot in sorted(chance.sample(range(2000), chance.randint(1, 12)))
        ]
        scene = a_scene(sessions, do_not_disturb=True, dispatch_paused=True)
        ask = an_ask(random_text(chance, chance.choice([60, 1500])), tool=random_text(chance, 8))
        if chance.random() < 0.5:
            folder = f"/work/{ask.project}/{random_text(chance, 40)}"
            ask = replace(ask, folder=folder, branch=random_text(chance, 40))
        reading = AskProgress.begin(ask, sessions[0], node, 0)
        pictures = [frame(scene, node, None)]
        for page in {0, chance.randrange(len(reading.pages)), len(reading.pages) - 1}:
            reading.page = page
            pictures.append(picture := frame(scene, node, reading))
            assert picture["lines"][picture["ask"]["first"] : picture["ask"]["last"]] == reading.pages[reading.page]
        for picture in pictures:
            body = json.dumps(picture, ensure_ascii=False, separators=(",", ":")).encode()
            assert len(key.seal("t", wire.new_nonce(), wire.new_nonce(), 2**31, body)) <= wire.MAX_BYTES
            assert sum(map(height, picture["lines"])) == ROWS
            assert max(map(columns, picture["lines"])) <= COLUMNS
            assert set(picture["glyphs"]) == {char for char in "".join(picture["lines"]) if not " " <= char <= "~"}


@pytest.mark.parametrize("light", palette.LIGHTS)
def test_light_can_be_named_from_its_colour_at_any_brightness(light):
    names = {light_of(palette.colour(light, ms, level)) for ms in range(0, 4096, 64) for level in (1, 4, 30, 100)}
    assert names - {"dark"} == {"white" if light in ("stale", "idle") else light}


@pytest.mark.parametrize("state", BY_URGENCY)
def test_incident_takes_the_sentry_s_light_from_all_but_a_session_that_waits(state):
    scene = replace(a_scene([a_session(0, state)]), incidents=frozenset([1]))
    assert set(frame(scene, a_node(kind="node02"), None)["lights"]) == {state if state == "waiting" else "incident"}
    assert frame(scene, a_node(), None)["lights"][0] == state


@pytest.mark.parametrize(("hours", "line"), [(0, "claude"), (5, "claude        5h"), (335, "claude       13d")])
def test_an_old_ask_shows_its_age(hours, line):
    session = a_session()
    reading = AskProgress.begin(an_ask(), session, a_node(), 0)
    assert frame(replace(a_scene([session]), waited_h=hours), a_node(), reading)["lines"][1] == line


@pytest.mark.parametrize("kind", ["question", "plan"])
async def test_what_has_long_waited_for_words_makes_way_and_comes_back(desk, kind):  # noqa: F811
    first, later = await desk.ask(kind=kind, timeout_s=86400), await desk.ask(session="other", timeout_s=86400)
    assert in_front(desk.store).id == first.id
    desk.clock.ahead_s += MAKES_WAY_AFTER_S + 1
    assert in_front(desk.store).id == later.id
    await desk.report("done", "other")
    assert in_front(desk.store).id == first.id
