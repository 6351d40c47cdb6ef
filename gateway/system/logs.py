"""Where a long-running command's log goes: lines for a person on stderr, and JSON lines in the home."""

import logging
import sys
from pathlib import Path
from types import TracebackType
from typing import Annotated, Literal

from pydantic import Field

from gateway.home import Home
from host.base.inputs import Input

MIB = 1024 * 1024


class LogSettings(Input):
    level: Literal["debug", "info", "warning", "error"] = "info"
    max_mib: Annotated[float, Field(ge=0.1, le=1024)] = 5
    old_files: Annotated[int, Field(ge=1, le=100)] = 4


def path(home: Home, name: str) -> Path:
    return home.logs / f"{name}.jsonl"


def configure(home: Home, settings: LogSettings, name: str) -> None:
    from gateway.system import log_file  # every reader of gateway.toml imports this module

    file = log_file.LogFile(path(home, name), int(settings.max_mib * MIB), settings.old_files)
    file.setFormatter(log_file.JsonLines(log_file.known_secrets(home)))
    file.setLevel(settings.level.upper())
    terminal = logging.StreamHandler()
    terminal.setLevel(logging.INFO)
    logging.basicConfig(
        format="%(asctime)s %(message)s", datefmt="%H:%M:%S", level=logging.WARNING, handlers=[terminal, file]
    )
    for package in ("gateway", "host"):
        logging.getLogger(package).setLevel(min(logging.INFO, file.level))

    def log_crash(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        file.handle(logging.LogRecord(name, logging.CRITICAL, "", 0, "crashed", None, (kind, error, trace)))
        sys.__excepthook__(kind, error, trace)

    sys.excepthook = log_crash
