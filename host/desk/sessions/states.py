"""Every way in which a session's state can change, other than by its own report. No I/O and no clock."""

from enum import StrEnum, auto
from typing import Annotated

from pydantic import Field

from host.base.inputs import Input, Seconds
from host.base.limits import TEXTS_KEPT_S


class State(StrEnum):
    WORKING = auto()
    WAITING = auto()
    DONE = auto()
    IDLE = auto()
    ERROR = auto()
    LIMITED = auto()
    STALE = auto()
    OFFLINE = auto()


class Signal(StrEnum):
    ASKED = auto()
    ANSWERED = auto()
    ASKER_GONE = auto()
    INTERRUPTED = auto()
    BEGAN = auto()  # this and the next three: by its files, where no hook has said so
    FINISHED = auto()
    FAILED = auto()
    HIT_LIMIT = auto()
    TTL_PASSED = auto()
    LIMIT_LIFTED = auto()
    ACTIVE = auto()  # its process tree is busy, or runs a tool
    TOOL_STARTED = auto()
    PROCESS_LIVELY = auto()  # an agent without hooks: new or busy
    PROCESS_QUIET = auto()  # an agent without hooks: merely alive
    PROCESS_GONE = auto()


ALIVE = tuple(state for state in State if state is not State.OFFLINE)

TRANSITIONS: dict[Signal, dict[State, State]] = {
    Signal.ASKED: dict.fromkeys(State, State.WAITING),
    Signal.ANSWERED: {State.WAITING: State.WORKING},
    Signal.ASKER_GONE: {State.WAITING: State.STALE},
    Signal.INTERRUPTED: dict.fromkeys((State.WORKING, State.WAITING, State.STALE), State.IDLE),
    Signal.BEGAN: {state: State.WORKING for state in ALIVE if state is not State.WAITING},
    Signal.FINISHED: dict.fromkeys((State.WORKING, State.WAITING, State.STALE), State.DONE),
    Signal.FAILED: dict.fromkeys(ALIVE, State.ERROR),
    Signal.HIT_LIMIT: dict.fromkeys(ALIVE, State.LIMITED),
    Signal.TTL_PASSED: dict.fromkeys(ALIVE, State.STALE) | {State.STALE: State.OFFLINE},
    Signal.LIMIT_LIFTED: {State.LIMITED: State.IDLE},
    # CPU never overrules what a person has yet to see: a dev server may be busy while the agent waits or is done.
    Signal.ACTIVE: {State.WORKING: State.WORKING, State.STALE: State.WORKING},
    Signal.TOOL_STARTED: {State.WAITING: State.WORKING},
    Signal.PROCESS_LIVELY: {State.IDLE: State.WORKING, State.WORKING: State.WORKING},
    Signal.PROCESS_QUIET: {State.WORKING: State.IDLE},
    Signal.PROCESS_GONE: dict.fromkeys(ALIVE, State.OFFLINE),
}

# A report of one of these means that the turn is over, so nothing can be waiting for an answer.
TURN_OVER = (State.DONE, State.IDLE, State.ERROR, State.LIMITED, State.OFFLINE)
# The lights that stay true after a session has ended, and that `gateway ack` takes out of the urgency.
OUTCOMES = (State.DONE, State.ERROR)
# The evidence of a session whose limit ended while it did nothing.
LIMIT_LIFTED = "its account's limit is over"
URGENCY = (State.WAITING, State.ERROR, State.DONE, State.WORKING, State.LIMITED, State.STALE, State.IDLE, State.OFFLINE)


class SessionSettings(Input):
    discover: bool = True
    working_ttl_s: Seconds = 180
    resting_ttl_s: Seconds = 4 * 3600
    linger_s: Seconds = 60
    new_process_s: Seconds = 120
    busy_cores: Annotated[float, Field(gt=0)] = 0.5
    busy_hold_s: Seconds = 20
    poll_s: Annotated[float, Field(ge=0.05, le=60)] = 3
    texts: bool = True
    texts_kept_s: Seconds = TEXTS_KEPT_S


def ttl_s(state: State, has_process: bool, settings: SessionSettings) -> float | None:
    """How long a state holds without new evidence. None is for as long as its process lives."""
    if state is State.OFFLINE:
        return settings.linger_s
    if state is State.WORKING:
        return settings.working_ttl_s
    if has_process and state not in (State.WAITING, State.LIMITED):
        return None
    return settings.resting_ttl_s


def light_after(light: State, state: State) -> State:
    """An outcome outlives its session; a dead session that still showed "working" would be a lie."""
    return light if state is State.OFFLINE and light in OUTCOMES else state
