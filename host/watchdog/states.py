"""How a check's readings move it between its levels, and which remedy is next. No I/O: the time is an argument."""

from dataclasses import dataclass
from enum import Enum, StrEnum, auto


class Level(StrEnum):
    HEALTHY = "HEALTHY"
    DEGRADED = "DEGRADED"
    DOWN = "DOWN"


@dataclass(frozen=True)
class Reading:
    """One probe's result. Without a level it proves nothing, as while a gateway starts, and is not counted."""

    level: Level | None
    summary: str
    # No second look is needed, as for a process that is gone.
    certain: bool = False
    repairable: bool = True
    # Its owner has switched the thing off, which ends an incident without a recovery.
    retired: bool = False
    output: str = ""
    # Something is in the way of a repair, such as a full disk. When that ends, one is tried at once.
    hindered: bool = False


class Sign(Enum):
    """What enough readings in a row amount to."""

    WELL = auto()
    AILING = auto()
    FAILING = auto()


class Change(Enum):
    OPEN = auto()
    WORSEN = auto()
    EASE = auto()
    RESOLVE = auto()


SIGNS = {Level.HEALTHY: Sign.WELL, Level.DEGRADED: Sign.AILING, Level.DOWN: Sign.FAILING}
TRANSITIONS: dict[tuple[Level, Sign], tuple[Level, Change | None]] = {
    (Level.HEALTHY, Sign.WELL): (Level.HEALTHY, None),
    (Level.HEALTHY, Sign.AILING): (Level.DEGRADED, Change.OPEN),
    (Level.HEALTHY, Sign.FAILING): (Level.DOWN, Change.OPEN),
    (Level.DEGRADED, Sign.WELL): (Level.HEALTHY, Change.RESOLVE),
    (Level.DEGRADED, Sign.AILING): (Level.DEGRADED, None),
    (Level.DEGRADED, Sign.FAILING): (Level.DOWN, Change.WORSEN),
    (Level.DOWN, Sign.WELL): (Level.HEALTHY, Change.RESOLVE),
    (Level.DOWN, Sign.AILING): (Level.DEGRADED, Change.EASE),
    (Level.DOWN, Sign.FAILING): (Level.DOWN, None),
}


@dataclass(frozen=True)
class Streak:
    """Readings in a row. One of the two counts is 0."""

    failures: int = 0
    passes: int = 0

    def after(self, reading: Reading) -> "Streak":
        if reading.level is None:
            return self
        return Streak(passes=self.passes + 1) if reading.level is Level.HEALTHY else Streak(self.failures + 1)

    def sign(self, reading: Reading, failures_needed: int, passes_needed: int) -> Sign | None:
        """For the streak that ends in this reading."""
        if reading.level is None:
            return None
        is_enough = reading.certain or self.failures >= failures_needed or self.passes >= passes_needed
        return SIGNS[reading.level] if is_enough else None


class Remedy(Enum):
    REPAIR = auto()
    GIVE_UP = auto()
    ANALYSIS = auto()
    AGENT_REPAIR = auto()


@dataclass(frozen=True)
class Efforts:
    """What has been tried in one incident."""

    repairs: int = 0
    last_failed_at: float | None = None
    gave_up: bool = False
    analysed: bool = False
    agent_repaired: bool = False


@dataclass(frozen=True)
class Bounds:
    repairs: int
    backoff_s: float
    # Whether this check's earlier incidents have left any of the hour's repairs. It is what slows a crash loop.
    hour_has_room: bool = True
    may_analyse: bool = False
    agent_may_repair: bool = False


MAX_BACKOFF_S = 3600
MAX_RETRY_PAUSE_S = 300


def next_remedy(efforts: Efforts, bounds: Bounds, now: float) -> Remedy | None:
    """For a check that is known to fail just now."""
    if efforts.gave_up:
        if bounds.may_analyse and not efforts.analysed:
            return Remedy.ANALYSIS
        return Remedy.AGENT_REPAIR if bounds.agent_may_repair and not efforts.agent_repaired else None
    if efforts.repairs >= bounds.repairs or not bounds.hour_has_room:
        return Remedy.GIVE_UP
    if efforts.last_failed_at is None:
        return Remedy.REPAIR
    pause_s = min(bounds.backoff_s * 2 ** (efforts.repairs - 1), MAX_BACKOFF_S)
    # A clock that was set back must not hold a repair up.
    return None if 0 <= now - efforts.last_failed_at < pause_s else Remedy.REPAIR


def retry_pause_s(efforts: Efforts, bounds: Bounds, retries: int) -> float:
    """Once the repairs are used up and the owner is told, the same repair is still tried, ever more slowly."""
    longest_s = max(MAX_RETRY_PAUSE_S, bounds.backoff_s)
    if not bounds.hour_has_room:
        return longest_s
    return min(max(bounds.backoff_s, 1) * 2.0 ** min(efforts.repairs + retries - 1, 10), longest_s)
