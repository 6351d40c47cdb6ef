"""The base of a driver whose program prints one JSON event a line."""

import io
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import IO

from host.base.faults import raise_if_passing
from host.jobs.drivers.interface import Driver, Run, Verdict
from host.jobs.drivers.rules import verdict_of
from host.jobs.drivers.transcript import MAX_MESSAGE_CHARS, Transcript, brief

MAX_LINE_BYTES = 12 * 1024 * 1024
# What the runner writes in place of the middle of a long output.
GAP = re.compile(rb"\[\d+ bytes left out\]")


class StreamDriver(Driver):
    transcript: type[Transcript]
    tends_background = True

    def judge(self, run: Run) -> Verdict:
        transcript = self.transcript()
        try:
            with run.stdout.open("rb") as stream:
                _read(stream, transcript)
        except OSError as error:
            raise_if_passing(error)
            transcript.lost = True
        transcript.close(run)
        return verdict_of(transcript, run)

    def has_answered(self, output: bytes) -> bool:
        transcript = self.transcript()
        _read(io.BytesIO(output), transcript)
        return transcript.has_answered

    def narrate(self, lines: bytes) -> str:
        transcript = self.transcript()
        transcript.narration = []
        _read(io.BytesIO(lines), transcript)
        return "".join(transcript.narration).encode(errors="replace").decode()


def for_the_model(prompt: str) -> str:
    """CLIs take a leading slash for a command of their own, and then may never call the model."""
    return f"Task:\n{prompt}" if prompt.lstrip("\ufeff").lstrip().startswith("/") else prompt


def option(flag: str, value: object) -> list[str]:
    return [flag, str(value)] if value else []


def _read(stream: IO[bytes], transcript: Transcript) -> None:
    for line in _lines(stream):
        if line is None or GAP.match(line):
            transcript.lost = True
            transcript.remark("! part of the output is left out")
        elif not _take(line, transcript) and (text := brief(line[:MAX_MESSAGE_CHARS].decode(errors="replace"))):
            transcript.lost |= line.startswith(b"{")
            transcript.stray = f"{transcript.stray}\n{text}"[-MAX_MESSAGE_CHARS:]
            transcript.remark(text)


def _take(line: bytes, transcript: Transcript) -> bool:
    """Whether the line was an event."""
    if b"{" not in line:
        return False
    with suppress(ValueError, RecursionError):
        event = json.loads(line.decode("utf-8-sig", errors="replace"), strict=False)
        if isinstance(event, dict):
            transcript.events += 1
            transcript.take(event)
            return True
    return False


def _lines(stream: IO[bytes]) -> Iterator[bytes | None]:
    """None stands for a line that is too long to read."""
    while line := stream.readline(MAX_LINE_BYTES):
        if len(line) < MAX_LINE_BYTES or line.endswith(b"\n"):
            yield line
            continue
        while line and not line.endswith(b"\n"):
            line = stream.readline(io.DEFAULT_BUFFER_SIZE)
        yield None
