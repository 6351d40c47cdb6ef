"""The folder of incidents: `NUMBER/incident.json`. Only the watchdog writes here."""

import os
import re
from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from host.base.errors import Invalid, NotFound
from host.base.files import write_whole
from host.base.inputs import describe
from host.watchdog.incident import Incident

NAME = "incident.json"
# Holds room that is given up when the disk is full.
RESERVE = ".reserve"
NUMBER = re.compile(r"[1-9][0-9]{0,14}")
MAX_FILE_BYTES = 1024 * 1024


def path_of(folder: Path, number: int) -> Path:
    return folder / str(number) / NAME


def numbers(folder: Path) -> list[int]:
    """In rising order, and with those whose file is missing or damaged."""
    with suppress(FileNotFoundError):
        return sorted(int(name) for name in os.listdir(folder) if NUMBER.fullmatch(name))
    return []


def read(folder: Path, number: int) -> Incident:
    path = path_of(folder, number)
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise Invalid(f"{path} is over 1 MiB, which no incident is; delete its folder")
        incident = Incident.model_validate_json(path.read_text(encoding="utf-8-sig", errors="replace"))
    except FileNotFoundError:
        raise NotFound(f"there is no incident {number}; `gateway incidents` lists them") from None
    except OSError as error:
        raise Invalid(f"cannot read {path} ({error.strerror}); check its permissions") from None
    except ValidationError as error:
        if any(item["loc"] == ("version",) for item in error.errors()):
            raise Invalid(f"{path} is from a newer Andon; upgrade Andon") from None
        raise Invalid(f"{path} is damaged ({describe(error.errors())}); delete its folder") from None
    if incident.number != number:
        raise Invalid(f"{path} holds incident {incident.number}; give its folder that name, or delete it")
    return incident


def read_all(folder: Path) -> tuple[list[Incident], list[str]]:
    """Oldest first, and what is wrong with the files that cannot be read."""
    incidents, problems = [], []
    for number in numbers(folder):
        try:
            incidents.append(read(folder, number))
        except Invalid as error:
            problems.append(str(error))
        except NotFound:  # its folder is made a moment before it
            continue
    return incidents, problems


def write(folder: Path, incident: Incident) -> None:
    path = path_of(folder, incident.number)
    path.parent.mkdir(mode=0o700, exist_ok=True)
    write_whole(path, incident.model_dump_json(indent=2) + "\n")
