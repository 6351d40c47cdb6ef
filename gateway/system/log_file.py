"""A log as JSON lines: what may go in it, how it is written and rotated, and how it is read back."""

import json
import logging
import os
import re
import sys
import time
from collections import deque
from collections.abc import Collection, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from itertools import count, takewhile
from logging.handlers import RotatingFileHandler
from pathlib import Path
from typing import Any, BinaryIO

from pythonjsonlogger.json import JsonFormatter

from gateway.home import Home, read_secret
from host.base.errors import Invalid
from host.base.escaping import visible
from memory.redaction import MARK, redact

MAX_FIELD_CHARS = 16_000
REPEAT_WINDOW_S = 60
MAX_REMEMBERED = 100
# A shorter value could be part of any innocent text.
MIN_SECRET_CHARS = 8
FOLLOW_POLL_S = 0.2
_SECRET_NAME = re.compile("SECRET|TOKEN|PASSWORD|_KEY$", re.IGNORECASE)
# The shape of `new_secret`, which covers the tokens and nodes' logins that are made while the gateway runs.
_OUR_SECRET = re.compile(r"(?<![0-9a-f])[0-9a-f]{48}(?![0-9a-f])")

Entry = dict[str, Any]


def known_secrets(home: Home) -> set[str]:
    secrets = {value for name, value in os.environ.items() if _SECRET_NAME.search(name)}
    for file in (home.owner_token, home.agent_token, home.callback_secret):
        with suppress(Invalid):
            secrets.add(read_secret(file))
    return {secret for secret in secrets if len(secret) >= MIN_SECRET_CHARS}


class JsonLines(JsonFormatter):
    def __init__(self, secrets: Collection[str]) -> None:
        super().__init__(json_ensure_ascii=False)
        self._secrets = sorted(secrets, key=len, reverse=True)

    def add_fields(self, log_data: Entry, record: logging.LogRecord, message_dict: Entry) -> None:
        given: Entry = {}
        super().add_fields(given, record, message_dict)
        log_data["time"] = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        log_data |= {"level": record.levelname.lower(), "logger": record.name, "pid": record.process}
        for name, value in given.items():
            if name != "color_message":  # uvicorn's copy for terminals
                log_data[name] = value if isinstance(value, int) else self._harmless(str(value))

    def _harmless(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, MARK)
        text = redact(_OUR_SECRET.sub(MARK, text))
        if len(text) > MAX_FIELD_CHARS:  # a message says most at its start, and a traceback at its end
            text = f"{text[: MAX_FIELD_CHARS // 2]} [...] {text[-MAX_FIELD_CHARS // 2 :]}"
        return visible(text, keep_newlines=True)


class LogFile(RotatingFileHandler):
    """Opens the file for each line, so that another process on the same home, or a deletion, costs no later line."""

    def __init__(self, path: Path, max_bytes: int, old_files: int) -> None:
        super().__init__(path, maxBytes=max_bytes, backupCount=old_files, delay=True)
        self._path = path
        self._lost = 0
        # For each recent message: when it was last written, and how often it has come since.
        self._recent: dict[tuple[str, str], tuple[float, int]] = {}

    def emit(self, record: logging.LogRecord) -> None:
        try:
            repeats = self._repeats(record)
            if repeats is None:
                return
            counts = {name: number for name, number in (("repeats", repeats), ("lost", self._lost)) if number}
            self._append(f"{self.format(logging.makeLogRecord(vars(record) | counts))}\n".encode())
            self._lost = 0
        except OSError as error:
            self._lost += 1
            if self._lost == 1:
                with suppress(OSError):
                    print(
                        f"cannot write {self._path} ({error.strerror}); check that its disk has room", file=sys.stderr
                    )
        except Exception:  # noqa: BLE001 - a faulty call of `log` must not end its caller
            self.handleError(record)

    def _repeats(self, record: logging.LogRecord) -> int | None:
        """None for a line to leave out, since a loop that fails each second would rotate away how that began."""
        key = (record.name, record.getMessage()[:1000])
        written_at, repeats = self._recent.pop(key, (0.0, 0))
        is_early = record.levelno >= logging.WARNING and 0 <= record.created - written_at < REPEAT_WINDOW_S
        self._recent[key] = (written_at, repeats + 1) if is_early else (record.created, 0)
        if len(self._recent) > MAX_REMEMBERED:
            del self._recent[next(iter(self._recent))]
        return None if is_early else repeats

    def _append(self, line: bytes) -> None:
        self._path.parent.mkdir(mode=0o700, exist_ok=True)
        with suppress(FileNotFoundError):
            if self._path.stat().st_size > max(0, self.maxBytes - len(line)):
                self.doRollover()
        with open(self._path, "a+b", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
            if file.tell():
                file.seek(-1, os.SEEK_END)
                if file.read(1) != b"\n":  # a full disk or a power cut left half a line
                    line = b"\n" + line
            file.write(line)


def read(path: Path, last: int, levels: Collection[str], *, follow: bool) -> Iterator[Entry]:
    """The last entries of some levels, oldest first, and with `follow` each new one, across rotations."""
    file = _open(path)
    try:
        newest = deque(_entries(file, levels), last)
        for old in takewhile(Path.exists, (Path(f"{path}.{number}") for number in count(1))):
            if len(newest) < last:
                with suppress(FileNotFoundError), old.open("rb") as older:
                    newest = deque([*deque(_entries(older, levels), last), *newest], last)
        yield from newest
        while follow:
            time.sleep(FOLLOW_POLL_S)
            successor = _open(path)  # first, since only once it exists is the other complete
            yield from _entries(file, levels)
            if successor and not (file and os.path.sameopenfile(file.fileno(), successor.fileno())):
                file, successor = successor, file
            if successor:
                successor.close()
    finally:
        if file:
            file.close()


def _open(path: Path) -> BinaryIO | None:
    try:
        return path.open("rb")
    except FileNotFoundError:
        return None
    except OSError as error:
        raise Invalid(f"cannot read {path} ({error.strerror}); check its permissions") from None


def _entries(file: BinaryIO | None, levels: Collection[str]) -> Iterator[Entry]:
    while file and (line := file.readline()):
        if not line.endswith(b"\n"):  # the rest is yet to come
            file.seek(-len(line), os.SEEK_CUR)
            return
        with suppress(ValueError, TypeError, KeyError):
            if (entry := json.loads(line))["level"] in levels:
                yield entry
