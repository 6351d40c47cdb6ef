"""`gateway node emulate`."""

import json
import os
import signal
import sys
import threading
from contextlib import suppress
from typing import TYPE_CHECKING

from gateway.cli.flash import Bare, Board, Kind, Pins, hardware_of
from gateway.cli.output import AsJson, connect, note
from gateway.home import Home
from host.base.errors import AndonError, Invalid

if TYPE_CHECKING:
    from gateway.nodes.emulator.board import EmulatedBoard

MAX_LINE_BYTES = 200
MAX_HOLD_MS = 60_000


def emulate(kind: Kind, board: Board = None, bare: Bare = False, pins: Pins = None, as_json: AsJson = False) -> None:
    """Pair, flash and run an emulated node, until Ctrl-C.

    It reads the lines `press approve`, `press deny`, `hold BUTTON MS`, `presence on|off` and `reset`. In a terminal
    and without --json it is drawn live, and single keys work the buttons.
    """
    from gateway.nodes.emulated import emulated_node

    Home.locate().refuse_worker("an emulated node reaches only loopback, so run it")
    hardware = hardware_of(kind, board, bare, pins)
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)

    def progress(text: str) -> None:
        if not text.startswith("Copying"):
            note(text)

    with (
        suppress(KeyboardInterrupt, BrokenPipeError),
        connect() as gateway,
        emulated_node(gateway, Home.locate(), kind, hardware, progress) as (node_id, node),
    ):
        note(f"{node_id} is online; its serial port is {node.port}")
        if sys.stdin.isatty() and sys.stdout.isatty() and not as_json:
            from gateway.demo.view import show_live

            show_live({node_id: node})
        else:
            threading.Thread(target=_obey_lines, args=(node,), daemon=True).start()
            _print_changes(node)


def _obey_lines(node: "EmulatedBoard") -> None:
    """The end of the input ends only the commands, so that the node can run in the background."""
    # Unbuffered, because Python cannot shut down while a thread waits inside sys.stdin's buffer.
    with os.fdopen(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as commands:
        while line := commands.readline(MAX_LINE_BYTES):
            try:
                if len(line) == MAX_LINE_BYTES and not line.endswith(b"\n"):
                    # Its tail must not pass for a command.
                    while line and not line.endswith(b"\n"):
                        line = commands.readline(MAX_LINE_BYTES)
                    raise Invalid(f"a line is over {MAX_LINE_BYTES} bytes; write one command to a line")
                _obey(node, line.decode("utf-8-sig", errors="replace"))
            except AndonError as error:
                note(f"gateway: {error}")


def _obey(node: "EmulatedBoard", line: str) -> None:
    match line.split():
        case []:
            pass
        case ["press", name]:
            node.hold(name)
        case ["hold", name, duration] if duration.isdecimal() and len(duration) < 7 and int(duration) <= MAX_HOLD_MS:
            # The firmware samples its pins, so a hold of exactly the limit could measure just under it.
            node.hold(name, int(duration) + 50)
        case ["presence", ("on" | "off") as position]:
            node.set_presence(position == "on")
        case ["reset"]:
            node.reset()
        case _:
            raise Invalid(
                f"cannot read {line.strip()[:40]!r}; write press BUTTON, hold BUTTON MS (up to {MAX_HOLD_MS}),"
                " presence on|off, or reset"
            )


def _print_changes(node: "EmulatedBoard") -> None:
    changed, printed = threading.Event(), None
    node.watchers.append(changed.set)
    while True:
        changed.clear()
        line = json.dumps({"pixels": node.pixels, "screen": node.screen})
        if line != printed:
            print(printed := line, flush=True)
        changed.wait()
