"""service.env: the variables that a service gets in place of a shell's. Unlike a unit, the file is private."""

import re
import shlex
from collections.abc import Mapping
from pathlib import Path

from gateway.home import Home
from host.base.errors import Invalid
from host.base.user_files import read_text, save_edit

MAX_BYTES = 1024 * 1024
HEADING = "# Variables for Andon's service, one NAME=value a line. `gateway service restart` puts a change into force."
_ASSIGNMENT = re.compile(r"\s*(?:export\s+)?([A-Za-z_]\w*)\s*=([^\0]*)", re.ASCII)


def path(home: Home) -> Path:
    return home.root / "service.env"


def read(home: Home) -> dict[str, str]:
    """Nothing is expanded. A value is the rest of its line, or if it starts with a quote, as a shell would read it."""
    variables = {}
    for number, line in enumerate(_lines(path(home)), 1):
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        match = _ASSIGNMENT.fullmatch(line)
        value = _value(match[2].strip()) if match else None
        if not match or value is None:  # the line is not repeated, since it may hold a secret
            raise Invalid(f"{path(home)}: line {number} is not NAME=value, or its quotes do not match; correct it")
        variables[match[1]] = value
    return variables


def save(home: Home, variables: Mapping[str, str]) -> None:
    """Keeps the file's other lines."""
    added = []
    for name, value in variables.items():
        line = f"{name}={shlex.quote(value)}"
        match = _ASSIGNMENT.fullmatch(line)
        if not (match and match[1] == name and line.replace("\t", "").isprintable()):
            raise Invalid(f"{name} cannot be kept for the service; it needs a plain name and one line of text")
        added.append(line)
    lines = _lines(path(home)) or [HEADING]
    kept = [line for line in lines if not ((match := _ASSIGNMENT.fullmatch(line)) and match[1] in variables)]
    save_edit(path(home), "\n".join([*kept, *added, ""]), MAX_BYTES)


def _value(text: str) -> str | None:
    if not text.startswith(("'", '"')):
        return text
    try:
        (value,) = shlex.split(text, comments=True)
    except ValueError:
        return None
    return value


def _lines(file: Path) -> list[str]:
    return read_text(file, MAX_BYTES).splitlines() if file.exists() else []
