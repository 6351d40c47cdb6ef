import os
import subprocess
import sys

import psutil
import pytest
import serial

from gateway.nodes.boards.hardware import resolve
from tests.gateway.nodes.emulator.logged_board import PATIENCE_S, LoggedBoard, wait_until

BUSY = """
import asyncio
async def main():
    print("running")
    while True:
        await asyncio.sleep_ms(10)
asyncio.run(main())
"""


def mpremote(board, *arguments):
    argv = [sys.executable, "-m", "mpremote", "connect", board.port, *map(str, arguments)]
    return subprocess.run(argv, capture_output=True, text=True, timeout=PATIENCE_S)


@pytest.mark.slow
def test_stock_mpremote_interrupts_main_copies_files_and_resets(tmp_path):
    blob = os.urandom(20_000)
    (tmp_path / "blob").write_bytes(blob)
    with LoggedBoard(tmp_path, BUSY) as board:
        board.expect("running")
        copy = ["cp", tmp_path / "blob", ":", "+", "cp", ":blob", tmp_path / "back", "+", "ls"]
        assert "20000 blob" in mpremote(board, *copy).stdout
        assert (board.flash / "blob").read_bytes() == (tmp_path / "back").read_bytes() == blob

        failed = mpremote(board, "exec", "print('x' * 30000); 1/0")
        assert failed.returncode == 1
        assert failed.stdout.startswith("x" * 30000 + "\nTraceback") and "ZeroDivisionError" in failed.stdout
        assert board.console.count("running") == 1, "a soft reset in the raw REPL must skip main.py"

        assert mpremote(board, "reset").returncode == 0
        board.expect("running", times=2)


def test_a_crash_in_main_drops_to_the_friendly_repl(tmp_path):
    with (
        LoggedBoard(tmp_path, "left = 6\nraise KeyError('oops')") as board,
        serial.Serial(board.port, timeout=PATIENCE_S) as port,
    ):
        board.expect('File "main.py", line 2')
        port.write(b"left * 7\r")
        assert port.read_until(b"42\r\n>>> ").endswith(b"42\r\n>>> ")
        port.write(b"\x04")
        board.expect("KeyError: oops", times=2)


def test_a_program_talks_over_the_port_and_is_not_held_up_when_nobody_listens(tmp_path):
    main = """
import asyncio, sys
async def main():
    for _ in range(3000):
        print("." * 99)
    print("listening")
    reader = asyncio.StreamReader(sys.stdin)
    while True:
        print("heard", (await reader.readline()).decode().strip())
asyncio.run(main())
"""
    with LoggedBoard(tmp_path, main) as board:
        board.expect("listening")
        with serial.Serial(board.port, timeout=PATIENCE_S) as port:
            port.write(b"press approve\n")
            assert port.read_until(b"heard press approve\r\n").endswith(b"heard press approve\r\n")


def test_each_reset_keeps_and_clears_what_it_does_on_the_chip(tmp_path):
    main = """
import machine, network
memory, wifi = machine.RTC().memory(), network.WLAN().active()
machine.RTC().memory(memory + b"x")
network.WLAN().active(True)
print("cause", machine.reset_cause(), "memory", len(memory), "wifi", wifi)
"""
    with LoggedBoard(tmp_path, main) as board:
        board.expect("cause 1 memory 0 wifi False")
        board.soft_reset()
        board.expect("cause 5 memory 1 wifi True")
        board.reset()
        board.expect("cause 2 memory 2 wifi False")
        board.power_off()
        board.power_on()
        board.expect("cause 1 memory 0 wifi False", times=2)
        assert board.boots == 4


def test_the_watchdog_outlives_a_soft_reset_and_ends_a_freeze(tmp_path):
    with LoggedBoard(tmp_path, "import machine; print('cause', machine.reset_cause())") as board:
        board.expect("cause 1")
        with board.repl() as repl:
            repl.exec("import machine; machine.WDT(timeout=600000); machine.WDT(timeout=3000)")
        board.soft_reset()
        board.freeze()
        board.expect("cause 3")


def test_pixels_hold_their_colour_through_a_reset_but_not_a_power_cut(tmp_path):
    seen = []
    hardware = resolve("node02", overrides=["pixels=4", "pixel_count=2"])
    with LoggedBoard(
        tmp_path, hardware=hardware, watchers=[lambda: seen.append((board.pixels, board.buzzer_hz))]
    ) as board:
        with board.repl() as repl:
            repl.exec("from machine import Pin, PWM; from neopixel import NeoPixel")
            repl.exec("wrong = NeoPixel(Pin(5), 2); wrong.fill((9, 9, 9)); wrong.write()")
            repl.exec("strip = NeoPixel(Pin(4), 2); strip[1] = (1, 2, 3); strip.write()")
            repl.exec("PWM(Pin(15), freq=880, duty_u16=32768)")
        board.reset()
        wait_until(lambda: len(seen) == 3, lambda: seen)
        board.power_off()
        wait_until(lambda: len(seen) == 4, lambda: seen)
    lit = [(0, 0, 0), (1, 2, 3)]
    assert seen == [(lit, 0), (lit, 880), (lit, 0), ([(0, 0, 0)] * 2, 0)]


def test_a_power_cut_at_any_write_leaves_files_whole(tmp_path):
    update = "import os\nwith open('state', 'w') as f:\n f.write('ne'); f.write('w')\nos.rename('state', 'done')"
    outcomes = []
    with LoggedBoard(tmp_path) as board:
        for step in range(1, 6):
            (board.flash / "state").write_text("old")
            board.power_on()
            board.cut_power_at_write(step)
            with board.repl() as repl:
                repl.exec_raw_no_follow(update)
                wait_until(lambda: not board.powered)
            outcomes.append({path.name: path.read_text() for path in board.flash.iterdir()})
        assert board.flash_writes == 1 + 2 + 3 + 4 + 5
    assert outcomes == [{"state": "old"}] * 4 + [{"state": "new"}]


@pytest.mark.parametrize("state", ["running", "frozen"])
def test_the_interpreter_dies_with_its_supervisor(tmp_path, state):
    script = f"""
import pathlib, sys
from tests.gateway.nodes.emulator.logged_board import LoggedBoard
with LoggedBoard(pathlib.Path(sys.argv[1]), {BUSY!r}) as board:
    board.expect("running")
    if sys.argv[2] == "frozen":
        board.freeze()
    print("ready", flush=True)
    sys.stdin.read()
"""
    argv = [sys.executable, "-c", script, tmp_path, state]
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment) as supervisor:
        assert supervisor.stdout.readline() == b"ready\n"
        children = psutil.Process(supervisor.pid).children()
        assert "micropython" in [child.name() for child in children]
        supervisor.kill()

    def gone(child):
        try:
            return child.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    wait_until(lambda: all(map(gone, children)))
