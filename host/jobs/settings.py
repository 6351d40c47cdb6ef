"""The `[jobs]` table."""

from typing import Annotated

from pydantic import Field

from host.base.inputs import HoldSeconds, Input, Seconds

GateRetries = Annotated[int, Field(ge=0, le=20)]


class JobSettings(Input):
    timeout_s: Seconds = 600
    long_timeout_s: Seconds = 900
    hold_s: HoldSeconds = 300
    gate_timeout_s: Seconds = 300
    gate_retries: GateRetries = 3
    max_fallbacks: Annotated[int, Field(ge=0, le=10)] = 2
    quota_retry_s: Seconds = 1800
