import pytest
from mpremote.transport import TransportExecError

from gateway.nodes.boards.hardware import resolve
from tests.gateway.nodes.emulator.logged_board import LoggedBoard


def test_inputs_follow_the_wire_then_the_pull_and_stay_driven_through_a_reset(tmp_path):
    levels = "[Pin(5, Pin.IN, Pin.PULL_UP).value(), Pin(7, Pin.IN, Pin.PULL_DOWN).value()]"
    with LoggedBoard(tmp_path) as board:
        board.drive(5, 0)
        board.drive(7, 1)
        board.reset()
        with board.repl() as repl:
            repl.exec("from machine import Pin")
            assert repl.eval(levels) == [0, 1]
            board.drive(5, None)
            board.drive(7, None)
            assert repl.eval(levels) == [1, 0]
            assert repl.eval("{Pin(6, Pin.IN).value() for _ in range(64)}") == {0, 1}


def test_an_active_low_led_reads_as_a_grey_pixel(tmp_path):
    with LoggedBoard(tmp_path, hardware=resolve("node02", "xiao", bare=True)) as board, board.repl() as repl:
        repl.exec("from machine import PWM, Pin; led = PWM(Pin(21), freq=1000, duty_u16=0)")
        assert board.pixels == [(255, 255, 255)]
        repl.exec("led.duty_u16(49151)")
        assert board.pixels == [(64, 64, 64)]


def test_what_raises_on_the_board_raises_here(tmp_path):
    refusals = {
        "Pin(22)": "invalid pin",
        "Pin(49)": "invalid pin",
        "PWM(Pin(15)).freq(0)": "frequency",
        "PWM(Pin(15)).duty_u16(70000)": "duty_u16",
        "PWM(Pin(15)).duty_u16(0.5)": "TypeError",
        "pwm = PWM(Pin(15)); pwm.deinit(); pwm.freq(440)": "PWM is inactive",
        "I2C(0, sda=Pin(9), scl=Pin(8)).writeto(0x3C, b'00')": "ENODEV",
        "WDT(timeout=0)": "too short",
        "RTC().memory(bytes(2049))": "too long",
        "time.ticks_add(0, 2**29)": "OverflowError",
        "time.ticks_diff(2**30, 0)": "not a ticks value",
        "open('missing')": "ENOENT",
        "open('missing/file', 'w')": "ENOENT",
        "os.mkdir('d'); os.mkdir('d')": "EEXIST",
        "open('d')": "EISDIR",
        "os.getenv('HOME')": "AttributeError",
        "bytearray(160 * 1024)": "MemoryError",
    }
    with LoggedBoard(tmp_path) as board, board.repl() as repl:
        repl.exec("import os, time; from machine import I2C, PWM, RTC, WDT, Pin")
        for code, error in refusals.items():
            with pytest.raises(TransportExecError, match=error):
                repl.exec(code)


def test_ticks_wrap_while_asyncio_keeps_time(tmp_path):
    main = """
import asyncio, time
async def main():
    while time.ticks_ms() > 2**29:
        await asyncio.sleep_ms(20)
    await asyncio.sleep_ms(20)
    print("wrapped", time.ticks_diff(time.ticks_ms(), 2**30 - 500) >= 500)
asyncio.run(main())
"""
    with LoggedBoard(tmp_path, main, ticks_start_ms=2**30 - 500) as board:
        board.expect("wrapped True")
    with LoggedBoard(tmp_path, "", ticks_start_ms=2**29) as board, board.repl() as repl:
        assert 2**29 <= repl.eval("__import__('time').ticks_ms()") < 2**30


def test_the_calendar_starts_in_2000_and_can_be_set(tmp_path):
    with LoggedBoard(tmp_path) as board, board.repl() as repl:
        repl.exec("import machine, time")
        assert repl.eval("time.gmtime()[:3]") == (2000, 1, 1)
        repl.exec("machine.RTC().datetime((2024, 2, 29, 0, 12, 0, 0, 0))")
        assert repl.eval("machine.RTC().datetime()[:5]") == (2024, 2, 29, 3, 12)
        assert repl.eval("time.time() // 86400") == 8825


def test_files_stay_in_the_flash_and_change_only_when_flushed(tmp_path):
    with LoggedBoard(tmp_path) as board, board.repl() as repl:
        repl.exec("import os; os.mkdir('lib'); os.chdir('lib'); log = open('../../../log', 'a'); print(1, file=log)")
        assert (board.flash / "log").read_text() == ""
        repl.exec("log.flush(); log.write('2')")
        assert (board.flash / "log").read_text() == "1\n"
        repl.exec("log.close()\nwith open('/log', 'a') as log: log.write('3')")
        repl.exec("with open('mine.py', 'w') as module: module.write('answer = 42')\nos.chdir('/'); import mine")
        assert repl.eval("(open('log').read(), mine.answer, os.listdir())") == ("1\n23", 42, ["lib", "log"])
    assert [path.name for path in tmp_path.iterdir()] == ["flash"]
