from datetime import datetime, timedelta

import pytest

from hil.bench.waiting import until
from host.store.catalogue import NODE_ONLINE


def test_each_session_lights_its_own_pixel_and_one_that_waits_is_never_hidden(desk):
    states = ["working", "waiting", "done", "error", "limited"]
    for slot, state in enumerate(states):
        desk.api.report("agent", f"s{slot}", state)
    for slot, state in enumerate(states):
        desk.node.expect_light(slot, state)

    for slot in range(len(states), 12):
        desk.api.report("agent", f"s{slot}", "working")
    desk.node.expect_light(7, "working")
    desk.api.report("agent", "s10", "waiting")
    desk.node.expect_light(7, "waiting")

    desk.api.report("agent", "s0", "working", ttl_s=0.2)
    desk.node.expect_light(0, "white")


def test_a_job_shows_on_the_lights_until_its_verdict(set_up, tmp_path):
    gate = tmp_path / "gate"
    desk = set_up("lights", config='[agents.gate]\ndriver = "command"\ncommand = ["sh"]')

    script = f"until [ -e '{gate}' ]; do sleep 0.1; done; echo opened"
    desk.api.submit(script, timeout_s=120)
    try:
        desk.node.expect_light(0, "working")
    finally:
        gate.touch()
    desk.node.expect_light(0, "done")


def test_brightness_and_quiet_hours_dim_the_lights_and_identify_blinks_them(set_up):
    desk = set_up("lights", "timing")
    desk.api.report("agent", "one", "done")

    def green_after(settings, expected):
        desk.api.configure_node(desk.id, **settings)
        until(lambda: list(desk.node.look()[0][0]) == [0, expected, 0], f"green at {expected}", seen=desk.node.look)

    green_after({"brightness": 100}, 255)
    start, end = (datetime.now() + timedelta(hours=hours) for hours in (-1, 1))
    green_after({"quiet_hours": f"{start:%H:%M}-{end:%H:%M}"}, 10)
    green_after({"quiet_hours": "off", "brightness": 20}, 51)

    desk.api.command_node(desk.id, "identify")
    desk.node.expect_light(7, "identify")


@pytest.mark.lasts(20)
def test_a_node_works_on_across_the_wrap_of_its_ticks(set_up):
    before_wrap_s = 15
    desk = set_up("lights", "screen", "press", "ticks", ticks_start_ms=2**30 - before_wrap_s * 1000)
    ask = desk.ask("ls wrap")
    desk.node.read("ls wrap")

    until(lambda: desk.telemetry()["uptime_s"] >= before_wrap_s, "the wrap", 60)
    desk.node.press("approve")

    assert desk.outcome(ask) == "allowed"
    assert len(desk.events(NODE_ONLINE)) == 1
    desk.prove_alive()
