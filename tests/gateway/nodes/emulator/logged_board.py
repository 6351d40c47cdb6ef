"""An emulated board with a console log, and mpremote's own transport to run code on it."""

import time
from contextlib import contextmanager

from mpremote.transport_serial import SerialTransport

from gateway.nodes.boards.hardware import resolve
from gateway.nodes.emulator.board import EmulatedBoard

PATIENCE_S = 60


def wait_until(condition, describe=lambda: ""):
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting: {describe()}"
        time.sleep(0.01)


class LoggedBoard(EmulatedBoard):
    def __init__(self, folder, main=None, hardware=None, **options):
        self.console = ""
        flash = folder / "flash"
        flash.mkdir(exist_ok=True)
        if main is not None:
            (flash / "main.py").write_text(main)
        super().__init__(flash, hardware or resolve("node01"), on_console=self._log, **options)

    def _log(self, text):
        self.console += text

    def expect(self, text, times=1):
        wait_until(lambda: self.console.count(text) >= times, lambda: f"{text!r} in {self.console!r}")

    @contextmanager
    def repl(self):
        """Yields an object with exec(code) and eval(expression)."""
        transport = SerialTransport(self.port, timeout=PATIENCE_S)
        try:
            transport.enter_raw_repl(soft_reset=False, timeout_overall=PATIENCE_S)
            yield transport
            transport.exit_raw_repl()
        finally:
            transport.close()
