"""The `[worker]` table, which only a worker reads."""

from typing import Annotated

from pydantic import Field

from host.base.inputs import Folder, Input
from host.jobs.offers import MAX_FOLDERS, MAX_GATES
from host.jobs.requests import Gate


class WorkerSettings(Input):
    folders: Annotated[list[Folder], Field(max_length=MAX_FOLDERS)] = Field(default_factory=list)
    gates: Annotated[list[Gate], Field(max_length=MAX_GATES)] = Field(default_factory=list)
