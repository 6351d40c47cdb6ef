"""How a carry-on should stand, given its job, its prompt and its session. These only read."""

from dataclasses import replace

from host.base.times import clock_time
from host.carry_on import records, resets, writers
from host.carry_on.records import CarryOn, State
from host.desk.prompts import records as prompts
from host.desk.sessions.records import Session
from host.desk.sessions.service import Sessions
from host.desk.sessions.states import State as SessionState
from host.jobs.records import Job
from host.jobs.states import JobState
from host.store.catalogue import SESSION_CHANGED
from host.store.sql import Reader

# A turn that is refused again ends sooner than this, and leaves the wait as it was.
REFUSED_WITHIN_S = 30
ENDED = "The session has ended, so it will not be prompted."
GONE_ON = "The session has gone on by itself, so it will not be prompted."
SUPERSEDED = "You chose another way to carry its work on."
PROMPTING = "Its quota has reset, and the session is being prompted to go on."
PROMPTED = "Its quota has reset, and the session was prompted to go on."
# A CLI may go on by itself a little before or after Andon would prompt it.
OWN_RESUME_WITHIN_S = 300


def with_job(carry_on: CarryOn, job: Job) -> CarryOn:
    who = f"{job.agent} in job {job.id}"
    told: dict[JobState, tuple[State, str]] = {
        JobState.PENDING: ("waiting", f"The work is to be carried on by {who}."),
        JobState.RUNNING: ("running", f"The work is being carried on by {who}."),
        JobState.NEEDS_INPUT: ("running", f"The work is with {who}, which needs your reply."),
        JobState.DONE: ("done", f"The work was carried on by {who}, which is done."),
        JobState.CANCELLED: ("cancelled", f"The work went to {who}, which was cancelled."),
    }
    state, note = told.get(job.state, ("failed", f"The work went to {who}, which ended {job.state}: {job.detail}"))
    return replace(carry_on, state=state, note=note, agent=job.agent, keeps_asleep=state not in ("failed", "cancelled"))


def waiting_note(resumes_at: float, now: float) -> str:
    return f"The session will be prompted to go on at {clock_time(resumes_at, now)}, when its quota has reset."


def of_resume(reader: Reader, carry_on: CarryOn, session: Session | None, desk: Sessions, now: float) -> CarryOn:
    """`running` with no prompt means that it is to be prompted now."""
    if carry_on.prompt:
        prompt = prompts.by_id(reader, carry_on.prompt)
        if prompt.state == "delivered":
            return replace(carry_on, state="done", note=PROMPTED)
        if prompt.state in ("failed", "cancelled"):
            return dropped(carry_on, f"The session was not prompted. {prompt.note}", prompt.state)
        if prompt.state == "sending":
            return carry_on
    if not session or session.state is SessionState.OFFLINE:
        return dropped(carry_on, ENDED)
    is_limited = session.state is SessionState.LIMITED
    is_back_early = not is_limited and resets.was_lifted(reader, session, desk.accounts, carry_on.created_at)
    is_due = is_back_early or now >= (carry_on.resumes_at or 0)
    if not is_limited and _turns_since(reader, carry_on)[-1:] not in ([], ["limited"]):
        may_be_refused = session.state is SessionState.WORKING and now - session.since < REFUSED_WITHIN_S
        return carry_on if may_be_refused and not (is_due or carry_on.prompt) else dropped(carry_on, GONE_ON)
    is_near = is_due or carry_on.prompt or now >= (carry_on.resumes_at or 0) - OWN_RESUME_WITHIN_S
    objection = writers.objection(reader, session, desk.host) if is_near and not carry_on.is_forced else None
    if not (is_due or carry_on.prompt):
        return replace(carry_on, keeps_asleep=bool(objection))
    if not is_back_early and (later := resets.resumes_at(reader, session, desk.accounts, now)):
        note = f"Its quota is still spent. {waiting_note(later, now)}"
        return replace(carry_on, state="waiting", note=note, resumes_at=later, prompt=None, keeps_asleep=False)
    if objection:
        note = f"Its quota has reset, but {objection}. The session will be prompted once that is over."
        return replace(carry_on, state="waiting", note=note, prompt=None, keeps_asleep=True)
    return replace(carry_on, state="running", note=PROMPTING, keeps_asleep=True)


def afterwards(reader: Reader, carry_on: CarryOn, session: Session | None, now: float) -> CarryOn:
    """Of one that is done, and still keeps its session from going on by itself."""
    if not session or session.slot is None:
        is_over = True
    elif carry_on.kind == "resume":  # its CLI's own prompt may be queued behind the turn that Andon's began
        is_over = not session.is_in_turn and now > max(carry_on.closed_at or 0, session.since) + OWN_RESUME_WITHIN_S
    else:
        is_over = has_worked(reader, carry_on)
    return replace(carry_on, keeps_asleep=False) if is_over else carry_on


def finished_by(reader: Reader, session_id: str) -> CarryOn | None:
    """The job that has done the session's work, until the session takes up more."""
    done = records.select(reader, "session_id = ? AND kind = 'job' AND state = 'done'", session_id)
    return next((each for each in done[-1:] if not has_worked(reader, each)), None)


def has_worked(reader: Reader, carry_on: CarryOn) -> bool:
    """Whether its session has begun a turn since it was asked for."""
    return any(state != "limited" for state in _turns_since(reader, carry_on))


def dropped(carry_on: CarryOn, note: str, state: State = "cancelled") -> CarryOn:
    return replace(carry_on, state=state, note=note, keeps_asleep=False)


def _turns_since(reader: Reader, carry_on: CarryOn) -> list[str]:
    """The states that turns have put its session in since. By the log, which misses none however short."""
    log = f"FROM events WHERE subject = ?1 AND type = '{SESSION_CHANGED}'"
    # A change of its detail is logged too, and leaves `since` as it was.
    before = f"SELECT json_extract(data, '$.since') {log} AND id <= ?2 ORDER BY id DESC LIMIT 1"
    rows = reader.tuples(
        f"SELECT json_extract(data, '$.state') AS state {log} AND id > ?2 AND json_extract(data, '$.since') IS NOT"
        f" ({before}) AND state IN ('working', 'waiting', 'done', 'limited') ORDER BY id",
        carry_on.session_id,
        carry_on.after_event,
    )
    return [state for (state,) in rows]
