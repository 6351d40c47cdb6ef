"""What a CLI says of its quotas, its context and its spending. A figure that cannot be true is left out."""

from contextlib import suppress
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, ValidationError, ValidatorFunctionWrapHandler, WrapValidator

from host.base.inputs import DAY_S, Input, Name, Slug

MAX_WINDOWS = 16
# No window is longer, so no reset is further away.
MAX_WINDOW_S = 370 * DAY_S
MAX_TOKENS, MAX_COST_USD = 10**12, 10**6
FIVE_HOUR, SEVEN_DAY = "five_hour", "seven_day"
LENGTHS_S = {FIVE_HOUR: 5 * 3600, SEVEN_DAY: 7 * DAY_S}
# Each may have an allowance of its own beside the account's, with a window such as `seven_day_opus`.
MODELS = ("opus", "sonnet", "haiku")


def _or_nothing(value: Any, check: ValidatorFunctionWrapHandler) -> Any:
    with suppress(ValidationError):
        return check(value)
    return None


# A figure is never the reason to refuse a report, and with it the light.
OrNothing = WrapValidator(_or_nothing)
Percent = Annotated[float, Field(ge=0, le=100, strict=True)]
Time = Annotated[float, Field(gt=0, le=2**35, strict=True)]
Count = Annotated[Annotated[float, Field(ge=0, le=MAX_TOKENS, strict=True)] | None, OrNothing]


class Totals(Input):
    input_tokens: Count = Field(None, description="Without the cached ones")
    output_tokens: Count = None
    cache_read_tokens: Count = None
    cache_write_tokens: Count = None
    cost_usd: Annotated[Annotated[float, Field(ge=0, le=MAX_COST_USD, strict=True)] | None, OrNothing] = None
    premium_requests: Count = None

    def known(self) -> dict[str, float]:
        return {name: value for name, value in vars(self).items() if value is not None}


FIGURES = tuple(Totals.model_fields)


class WindowReading(Input):
    window: Slug = Field(description="five_hour, seven_day, or the provider's own name for it")
    used_percent: Percent
    resets_at: Time | None = None
    length_s: Annotated[float, Field(gt=0, le=MAX_WINDOW_S, strict=True)] | None = None


def _sound_windows(given: Any) -> list[WindowReading]:
    windows = []
    for each in given[:MAX_WINDOWS] if isinstance(given, list | tuple) else ():
        with suppress(ValidationError):
            windows.append(WindowReading.model_validate(each))
    return windows


Windows = Annotated[list[WindowReading], BeforeValidator(_sound_windows)]


class Reading(Input):
    quotas: Windows = Field(default_factory=list)
    context_percent: Annotated[Percent | None, OrNothing] = None
    context_cleared: Annotated[bool | None, OrNothing] = Field(
        None, description="The last context use no longer holds and no new one is known, as after a compaction"
    )
    totals: Annotated[Totals | None, OrNothing] = Field(None, description="Running totals, of which growth is counted")
    counter: Name = Field("session", description="Names the running totals, if a session has had several")
    began_with: Annotated[Totals | None, OrNothing] = Field(
        None,
        description="The part of a new counter's totals that was spent before, as by a session that is resumed."
        " With it a counter only grows; without it, one that falls has begun anew",
    )
    spent_at: Annotated[Time | None, OrNothing] = Field(None, description="When its totals last grew, if that is known")
    at: Annotated[Time | None, OrNothing] = Field(None, description="When its quotas were read, if that is known")


def window_name(length_s: float) -> str:
    """For a provider that gives only a window's length."""
    named = next((name for name, known_s in LENGTHS_S.items() if abs(known_s - length_s) <= 60), None)
    return named or f"{length_s / 60:.0f}_minute"
