"""An `[agents.NAME]` table, as its driver reads it."""

import os
from typing import Annotated, Literal

from pydantic import Field

from host.base.inputs import Argument, Folder, HoldSeconds, Input, Name, Variable
from host.jobs.drivers.interpreters import runs_its_input


class DriverSettings(Input):
    driver: Name
    command: Annotated[list[Argument], Field(min_length=1)]
    model: Annotated[Name, Field(pattern=r"^[^\x00-][^\x00]*$")] | None = None
    permissions: Literal["ask", "edit", "all", "own"] = "ask"
    hold_s: HoldSeconds | None = None
    cwd: Folder | None = None
    env: dict[Variable, Argument] = Field(default_factory=dict, repr=False)
    concurrency: Annotated[int, Field(ge=1, le=256)] = 4
    cheap: bool = False
    context: bool | None = None

    @property
    def environment(self) -> dict[str, str]:
        """`env`, and a PATH that has the program's folder: a script from npm needs the `node` that lies beside it."""
        folder, path = os.path.dirname(self.command[0]), self.env.get("PATH", os.environ.get("PATH", os.defpath))
        if not os.path.isabs(folder) or folder in path.split(os.pathsep):
            return self.env
        return self.env | {"PATH": f"{path}{os.pathsep}{folder}"}

    @property
    def executes_prompt(self) -> bool:
        return self.driver == "command" and runs_its_input(self.command)

    @property
    def takes_context(self) -> bool:
        """What the team remembers must never become commands."""
        return not self.executes_prompt if self.context is None else self.context
