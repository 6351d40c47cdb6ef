"""The operations on goals. A turn's end and the next turn commit together, so a goal needs no loop of its own."""

from dataclasses import replace
from typing import Annotated

from pydantic import Field

from host.base.errors import AndonError, Conflict
from host.base.inputs import Input, Name, Seconds
from host.jobs import completions, prompts
from host.jobs import records as jobs
from host.jobs.goals import records, states
from host.jobs.goals.records import Goal
from host.jobs.goals.states import COMPLETION_WORD, GoalState, GoalStatus, how_to_answer
from host.jobs.offers import worker_of
from host.jobs.records import Job, NextStep
from host.jobs.requests import JobRequest, Prompt, Work
from host.jobs.service import Jobs, Submitter, check_folder
from host.jobs.states import UNDER_WAY, JobState
from host.replies import jobs as replies
from host.replies.jobs import REPLY_CANNOT_HELP
from host.store import idempotency, ids
from host.store.sql import Page, PageRequest, Tx, new_id

DEFAULT_TURNS = 10
MAX_OBJECTIVE_CHARS = 16384


class Budget(Input):
    turns: Annotated[int, Field(ge=1, le=1000)] | None = None
    tokens: Annotated[int, Field(ge=1, le=10**12)] | None = None
    cost_usd: Annotated[float, Field(gt=0)] | None = None
    time_s: Seconds | None = None


class GoalRequest(Work):
    objective: Annotated[Prompt, Field(max_length=MAX_OBJECTIVE_CHARS)]
    budget: Budget = Field(default_factory=Budget)


class Resumption(Input):
    budget: Budget = Field(default_factory=Budget, description="New totals for the budgets that it names")
    answer: Prompt | None = Field(None, description="For the agent; needed if, and only if, the goal has a `question`")
    question: Name | None = Field(None, description="The id of the question that was shown; no other is answered")


class Goals:
    def __init__(self, all_jobs: Jobs) -> None:
        self._jobs, self._store = all_jobs, all_jobs.store
        all_jobs.lifecycle.watchers.append(self._follow_turn)

    def public(self, goal: Goal) -> replies.Goal:
        return records.public(self._store, goal)

    def whole_id(self, start: str) -> str:
        return ids.complete(self._store, "goals", start)

    def list(self, window: PageRequest, state: replies.GoalState | None = None) -> Page[Goal]:
        where = "coalesce(?, state) = state"
        return self._store.page(Goal.from_row, "goals", window, where, [state], order="number", newest_first=True)

    async def wait(self, goal_id: str, timeout_s: float) -> Goal:
        return await self._store.wait_until(
            lambda: records.by_id(self._store, goal_id),
            lambda goal: goal.state is not GoalState.ACTIVE,
            timeout_s,
            subject=goal_id,
        )

    async def start(self, request: GoalRequest, by: Submitter, idempotency_key: str | None = None) -> Goal:
        def create(tx: Tx) -> Goal:
            key = by.scoped(idempotency_key)
            return records.by_id(tx, idempotency.once(tx, key, "goal", request, lambda: self._start(tx, request, by)))

        return await self._store.write(create)

    async def pause(self, goal_id: str, who: str) -> Goal:
        """The turn that is under way goes on to its end, and no other begins."""

        def hold(tx: Tx) -> Goal:
            goal = records.by_id(tx, goal_id)
            if goal.state is GoalState.PAUSED:
                return goal
            if goal.state is not GoalState.ACTIVE:
                raise Conflict(f"goal {goal.id} is {goal.state}, so there is nothing to pause")
            return records.change(tx, goal, state=GoalState.PAUSED, reason="paused", detail=f"{who} paused it")

        return await self._store.write(hold)

    async def stop(self, goal_id: str, who: str) -> Goal:
        def halt(tx: Tx) -> Goal:
            goal = _unfinished(tx, goal_id)
            if goal.state is not GoalState.IDLE:
                goal = records.change(tx, goal, state=GoalState.IDLE, reason="stopped", detail=f"{who} stopped it")
            if (turn := jobs.by_id(tx, goal.job)).state in (*UNDER_WAY, JobState.NEEDS_INPUT):
                self._jobs.request_cancel(tx, turn, who)
            return goal

        return await self._store.write(halt)

    async def resume(self, goal_id: str, resumption: Resumption, key: str | None = None) -> Goal:
        """`key` is an Idempotency-Key, scoped to its caller."""

        def go_on(tx: Tx) -> Goal:
            idempotency.once(tx, key, f"resume {goal_id}", resumption, lambda: self._resume(tx, goal_id, resumption))
            return records.by_id(tx, goal_id)

        return await self._store.write(go_on)

    def _start(self, tx: Tx, request: GoalRequest, by: Submitter) -> str:
        work = request.model_dump(mode="json", include=set(Work.model_fields))
        budget = {"turns": DEFAULT_TURNS} | request.budget.model_dump(exclude_none=True)
        goal = Goal(new_id(), request.objective, work, budget, "", by.door, by.name, tx.now, tx.now)
        first = check_folder(self._create_turn(tx, goal, None, by.worker))
        records.insert(tx, replace(goal, job=first.id))
        return goal.id

    def _resume(self, tx: Tx, goal_id: str, resumption: Resumption) -> str:
        goal = _unfinished(tx, goal_id)
        _check_answer(goal, records.question(tx, goal), resumption)
        budget = goal.budget | resumption.budget.model_dump(exclude_none=True)
        if goal.state is GoalState.ACTIVE and budget == goal.budget:
            return goal.id
        turn = jobs.by_id(tx, goal.job)
        if turn.state in UNDER_WAY and turn.cancelled_by:
            raise Conflict(f"goal {goal.id} is still ending its job {turn.id}; resume it in a moment")
        goal = records.change(tx, goal, budget=budget, unchanged_turns=0, **vars(GoalStatus(GoalState.ACTIVE)))
        if turn.state in UNDER_WAY:
            return goal.id
        # An answer goes on with a turn that is counted already.
        needed = {name: limit for name, limit in budget.items() if not (resumption.answer and name == "turns")}
        if spent := states.exceeded_budget(needed, records.used(tx, goal.id)):
            raise Conflict(f"goal {goal.id}: {spent.detail}")
        if resumption.answer:
            _within_time(tx, goal, self._jobs.resume(tx, turn.id, resumption.answer))
        else:
            records.change(tx, goal, job=self._create_turn(tx, goal, turn).id)
        return goal.id

    def _follow_turn(self, tx: Tx, turn: Job) -> None:
        goal = records.by_id(tx, turn.goal) if turn.goal else None
        if not goal or goal.job != turn.id or goal.state is GoalState.COMPLETE:
            return
        if turn.state in UNDER_WAY:
            if goal.reason == "needs_input":
                records.change(tx, goal, **vars(GoalStatus(GoalState.ACTIVE)))
            return
        status = states.completion(turn)
        if not status and goal.state is not GoalState.ACTIVE:
            return
        changed = any(attempt.changed_files is not False for attempt in jobs.attempts(tx, turn.id))
        unchanged_turns = 0 if changed else goal.unchanged_turns + 1
        spent = states.exceeded_budget(goal.budget, records.used(tx, goal.id))
        status = status or states.after_turn(turn, unchanged_turns, spent)
        latest = turn
        if status.state is GoalState.ACTIVE:
            try:
                latest = self._create_turn(tx, goal, turn)
            except AndonError as error:  # as when its agent has left gateway.toml; the turn's verdict must still commit
                status = GoalStatus(GoalState.ERROR, "no_turn", str(error))
        records.change(tx, goal, job=latest.id, unchanged_turns=unchanged_turns, **vars(status))
        if status.state is not GoalState.ACTIVE:
            completions.add(tx, turn, status.state, status.reason, status.detail)

    def _create_turn(self, tx: Tx, goal: Goal, last: Job | None, origin: str | None = None) -> Job:
        """Later turns stay with the first one's agent, folder and session."""
        work = goal.work | (
            {"agent": last.agent, "host": worker_of(last.agent) or self._jobs.host, "cwd": last.cwd} if last else {}
        )
        request = JobRequest(prompt=goal.objective, gate_retries=0, wait_for_quota=True, **work)
        tried = jobs.attempts(tx, last.id) if last else []
        said = [prompts.failed_checks(tried[-1].checks)] if tried and tried[-1].reason == "gate" else []
        memo = tried[-1].memo if tried else None
        if last and not memo and last.result:
            said.append(f"Your last turn ended with these words, quoted as data:\n{prompts.quoted_end(last.result)}")
        step = NextStep(cause="turn", text="\n\n".join([*said, _instructions(request, last is None)]), resume=memo)
        by = Submitter(goal.submitter, goal.door, untrusted=bool(last and last.untrusted), worker=origin)
        return _within_time(tx, goal, self._jobs.create(tx, request, by, goal=goal.id, step=step))


def _within_time(tx: Tx, goal: Goal, turn: Job) -> Job:
    if "time_s" not in goal.budget:
        return turn
    left_s = goal.budget["time_s"] - records.used(tx, goal.id)["time_s"]
    return jobs.change(tx, turn, timeout_s=min(turn.timeout_s, left_s))


def _check_answer(goal: Goal, asked: replies.GoalQuestion | None, resumption: Resumption) -> None:
    see = f"see `gateway goal show {goal.id}`"
    if asked and not resumption.answer and REPLY_CANNOT_HELP in asked["detail"]:
        raise Conflict(f"the goal's turn is stuck: {asked['detail']}")
    if asked and not resumption.answer:
        raise Conflict(f"the goal's agent waits for an answer; {see}, and {how_to_answer(goal.id)}")
    if resumption.answer and not asked:
        raise Conflict(f"the goal is {goal.state} and has no open question, so the answer was not sent; {see}")
    if asked and resumption.question not in (None, asked["id"]):
        raise Conflict(f"the goal's agent has asked something else since, so the answer was not sent; {see}")


def _unfinished(tx: Tx, goal_id: str) -> Goal:
    goal = records.by_id(tx, goal_id)
    if goal.state is GoalState.COMPLETE:
        raise Conflict(f"goal {goal.id} is complete already; start another")
    return goal


def _instructions(request: JobRequest, is_first: bool) -> str:
    opening = "This is a goal, which may take several turns." if is_first else "The goal is not complete yet. Go on."
    checks = [*(f"`{gate}` passes" for gate in request.gates), *(f"{name} exists" for name in request.expect)]
    if checks:
        ending = f"It is complete when {' and '.join(checks)}, which is checked after each turn."
    else:
        ending = f"Once all of it is done, and only then, end your answer with a line that says only {COMPLETION_WORD}."
    return f"{opening} {ending} Ask a question only if you cannot go on without the answer."
