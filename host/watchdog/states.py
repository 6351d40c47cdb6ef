"""How a check's results move it between its levels, and which remedy is next. No I/O: the time is an argument."""

from dataclasses import dataclass
from enum import Enum, StrEnum, auto

from host.base.backoff import Backoff
from host.watchdog.settings import WatchdogSettings

MAX_BACKOFF_S = 3600
MAX_RETRY_PAUSE_S = 300


class Level(StrEnum):
    HEALTHY = "HEALTHY"
    DEGRADED = "DEGRADED"
    DOWN = "DOWN"


@dataclass(frozen=True)
class ProbeResult:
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


class LevelChange(Enum):
    OPEN = auto()
    WORSEN = auto()
    EASE = auto()
    RESOLVE = auto()


# From the level that a check has, and the one that enough results in a row have proved.
TRANSITIONS: dict[tuple[Level, Level], LevelChange | None] = {
    (Level.HEALTHY, Level.HEALTHY): None,
    (Level.HEALTHY, Level.DEGRADED): LevelChange.OPEN,
    (Level.HEALTHY, Level.DOWN): LevelChange.OPEN,
    (Level.DEGRADED, Level.HEALTHY): LevelChange.RESOLVE,
    (Level.DEGRADED, Level.DEGRADED): None,
    (Level.DEGRADED, Level.DOWN): LevelChange.WORSEN,
    (Level.DOWN, Level.HEALTHY): LevelChange.RESOLVE,
    (Level.DOWN, Level.DEGRADED): LevelChange.EASE,
    (Level.DOWN, Level.DOWN): None,
}


@dataclass(frozen=True)
class Streak:
    """Results in a row. One of the two counts is 0."""

    failures: int = 0
    passes: int = 0

    def after(self, result: ProbeResult) -> "Streak":
        if result.level is None:
            return self
        return Streak(passes=self.passes + 1) if result.level is Level.HEALTHY else Streak(self.failures + 1)

    def proves(self, result: ProbeResult, failures_needed: int, passes_needed: int) -> Level | None:
        """For the streak that ends in this result."""
        is_enough = result.certain or self.failures >= failures_needed or self.passes >= passes_needed
        return result.level if is_enough else None


class Remedy(Enum):
    REPAIR = auto()
    GIVE_UP = auto()
    ANALYSIS = auto()
    AGENT_REPAIR = auto()


@dataclass(frozen=True)
class RemediesTried:
    """What has been tried in one incident."""

    repairs: int = 0
    last_failed_at: float | None = None
    gave_up: bool = False
    analysed: bool = False
    agent_repaired: bool = False


def next_remedy(tried: RemediesTried, settings: WatchdogSettings, hour_has_room: bool, now: float) -> Remedy | None:
    """For a check that is known to fail just now. The bound on an hour's repairs is what slows a crash loop."""
    if tried.gave_up:
        if settings.analysis and not tried.analysed:
            return Remedy.ANALYSIS
        return Remedy.AGENT_REPAIR if settings.agent_repair and not tried.agent_repaired else None
    if tried.repairs >= settings.repairs or not hour_has_room:
        return Remedy.GIVE_UP
    if tried.last_failed_at is None:
        return Remedy.REPAIR
    pause_s = Backoff(settings.backoff_s, MAX_BACKOFF_S).pause_s(tried.repairs - 1)
    # A clock that was set back must not hold a repair up.
    return None if 0 <= now - tried.last_failed_at < pause_s else Remedy.REPAIR


def retry_pause_s(tried: RemediesTried, settings: WatchdogSettings, hour_has_room: bool, retries: int) -> float:
    """Once the repairs are used up and the owner is told, the same repair is still tried, ever more slowly."""
    longest_s = max(MAX_RETRY_PAUSE_S, settings.backoff_s)
    if not hour_has_room:
        return longest_s
    return Backoff(max(settings.backoff_s, 1), longest_s).pause_s(tried.repairs + retries - 1)
