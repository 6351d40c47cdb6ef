"""All that the clients of one run wrote down. The verdict rests on nothing else."""

from collections import Counter
from dataclasses import dataclass, field


@dataclass(frozen=True)
class AckRecord:
    """`is_new` is None where a door does not tell a first delivery from a repeat."""

    is_new: bool | None = None
    job: str | None = None


@dataclass
class InputRecord:
    """Its text, the key that it is kept under, is also its id. A job's `kind` settles how it must end."""

    door: str
    action: str
    receipts: list[AckRecord] = field(default_factory=list)
    kind: str = "done"


@dataclass(frozen=True)
class JobRecord:
    """As the API listed it at the end. `made` is the file that was then in its worktree."""

    id: str
    prompt: str
    state: str
    result: str
    reason: str | None = None
    verified: bool = False
    made: str | None = None


@dataclass(frozen=True)
class GoalRecord:
    """As the API listed it at the end."""

    objective: str
    state: str
    reason: str | None
    turns: int


@dataclass
class AskRecord:
    """Decisions are named by the state that they lead to."""

    answered_by: str
    ids: list[str] = field(default_factory=list)
    decisions_sent: set[str] = field(default_factory=set)
    states_seen: list[str] = field(default_factory=list)


@dataclass
class HeldAskRecord:
    """An ask that a real hook held. It was `meant` to be allowed, denied or released, or to have its hook killed."""

    machine: str
    meant: str
    was_held: bool = False
    decisions_sent: set[str] = field(default_factory=set)
    answers_acknowledged: int = 0
    # Each line that the hook printed, as the decision that it stands for, or else as it was.
    printed: list[str] = field(default_factory=list)
    exit_status: int | None = None
    # Its machine's gateway or worker was killed meanwhile. A hook waits only so long for one to come back.
    met_outage: bool = False
    met_fault: bool = False


@dataclass(frozen=True)
class LightCheck:
    """A session's light, once it was one of the `true` ones or the wait for that was over.

    `api` is "gone" for a session that holds no slot. `pixel` is None where none was looked at.
    """

    what: str
    true: tuple[str, ...]
    api: str
    pixel: str | None = None


@dataclass(frozen=True)
class Observation:
    """How something stood in or after a long fault, before any restart could put it right."""

    what: str
    right: str
    seen: str


@dataclass(frozen=True)
class ReportRecord:
    """`read_back` is what the gateway held for the session just before its next report, or at the end."""

    session: str
    acknowledged: str
    read_back: str | None


@dataclass
class Records:
    inputs: dict[str, InputRecord] = field(default_factory=dict)
    asks: dict[str, AskRecord] = field(default_factory=dict)
    holds: dict[str, HeldAskRecord] = field(default_factory=dict)
    # The kind of each goal, by its objective.
    objectives: dict[str, str] = field(default_factory=dict)
    reports: list[ReportRecord] = field(default_factory=list)
    light_checks: list[LightCheck] = field(default_factory=list)
    observations: list[Observation] = field(default_factory=list)
    # By session: the slot that it was first given, and the state that its client last put it in.
    slots: dict[str, int | None] = field(default_factory=dict)
    states: dict[str, str] = field(default_factory=dict)

    kills: Counter[str] = field(default_factory=Counter)
    # One is counted only on evidence that it reached the gateway.
    long_faults: Counter[str] = field(default_factory=Counter)
    # The long faults that this machine cannot make, and why.
    left_out: dict[str, str] = field(default_factory=dict)
    # By job, whether its program or its runner was killed: before the last line, or too near the end to tell.
    killed: dict[str, str] = field(default_factory=dict)
    grazed: dict[str, str] = field(default_factory=dict)
    unanswered: int = 0
    refused_for_room: int = 0

    # Read once the faults have stopped. Starts and ends are the programs' own notes.
    starts: list[str] = field(default_factory=list)
    ends: list[str] = field(default_factory=list)
    still_running: list[str] = field(default_factory=list)
    jobs: list[JobRecord] = field(default_factory=list)
    goals: list[GoalRecord] = field(default_factory=list)
    messages_and_entries: list[str] = field(default_factory=list)
    lights: dict[str, list[str]] = field(default_factory=dict)
    # What a client waited for in vain, or was told and could not have expected.
    mishaps: list[str] = field(default_factory=list)
    # Then the outcome was never read, and most judgements cannot be made.
    cut_short: bool = False
