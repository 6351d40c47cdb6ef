from typing import Annotated

from pydantic import Field

from host.base.inputs import Input, Seconds
from host.team.budget import CHAIN_IDLE_S, HOP_BUDGET, MAX_HOP_BUDGET


class TeamSettings(Input):
    hop_budget: Annotated[int, Field(ge=1, le=MAX_HOP_BUDGET, strict=True)] = HOP_BUDGET
    chain_idle_s: Annotated[Seconds, Field(strict=True)] = CHAIN_IDLE_S
