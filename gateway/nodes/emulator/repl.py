"""A board's side of the serial protocol: the friendly REPL, the raw REPL and raw-paste. It does no I/O."""

import struct
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from typing import Literal

CTRL_A, CTRL_B, CTRL_C, CTRL_D, CTRL_E = range(1, 6)
ENTER, BACKSPACE, DELETE = 13, 8, 127

PASTE_WINDOW = 128
MAX_SOURCE_BYTES = 1024 * 1024
RAW_BANNER = b"raw REPL; CTRL-B to exit\r\n>"
FRIENDLY_BANNER = b"MicroPython on an emulated ESP32-S3\r\n>>> "


@dataclass(frozen=True)
class ReplProgram:
    name: str
    mode: Literal["file", "exec", "single"]
    source: bytes = b""


class Mode(Enum):
    FRIENDLY = auto()
    RAW = auto()
    PASTE = auto()


class Repl:
    """Takes the bytes that arrive while no program runs. Once it has started one, it waits for `ended`."""

    def __init__(
        self,
        *,
        send: Callable[[bytes], None],
        start: Callable[[ReplProgram], None],
        soft_reset: Callable[[], None],
        has_file: Callable[[str], bool],
    ) -> None:
        self._send, self._start, self._soft_reset, self._has_file = send, start, soft_reset, has_file
        self._mode = Mode.FRIENDLY
        self._line = bytearray()
        self._startup: deque[str] = deque()
        self._running: ReplProgram | None = None
        self._failed = False
        self.listening = False

    @property
    def serving_a_tool(self) -> bool:
        return self._running is not None and self._running.mode == "exec"

    def restart(self, *, keep_mode: bool, run_main: bool = True) -> None:
        """The interpreter is starting afresh. A soft reset in the raw REPL stays there, and skips main.py."""
        if self.serving_a_tool and keep_mode:
            self._send(b"\x04\x04")
        if not keep_mode:
            self._mode = Mode.FRIENDLY
        self._startup = deque(["boot.py", "main.py"] if self._mode is Mode.FRIENDLY and run_main else ["boot.py"])
        self._line.clear()
        self._running, self._failed, self.listening = None, False, False

    def failed(self) -> None:
        """The program raised; its traceback comes next."""
        if self.serving_a_tool and not self._failed:
            self._send(b"\x04")
        self._failed = True
        self._startup.clear()

    def ended(self) -> None:
        """The interpreter is ready for a program."""
        if self.listening:
            return
        program, failed = self._running, self._failed
        self._running, self._failed = None, False
        while self._startup:
            if self._has_file(name := self._startup.popleft()):
                self._run(ReplProgram(name, "file"))
                return
        self.listening = True
        if program is None or program.mode == "file":
            self._send(FRIENDLY_BANNER if self._mode is Mode.FRIENDLY else RAW_BANNER)
        elif program.mode == "exec":
            self._send(b"\x04>" if failed else b"\x04\x04>")
        else:
            self._send(b">>> ")

    def feed(self, data: bytes) -> bytes:
        """Return what was not taken because a program started or the board reset."""
        handlers = {Mode.FRIENDLY: self._friendly, Mode.RAW: self._raw, Mode.PASTE: self._paste}
        for index, byte in enumerate(data):
            if not self.listening:
                return data[index:]
            handlers[self._mode](byte)
        return b""

    def _run(self, program: ReplProgram) -> None:
        self._running, self.listening = program, False
        self._line.clear()
        self._start(program)

    def _switch(self, mode: Mode, greeting: bytes) -> None:
        self._mode = mode
        self._line.clear()
        self._send(greeting)

    def _append(self, byte: int) -> None:
        if len(self._line) < MAX_SOURCE_BYTES:
            self._line.append(byte)

    def _friendly(self, byte: int) -> None:
        if byte == CTRL_A:
            self._switch(Mode.RAW, b"\r\n" + RAW_BANNER)
        elif byte == CTRL_B:
            self._switch(Mode.FRIENDLY, b"\r\n" + FRIENDLY_BANNER)
        elif byte == CTRL_C or (byte == ENTER and not self._line):
            self._switch(Mode.FRIENDLY, b"\r\n>>> ")
        elif byte == CTRL_D and not self._line:
            self._send(b"\r\n")
            self._soft_reset()
        elif byte == ENTER:
            self._send(b"\r\n")
            self._run(ReplProgram("<stdin>", "single", bytes(self._line)))
        elif byte in (BACKSPACE, DELETE):
            if self._line:
                self._line.pop()
                self._send(b"\b \b")
        elif byte >= ord(" "):
            self._append(byte)
            self._send(bytes([byte]))

    def _raw(self, byte: int) -> None:
        if byte == CTRL_A and self._line == bytes([CTRL_E, ord("A")]):
            self._switch(Mode.PASTE, b"R\x01" + struct.pack("<H", PASTE_WINDOW) + b"\x01")
        elif byte == CTRL_A:
            self._switch(Mode.RAW, RAW_BANNER)
        elif byte == CTRL_B:
            self._switch(Mode.FRIENDLY, b"\r\n" + FRIENDLY_BANNER)
        elif byte == CTRL_C:
            self._line.clear()
        elif byte == CTRL_D and self._line:
            self._send(b"OK")
            self._run(ReplProgram("<stdin>", "exec", bytes(self._line)))
        elif byte == CTRL_D:
            self._send(b"OK\r\n")
            self._soft_reset()
        else:
            self._append(byte)

    def _paste(self, byte: int) -> None:
        if byte == CTRL_C:
            self._switch(Mode.RAW, b"\x04\x04KeyboardInterrupt: \r\n\x04>")
        elif byte == CTRL_D:
            self._mode = Mode.RAW
            self._send(b"\x04")
            self._run(ReplProgram("<stdin>", "exec", bytes(self._line)))
        else:
            self._append(byte)
            if len(self._line) % PASTE_WINDOW == 0:
                self._send(b"\x01")
