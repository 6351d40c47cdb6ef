"""Joins the interpreter to the serial port and the hardware models, and decides what each reset clears."""

import asyncio
import codecs
import hashlib
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import KW_ONLY, dataclass, field
from enum import IntEnum
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from gateway.nodes.boards.hardware import Hardware
from gateway.nodes.emulator.flash import Flash, PowerCut
from gateway.nodes.emulator.interpreter import Interpreter, TiedProcessGroup
from gateway.nodes.emulator.parts import Outputs
from gateway.nodes.emulator.port import SerialPort
from gateway.nodes.emulator.repl import CTRL_C, Repl, ReplProgram
from gateway.nodes.emulator.retained import ChipWatchdog, Clocks, RtcMemory
from gateway.nodes.emulator.signals import PolledState
from gateway.nodes.emulator.wifi import Wifi
from host.base.errors import Invalid

MIN_HEAP_KIB = 64
MAX_WAITING_INPUT_BYTES = 65536


class ResetCause(IntEnum):
    POWER_ON = 1
    HARD = 2
    WATCHDOG = 3
    SOFT = 5


@dataclass(eq=False)
class BoardOptions:
    """`watchers` are called on each change of the pixels, buzzer or screen, and `on_console` with printed text as it
    comes. They run on the board's own thread, and hold the board up for as long as they take.
    """

    flash: Path
    hardware: Hardware
    _: KW_ONLY
    heap_kib: int = 160
    ticks_start_ms: int = 0
    watchers: list[Callable[[], object]] = field(default_factory=list)
    on_console: Callable[[str], object] = lambda _: None

    def __post_init__(self) -> None:
        if self.heap_kib < MIN_HEAP_KIB:
            raise Invalid(f"a heap of {self.heap_kib} KiB is too small to boot; give at least {MIN_HEAP_KIB}")
        self.flash = self.flash.resolve()


class Supervisor:
    """Lives on one event loop, and is called only from there."""

    def __init__(self, resources: ExitStack, program: Path, options: BoardOptions) -> None:
        self._program, self._heap_kib = program, options.heap_kib
        loop = asyncio.get_running_loop()

        # Both are deferred, so that a listener that fails, or resets the board, finds no step half done.
        def tell_watchers() -> None:
            for watcher in options.watchers:
                loop.call_soon(watcher)

        self._on_console: Callable[[str], object] = lambda text: loop.call_soon(options.on_console, text)
        self.parts = Outputs(options.hardware, tell_watchers)

        scratch = Path(resources.enter_context(TemporaryDirectory(prefix="andon-board-")))
        self.flash = Flash(options.flash, scratch)
        self.signals = PolledState(scratch / "signals")
        resources.callback(self.signals.close)
        self.port = SerialPort(self._receive)
        resources.callback(self.port.close)
        self._lifeline = TiedProcessGroup()
        resources.callback(self._lifeline.close)

        self.wifi = Wifi(self.signals.set_association)
        self._clocks = Clocks(options.ticks_start_ms)
        self._rtc_memory = RtcMemory()
        self._watchdog = ChipWatchdog(lambda: self.reset(ResetCause.WATCHDOG))
        self._repl = Repl(
            send=self.port.write,
            start=self._start_program,
            soft_reset=lambda: self.reset(ResetCause.SOFT),
            has_file=lambda name: (options.flash / name).is_file(),
        )
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._operations = self._list_operations()

        self._interpreter: Interpreter | None = None
        self.powered = False
        self.boots = 0
        self._cause = ResetCause.POWER_ON
        self._waiting_input = b""
        self._next_request = 0  # the interpreter's open request for a program; 0 until it has booted
        self._program_runs = False
        resources.callback(self.power_off)

    def power_on(self) -> None:
        if self._interpreter is None:
            self._clocks.forget_time()
            self._rtc_memory.write("")
            self._boot(ResetCause.POWER_ON)
            self.powered = True

    def power_off(self) -> None:
        self._stop_interpreter()
        self._watchdog.stop()
        self.wifi.reset()
        self.parts.lose_power()
        self.powered = False

    def reset(self, cause: ResetCause) -> None:
        if self._interpreter is not None:
            self._stop_interpreter()
            self._boot(cause)

    def freeze(self) -> None:
        if self._interpreter is not None:
            self._interpreter.freeze()

    def _stop_interpreter(self) -> None:
        if self._interpreter is not None:
            self._interpreter.kill()
        self._interpreter = None
        self.flash.forget_open_files()

    def _boot(self, cause: ResetCause, *, run_main: bool = True) -> None:
        soft = cause is ResetCause.SOFT
        self._repl.restart(keep_mode=soft, run_main=run_main)
        if soft:
            self._print(b"MPY: soft reboot\n")
        else:
            self._watchdog.stop()
            self.wifi.reset()
            self._clocks.restart_ticks()
            self._waiting_input = b""
        self.parts.release_pins()
        self._cause, self._next_request, self._program_runs = cause, 0, False
        self._interpreter = Interpreter(
            self._program,
            heap_kib=self._heap_kib,
            signals_fd=self.signals.descriptor,
            lifeline=self._lifeline,
            on_request=self._serve,
            on_output=self._print,
            on_exit=self._crashed,
        )
        self.boots += 1

    def _crashed(self) -> None:
        if not self._next_request:
            self.power_off()
            self._on_console("The emulator could not start; it needs MicroPython 1.29 and a larger heap.\n")
        elif self._interpreter and self._interpreter.interrupted:
            # Ctrl-C can kill the unix port, but never a board, which would now be at its REPL.
            self._waiting_input = self._interpreter.take_back_input() + self._waiting_input
            self._stop_interpreter()
            self._boot(ResetCause.SOFT, run_main=False)
        else:
            self.reset(ResetCause.HARD)  # as after a panic

    def _print(self, output: bytes) -> None:
        self.port.write(output.replace(b"\n", b"\r\n"))
        # What a tool reads back through the raw REPL, such as a node's keys, is no console output.
        if not self._repl.serving_a_tool:
            self._on_console(self._decoder.decode(output))

    def _receive(self, data: bytes = b"") -> None:
        """Route serial input to the REPL or to the running program, or hold it while there is neither."""
        if self._interpreter is None:
            return
        data, self._waiting_input = self._waiting_input + data, b""
        data = self._repl.feed(data)
        if not self._program_runs:
            self._waiting_input = data[:MAX_WAITING_INPUT_BYTES]
            return
        _, ctrl_c, rest = data.rpartition(bytes([CTRL_C]))
        if ctrl_c:
            self._interpreter.interrupt()
        self._interpreter.write_input(rest)

    def _start_program(self, program: ReplProgram) -> None:
        assert self._interpreter
        self._interpreter.reply(self._next_request, [program.name, program.mode], attachment=program.source)

    def _program_started(self) -> None:
        self._program_runs = True
        self._receive()

    def _program_ended(self, interpreter: Interpreter, request: int) -> None:
        self._next_request, self._program_runs = request, False
        interpreter.settle()
        self._waiting_input = interpreter.take_back_input() + self._waiting_input
        self._repl.ended()
        self._receive()

    def _serve(self, number: int, operation: str, arguments: list[Any]) -> None:
        interpreter = self._interpreter
        assert interpreter
        if operation in ("repl.next", "repl.failed"):
            interpreter.drain_output()  # what was printed comes before the REPL's own marks
        if operation == "repl.next":
            self._program_ended(interpreter, number)
            return
        try:
            value, error = self._operations[operation](*arguments), None
        except PowerCut:
            self.power_off()
            return
        except OSError as refusal:
            value, error = refusal.args[0], "OSError"
        except (ValueError, TypeError) as refusal:
            value, error = str(refusal), "TypeError" if isinstance(refusal, TypeError) else "ValueError"
        if number:
            interpreter.reply(number, value, error=error)

    def _list_operations(self) -> dict[str, Callable[..., object]]:
        """Everything that firmware/sim may ask for."""
        return {
            "repl.started": self._program_started,
            "repl.failed": self._repl.failed,
            "reset": lambda: self.reset(ResetCause.HARD),
            "soft_reset": lambda: self.reset(ResetCause.SOFT),
            "reset_cause": lambda: self._cause,
            "unique_id": lambda: list(hashlib.sha256(bytes(self.flash.folder)).digest()[:6]),
            "clock.ticks_ms": self._clocks.ticks_ms,
            "clock.time_ns": self._clocks.time_ns,
            "clock.datetime": self._clocks.datetime,
            "rtc.read": self._rtc_memory.read,
            "rtc.write": self._rtc_memory.write,
            "watchdog.arm": self._watchdog.arm,
            "watchdog.feed": self._watchdog.feed,
            "flash.mount": self.flash.mount,
            "flash.getcwd": self.flash.getcwd,
            "flash.chdir": self.flash.chdir,
            "flash.stat": self.flash.stat,
            "flash.ilistdir": self.flash.ilistdir,
            "flash.locate": self.flash.locate,
            "flash.open": self.flash.open,
            "flash.write": self.flash.count_write,
            "flash.commit": self.flash.commit,
            "flash.mkdir": self.flash.mkdir,
            "flash.remove": self.flash.remove,
            "flash.rename": self.flash.rename,
            "flash.rmdir": self.flash.remove,  # littlefs has one call for both
            "flash.statvfs": self.flash.statvfs,
            "pin.output": self.parts.set_output,
            "pin.pwm": self.parts.set_pwm,
            "pixels.write": self.parts.write_pixels,
            "i2c.scan": self.parts.scan_i2c,
            "i2c.write": self.parts.write_i2c,
            "wifi.active": self.wifi.active,
            "wifi.connect": self.wifi.connect,
            "wifi.disconnect": self.wifi.disconnect,
            "wifi.status": self.wifi.status,
            "wifi.config": self.wifi.config,
            "wifi.hostname": self.wifi.hostname,
            "wifi.resolve": self.wifi.resolve,
        }
