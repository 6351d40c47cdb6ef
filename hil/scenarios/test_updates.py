from concurrent.futures import ThreadPoolExecutor

import pytest

from gateway.nodes import release
from hil.bench.waiting import until
from host.store.catalogue import NODE_CRASH

HANG, SILENCE = "while True:\n    __import__('time').sleep(1)", "Uplink._hello = lambda self: None"
BROKEN = [
    pytest.param("start.py", "def (", "SyntaxError", id="a syntax error"),
    pytest.param("lib/node.py", "raise RuntimeError('broken on purpose')", "broken on purpose", id="a crash"),
    pytest.param("start.py", HANG, None, id="a hang", marks=pytest.mark.lasts(20)),
    pytest.param("lib/uplink.py", SILENCE, None, id="no way to connect", marks=pytest.mark.lasts(50)),
]


def update(desk, folder=None):
    return desk.gateway.run("node", "update", desk.id, *(["--from", str(folder)] if folder else []))


def test_an_update_over_mqtt_is_kept_across_a_reset(set_up):
    desk = set_up("screen", "press", "reset")
    first = desk.telemetry()["firmware"]

    result = update(desk, desk.firmware_with("start.py", "# the next release"))

    assert result.returncode == 0, result.stderr
    second = desk.telemetry()["firmware"]
    assert second != first
    desk.node.reset()
    assert desk.expect_new_connection(2)["firmware"] == second
    assert update(desk).returncode == 0
    assert desk.telemetry()["firmware"] == first
    desk.prove_alive()


@pytest.mark.parametrize(("path", "addition", "traceback"), BROKEN)
def test_broken_firmware_rolls_itself_back(desk, path, addition, traceback):
    good = desk.telemetry()["firmware"]

    result = update(desk, desk.firmware_with(path, addition))

    assert result.returncode == 1
    assert f"rolled back to {good}" in result.stderr
    assert desk.telemetry()["firmware"] == good
    if traceback:
        assert traceback in until(lambda: desk.events(NODE_CRASH), "the traceback")[0]["text"]
    desk.prove_alive()


@pytest.mark.lasts(45)
def test_a_power_cut_at_any_step_of_an_update_leaves_a_working_node(set_up):
    desk = set_up("power", kind="node02")
    sources = release.read_sources(desk.id)

    def send(number):
        changed = sources | {"firmware/__init__.py": f"# release {number:04}\n"}
        return [*desk.api.update_node(desk.id, changed)]

    def writes_of_whole_update(number):
        before = desk.node.flash_writes
        assert "done" in send(number)[-1]
        return desk.node.flash_writes - before

    writes_of_whole_update(0)
    writes = writes_of_whole_update(1)
    # The last twelve are the switch, the start of the trial and its confirmation. Before them, files repeat three
    # kinds of write, and clearing the slot two, so a stride of a prime meets them all.
    cuts = [*range(writes - 12, writes + 1), *range(1, writes - 12, 23)]

    with ThreadPoolExecutor(1) as pool:
        for number, cut in enumerate(cuts, 2):
            before = desk.telemetry()["firmware"]
            desk.node.cut_power_at_write(cut)
            sending = pool.submit(send, number)
            until(lambda sending=sending: not desk.node.powered or sending.done(), f"write {cut} of {writes}")
            assert not desk.node.powered or cut < writes - 12, f"write {cut} never came"
            desk.node.cut_power_at_write(None)
            desk.node.power_on()

            kept = "done" in sending.result()[-1]
            beat = until(lambda: (now := desk.telemetry()) and not now["on_trial"] and now, "a settled node")
            assert not beat["safe_mode"]
            assert (beat["firmware"] != before) == kept, f"after a cut at write {cut} of {writes}"
    assert desk.events(NODE_CRASH) == []


def test_repeated_crashes_end_in_safe_mode_which_reports_them_and_takes_an_update(set_up):
    desk = set_up("lights", "screen", "press", flash=False)
    (desk.bundle / "a/firmware/node01/display.py").write_text("raise ValueError('no such screen')\n")
    desk.install()

    until(lambda: desk.telemetry().get("safe_mode"), "safe mode", 60)

    assert "no such screen" in until(lambda: desk.events(NODE_CRASH), "the traceback")[0]["text"]
    desk.node.expect_light(0, "no link")
    assert update(desk).returncode == 0
    assert not desk.telemetry()["safe_mode"]
    desk.prove_alive()


@pytest.mark.lasts(15)
def test_the_watchdog_restarts_a_frozen_node(set_up):
    desk = set_up("freeze")

    desk.node.freeze()

    assert desk.expect_new_connection(1)["reset_cause"] == "watchdog"
