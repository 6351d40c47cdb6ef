"""The base of everything that arrives from outside: requests and settings."""

import os
from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from host.base.errors import Invalid
from host.base.limits import MAX_HOLD_S, MAX_NAME_CHARS

DAY_S = 86400
MAX_DURATION_S = 30 * DAY_S

Name = Annotated[str, Field(min_length=1, max_length=MAX_NAME_CHARS)]
FilePath = Annotated[str, Field(min_length=1, max_length=4096, pattern=r"^[^\x00]*$")]
Seconds = Annotated[float, Field(gt=0, le=MAX_DURATION_S)]
# How long a permission request may wait for a person; 0 is not at all.
HoldSeconds = Annotated[float, Field(ge=0, le=MAX_HOLD_S)]
Pid = Annotated[int, Field(gt=0, lt=2**31)]


def _absolute(folder: str) -> str:
    folder = os.path.expanduser(folder)
    if not os.path.isabs(folder):
        raise ValueError("give an absolute path, or one that starts with ~")
    return folder


Folder = Annotated[FilePath, AfterValidator(_absolute)]
# Safe as a step of a URL and as a level of an MQTT topic.
Slug = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$")]
Url = Annotated[str, Field(pattern=r"^https?://[^\s/]+(/\S*)?$", max_length=2000)]
Argument = Annotated[str, Field(pattern=r"^[^\x00]*$")]
Variable = Annotated[str, Field(pattern=r"^[^=\x00]+$")]


class Input(BaseModel):
    """A misspelt field is refused, because ignoring it would silently do something else than was asked."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


def checked_by(check: Callable[[str], object]) -> AfterValidator:
    """For a field whose check raises `Invalid`, which pydantic would not report as that field's error."""

    def validate(value: str) -> str:
        try:
            check(value)
        except Invalid as error:
            raise ValueError(str(error)) from None
        return value

    return AfterValidator(validate)


def describe(errors: Sequence[Mapping[str, Any]]) -> str:
    """Name each wrong field without repeating its value, which may be huge or secret."""
    return "; ".join(
        f"{'.'.join(str(part)[:80] for part in error['loc']) or 'body'}: {error['msg'].removeprefix('Value error, ')}"
        for error in errors[:5]
    )
