"""What passes between the orchestrator and a driver."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from host.jobs.states import JobState

if TYPE_CHECKING:  # a job's hooks import this package, and must not wait for pydantic
    from host.jobs.drivers.settings import DriverSettings

MAX_RESULT_BYTES = 1024 * 1024
Way = Literal["by_itself", "by_asking", "never"]


@dataclass(frozen=True)
class Call:
    """One attempt, about to start."""

    settings: "DriverSettings"
    prompt: str
    cwd: str
    # The attempt's own folder, for any file that the program needs.
    folder: Path
    # The `memo` of the attempt whose session this one goes on with.
    resume: dict[str, Any] | None
    # The command that hands a CLI's hook payload to the gateway, given the CLI's name.
    hook: Sequence[str]
    gateway_home: str
    # How long a permission request may wait for a person; 0 is not at all.
    hold_s: float
    # The agents' settings files, each a run of path components. Editing one would grant more than `edit` does.
    guarded: Sequence[str] = ()


@dataclass(frozen=True)
class Plan:
    command: list[str]
    stdin: str
    env: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class ClosedAsk:
    """`state` is `allowed`, `denied` or `answered` if a person decided, else `expired` or `withdrawn`."""

    tool: str
    text: str
    state: str


@dataclass(frozen=True)
class Run:
    """One attempt, over. Either file may be missing, and may have lost its middle."""

    folder: Path
    stdout: Path
    stderr: Path
    exit_code: int | None
    asks: Sequence[ClosedAsk] = ()
    resume: dict[str, Any] | None = None


@dataclass(frozen=True)
class Quota:
    """One window of the agent's allowance, as the program last told of it. One that cannot be true is left out."""

    # five_hour, seven_day, or the provider's own name for it.
    window: str
    used_percent: float
    resets_at: float | None = None
    length_s: float | None = None
    # When the program was told. Without it, the attempt's end.
    read_at: float | None = None


@dataclass(frozen=True)
class Verdict:
    """`reason` is a word for scripts, and `detail` a sentence for people."""

    state: JobState
    reason: str | None = None
    detail: str = ""
    result: str | None = None
    result_truncated: bool = False
    # This attempt's alone, and only what the program reported: input_tokens (without the cache), output_tokens,
    # cache_read_tokens, cache_write_tokens, cost_usd, premium_requests.
    usage: dict[str, int | float] | None = None
    # What resuming its session takes, as JSON; None if it cannot be resumed.
    memo: dict[str, Any] | None = None
    # When a spent quota returns, if the program said.
    resets_at: float | None = None
    # False only if the output proves that no tool ran.
    may_have_acted: bool = True
    quotas: Sequence[Quota] = ()


@dataclass(frozen=True)
class Restraint:
    """What is added to an agent's command and environment."""

    flags: Sequence[str]
    env: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Abilities:
    """How an agent gets to edit files in its job's folder, and to run commands there. Reading is taken to be free.

    `by_asking` is by an ask that waits for the owner. Whether one is given any time to wait is not the driver's matter.
    """

    edit: Way
    run: Way


class Driver(ABC):
    """Keeps no state. Its methods may block, and are called from any thread."""

    # What runs if the agent has no `command`.
    program: str | None = None
    # Makes the CLI offer its model no tool at all, whatever its owner's settings. None if nothing is known to.
    no_tools: Restraint | None = None
    # Whether work that the program leaves running is awaited, and its servers are stopped.
    tends_background = False
    # For a program that kills its background commands as it leaves: finds each one's process id in its output.
    task_pattern = ""

    def check(self, settings: "DriverSettings") -> None:  # noqa: B027 (most drivers have nothing to refuse)
        """Raise ValueError, naming the fix, for a setting that this driver cannot honour."""

    def abilities(self, settings: "DriverSettings") -> Abilities | None:
        """Under `settings.permissions`, which may be one job's. None is not known, and keeps no work from it."""
        return None

    @abstractmethod
    def plan(self, call: Call) -> Plan:
        """May be called again for an attempt that is running already, after a restart."""

    @abstractmethod
    def judge(self, run: Run) -> Verdict:
        """If the runner ended the program, the state, the reason and the detail are overruled."""

    def has_answered(self, output: bytes) -> bool:
        """Whether a program that still runs has given its answer, and waits for nothing but background commands."""
        return False

    def usage_so_far(self, run: Run) -> Mapping[str, float]:
        """Of a program that may still be running."""
        return self.judge(run).usage or {}

    def narrate(self, lines: bytes) -> str:
        """Whole lines of the program's output, as a person wants to read them."""
        return lines.decode(errors="replace")
