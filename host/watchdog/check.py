"""What the watchdog needs from a thing that it watches."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass

from host.watchdog.states import ProbeResult


async def _no_evidence() -> Mapping[str, str]:
    return {}


@dataclass(frozen=True)
class Repair:
    """`run` raises an `AndonError` if it fails. Its return proves nothing: only the probe does."""

    description: str
    run: Callable[[], Awaitable[None]]


@dataclass(frozen=True)
class Check:
    name: str
    probe: Callable[[], Awaitable[ProbeResult]]
    # How many failed readings in a row make an incident, and how long one may take.
    failures: int
    timeout_s: float
    repair: Repair | None = None
    # Texts by name. It is called before a repair, which would destroy them.
    evidence: Callable[[], Awaitable[Mapping[str, str]]] = _no_evidence
    # The wait between two probes, which a check may cut short.
    rest: Callable[[float], Awaitable[None]] = asyncio.sleep
