"""The base of a driver whose program prints one JSON event a line."""

import io
import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import IO, TYPE_CHECKING

from host.base.faults import raise_if_passing
from host.jobs.drivers.interface import Abilities, Driver, Run, Verdict
from host.jobs.drivers.rules import verdict_of
from host.jobs.drivers.transcript import MAX_MESSAGE_CHARS, Transcript, brief

if TYPE_CHECKING:
    from host.jobs.drivers.settings import DriverSettings

MAX_LINE_BYTES = 12 * 1024 * 1024
# What the runner writes in place of the middle of a long output.
GAP = re.compile(rb"\[\d+ bytes left out\]")
# Of a CLI whose requests reach the desk. Under `own` its configuration decides, which is not read.
ABILITIES = {
    "ask": Abilities(edit="by_asking", run="by_asking"),
    "edit": Abilities(edit="by_itself", run="by_asking"),
    "all": Abilities(edit="by_itself", run="by_itself"),
}


class StreamDriver(Driver):
    transcript: type[Transcript]
    tends_background = True
    abilities_under: Mapping[str, Abilities] = ABILITIES

    def abilities(self, settings: "DriverSettings") -> Abilities | None:
        return self.abilities_under.get(settings.permissions)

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
