"""Whether each job and goal ended as it was made to. Only a kill of its own runner or program excuses another end."""

from collections import Counter
from collections.abc import Iterator

from hil.chaos.records import JobRecord, Records

MACHINES = ("gateway", "worker")
UNDER_WAY = ("pending", "running")
# By kind: the state and the reason.
JOB_ENDINGS = {
    "done": ("done", None),
    "worktree": ("done", None),
    "timeout": ("timeout", "timeout"),
    "verified": ("done", None),
    "cancelled": ("cancelled", "cancelled"),
    "failed": ("failed", "exit_code"),
    "gate": ("failed", "gate"),
}
CHECKED = ("verified", "worktree")
# By what was killed.
STRUCK_ENDINGS = {"runner": ("stale", "vanished"), "program": ("failed", "signal")}
GOAL_ENDINGS = {
    "verified": ("complete", "verified"),
    "claimed": ("complete", "claimed"),
    "budget": ("budget_limited", "turns"),
    "stuck": ("error", "no_progress"),
}
GOAL_TURNS = 2


def wrong_verdicts(records: Records) -> Iterator[str]:
    starts, ends = set(records.starts), set(records.ends)
    for job in records.jobs:
        if not (sent := records.inputs.get(job.prompt)):
            continue
        if job.state in UNDER_WAY:
            yield f"{job.prompt} is still {job.state}"
        elif (job.state, job.reason) not in (right := _right_endings(records, job.prompt, sent.kind)):
            yield f"{job.prompt} is {_words(job.state, job.reason)}, and should be {_words(*right[0])}"
        elif job.prompt not in starts:
            yield f"{job.prompt} is {job.state}, though its program never started"
        elif job.prompt in records.still_running:
            yield f"{job.prompt} is {job.state}, and its program still runs"
        elif job.state == "done":
            yield from _falsely_done(job, sent.kind, job.prompt in ends)


def _right_endings(records: Records, prompt: str, kind: str) -> list[tuple[str, str | None]]:
    if victim := records.killed.get(prompt):
        return [STRUCK_ENDINGS[victim]]
    return [JOB_ENDINGS[kind], *([STRUCK_ENDINGS[records.grazed[prompt]]] if prompt in records.grazed else [])]


def _falsely_done(job: JobRecord, kind: str, reached_its_end: bool) -> Iterator[str]:
    if not reached_its_end:
        yield f"{job.prompt} is done, though its program never reached its end"
    if job.result.strip() != job.prompt:
        yield f"{job.prompt} is done with the result {job.result!r}"
    if job.verified != (kind in CHECKED):
        yield f"{job.prompt} is done, and `verified` is {job.verified}"
    if kind == "worktree" and (job.made or "").strip() != job.prompt:
        yield f"{job.prompt} is done, and the file that it made is " + (repr(job.made) if job.made else "gone")


def wrong_goals(records: Records) -> Iterator[str]:
    starts = Counter(records.starts)
    for goal in records.goals:
        if not (kind := records.objectives.get(goal.objective)):
            continue
        if (goal.state, goal.reason) != (right := GOAL_ENDINGS[kind]):
            yield f"{goal.objective} is {_words(goal.state, goal.reason)}, and should be {_words(*right)}"
        # A turn whose changes cannot be told counts as progress, so a fault may cost a stuck goal more of them.
        elif goal.turns < GOAL_TURNS or (goal.turns > GOAL_TURNS and kind != "stuck"):
            yield f"{goal.objective} took {goal.turns} turns, and needs {GOAL_TURNS}"
        elif starts[goal.objective] != goal.turns:
            yield f"{goal.objective} has {goal.turns} turns, and its program started {starts[goal.objective]} times"


def _words(state: str, reason: str | None) -> str:
    return f"{state} ({reason})" if reason and reason != state else state
