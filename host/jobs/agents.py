"""An `[agents.NAME]` table, completed and checked by the driver that it names."""

import os
from contextlib import suppress
from typing import Annotated, Any, Self

from pydantic import field_validator, model_validator

from host.base.errors import Invalid
from host.base.inputs import Name, checked_by
from host.jobs import drivers
from host.jobs.drivers.settings import DriverSettings


class AgentSettings(DriverSettings):
    driver: Annotated[Name, checked_by(drivers.load)]

    @model_validator(mode="before")
    @classmethod
    def _default_command(cls, table: Any) -> Any:
        match table:
            case {"driver": str(driver)} if "command" not in table:
                with suppress(Invalid):  # the field's own check names it
                    if program := drivers.load(driver).program:
                        return {**table, "command": [program]}
        return table

    @field_validator("command")
    @classmethod
    def _expand(cls, command: list[str]) -> list[str]:
        return [os.path.expanduser(command[0]), *command[1:]]

    @field_validator("env")
    @classmethod
    def _expand_values(cls, env: dict[str, str]) -> dict[str, str]:
        """As a shell would. A CLI that is told to keep its files in ~/x would make a folder named ~ in the project."""
        return {name: os.path.expanduser(value) if value.startswith("~/") else value for name, value in env.items()}

    @model_validator(mode="after")
    def _honoured(self) -> Self:
        drivers.load(self.driver).check(self)
        return self
