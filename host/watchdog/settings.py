"""The `[watchdog]` table."""

from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from host.base.inputs import Argument, Input, Name, Seconds, Slug, Url

BUILT_IN = ("gateway", "health", "broker", "disk", "telegram", "wechat")
Command = Annotated[list[Argument], Field(min_length=1, max_length=200)]
Count = Annotated[int, Field(ge=1, le=1000)]


class CheckSettings(Input):
    """One of the owner's own."""

    command: Command | None = None
    url: Url | None = None
    repair: Command | None = None
    level: Literal["DEGRADED", "DOWN"] = "DOWN"
    timeout_s: Seconds | None = None

    @model_validator(mode="after")
    def _has_one_probe(self) -> Self:
        if bool(self.command) == bool(self.url):
            raise ValueError("a check needs one thing to try; set either `command` or `url`")
        return self


class WatchdogSettings(Input):
    interval_s: Annotated[float, Field(ge=0.05, le=86400)] = 10
    timeout_s: Seconds = 10
    failures: Count = 3
    channel_failures: Count = 30
    passes: Count = 3
    repairs: Annotated[int, Field(ge=0, le=20)] = 3
    repairs_per_hour: Count = 10
    backoff_s: Annotated[float, Field(ge=0, le=3600)] = 15
    repair_timeout_s: Seconds = 120
    min_free_mib: Annotated[int, Field(ge=0, le=2**40)] = 500
    checks: Annotated[dict[Slug, CheckSettings], Field(max_length=100)] = Field(default_factory=dict)
    agent: Name | None = None
    analysis: bool = False
    agent_repair: bool = False
    tokens_per_day: Annotated[int, Field(ge=1, le=10**9)] = 100_000
    agent_timeout_s: Seconds = 300

    @field_validator("checks")
    @classmethod
    def _keeps_clear_of_ours(cls, checks: dict[str, CheckSettings]) -> dict[str, CheckSettings]:
        if taken := [name for name in checks if name in BUILT_IN]:
            raise ValueError(f"{taken[0]} is one of the watchdog's own checks; choose another name")
        return checks

    @model_validator(mode="after")
    def _names_an_agent(self) -> Self:
        if (self.analysis or self.agent_repair) and not self.agent:
            raise ValueError("`analysis` and `agent_repair` need an agent; set `agent` to one of your [agents]")
        return self
