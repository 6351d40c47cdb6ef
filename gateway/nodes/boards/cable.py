"""Runs the stock tools that talk to a board, giving up on silence and trying again."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from host.base.errors import Invalid, Unavailable

ATTEMPTS = 4
# mpremote can wait for ever on a silent port. Its own limit, where it has one, is 10 s.
SILENCE_LIMIT_S = 15.0
CALL_LIMIT_S = 600
# Long enough for a board that has just reset to reappear on USB.
RETRY_PAUSE_S = 1.0

# Code on the board prints lines that start with these, to report a step or to stop for good.
STEP = "andon-step: "
REFUSAL = "andon-refusal: "

IMAGE_ADVICE = "write MicroPython to it with `--image FILE` (the ESP32_GENERIC_S3 .bin from micropython.org)"

Progress = Callable[[str], object]


def mpremote(port: str, commands: Sequence[Sequence[str]], progress: Progress, folder: Path | None = None) -> list[str]:
    """Run the commands over one connection, from `folder`, and return the lines printed.

    A failure starts them all again, so they must be safe to repeat. The running program is interrupted, but not reset.
    """
    argv = ["connect", f"port:{port}", "resume"]
    for command in commands:
        argv += [*command, "+"]

    def report(line: str) -> None:
        if line.startswith(STEP):
            progress(line.removeprefix(STEP))

    for attempt in range(1, ATTEMPTS + 1):
        succeeded, lines = run_tool("mpremote", argv, report, SILENCE_LIMIT_S, folder)
        if succeeded:
            return lines
        for line in lines:
            if line.startswith(REFUSAL):
                raise Invalid(f"the board on {port} {line.removeprefix(REFUSAL)}; {IMAGE_ADVICE}")
        if attempt < ATTEMPTS:
            progress(f"The board on {port} did not answer as expected; trying again ({attempt + 1} of {ATTEMPTS})")
            time.sleep(RETRY_PAUSE_S)
    raise Unavailable(_explain(port, lines))


def run_tool(
    module: str, argv: Sequence[str], on_line: Callable[[str], None], silence_limit_s: float, folder: Path | None = None
) -> tuple[bool, list[str]]:
    """Run a Python tool until it ends or falls silent. Return whether it succeeded, and the lines that it printed."""
    lines: list[str] = []
    deadline = time.monotonic() + CALL_LIMIT_S
    process = subprocess.Popen(
        [sys.executable, "-P", "-u", "-m", module, *argv],
        cwd=folder,
        env=os.environ | {"PYTHONIOENCODING": "utf-8", "NO_COLOR": "1", "COLUMNS": "400"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    )
    assert process.stdout
    # In a thread, since on Windows a read from a pipe cannot time out.
    with process, ThreadPoolExecutor(1) as reader:
        try:
            while time.monotonic() < deadline:
                if not (line := reader.submit(process.stdout.readline).result(silence_limit_s)):
                    return process.wait(silence_limit_s) == 0, lines
                if line := line.rstrip():
                    lines.append(line)
                    on_line(line)
        except (TimeoutError, subprocess.TimeoutExpired):
            pass
        finally:
            process.kill()
    return False, [*lines, "it stopped answering"] if lines else []


def _explain(port: str, lines: list[str]) -> str:
    if not lines or "could not enter raw repl" in lines[-1]:
        return f"no MicroPython answers on {port}; unplug the board and plug it in again, or {IMAGE_ADVICE}"
    if "failed to access" in lines[-1]:
        return (
            f"cannot open {port}; check that the board is plugged in, that no other program has the port, "
            "and that you may use it (on Linux, join the dialout group)"
        )
    return f"the board on {port} failed ({lines[-1][:200]}); check the cable and run the command again"
