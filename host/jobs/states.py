"""Every way in which a job's state can change. No I/O and no clock."""

from enum import StrEnum, auto

from host.base.errors import Conflict
from host.desk.sessions.states import State


class JobState(StrEnum):
    PENDING = auto()
    RUNNING = auto()
    NEEDS_INPUT = auto()
    DONE = auto()
    FAILED = auto()
    TIMEOUT = auto()
    CANCELLED = auto()
    STALE = auto()


UNDER_WAY = (JobState.PENDING, JobState.RUNNING)
ENDINGS = tuple(state for state in JobState if state not in UNDER_WAY)

# Only a retry or a reply leads from an ending back to the queue, so nothing is ever run again unasked.
TRANSITIONS: dict[JobState, tuple[JobState, ...]] = dict.fromkeys(ENDINGS, (JobState.PENDING,)) | {
    JobState.PENDING: (JobState.RUNNING, JobState.CANCELLED, JobState.FAILED),
    JobState.RUNNING: (JobState.PENDING, *ENDINGS),
    JobState.NEEDS_INPUT: (JobState.PENDING, JobState.CANCELLED),
}

# What a job's session reports on entering a state. An outcome's light outlives the session.
REPORTS: dict[JobState, tuple[State, ...]] = {
    JobState.PENDING: (State.IDLE, State.OFFLINE),
    JobState.RUNNING: (State.WORKING,),
    JobState.NEEDS_INPUT: (State.WAITING,),
    JobState.DONE: (State.DONE, State.OFFLINE),
    JobState.FAILED: (State.ERROR, State.OFFLINE),
    JobState.TIMEOUT: (State.ERROR, State.OFFLINE),
    JobState.CANCELLED: (State.OFFLINE,),
    JobState.STALE: (State.OFFLINE,),
}


def check_move(job_id: str, state: JobState, to: JobState) -> None:
    if to not in TRANSITIONS[state]:
        raise Conflict(f"job {job_id} is already {state}, so it cannot become {to}")
