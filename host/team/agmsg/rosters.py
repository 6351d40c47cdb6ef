"""agmsg's teams: `teams/TEAM/config.json` says who goes by which name, in which project."""

import os
from collections.abc import Mapping
from pathlib import Path

from pydantic import BaseModel, ValidationError

from host.base.errors import Invalid
from host.base.user_files import read_text
from host.team.records import Address, Seat

MAX_ROSTER_BYTES = 1024 * 1024


class Registration(BaseModel):
    type: str = ""
    project: str = ""


class AgmsgAgent(Registration):
    """An early roster has a single registration, in place of the list."""

    registrations: list[Registration] = []


class AgmsgTeam(BaseModel):
    agents: dict[str, AgmsgAgent]


def members(path: Path, cli_names: Mapping[str, str]) -> dict[Address, list[Seat]]:
    """`path` is agmsg's folder, or its `db` folder, or a store in that."""
    folder = path.absolute().parent if path.is_file() else path.absolute()
    root = folder.parent if folder.name == "db" else folder
    return {
        Address(file.parent.name, name): [
            _seat(each, cli_names) for each in (agent, *agent.registrations) if each.project
        ]
        for file in sorted(root.glob("teams/*/config.json"))
        for name, agent in _read(file).agents.items()
    }


def _read(file: Path) -> AgmsgTeam:
    try:
        return AgmsgTeam.model_validate_json(read_text(file, MAX_ROSTER_BYTES, "move it away, and import again"))
    except ValidationError as error:
        first = error.errors()[0]
        cause = " ".join([*map(str, first["loc"]), first["msg"]])
        raise Invalid(f"cannot read the roster {file} ({cause}); mend it or move it away, and import again") from None


def _seat(registration: Registration, cli_names: Mapping[str, str]) -> Seat:
    project = os.path.realpath(os.path.expanduser(registration.project))
    return Seat(project, cli_names.get(registration.type, registration.type))
