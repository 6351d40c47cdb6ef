"""The tables of jobs and goals, over any run of endings."""

from collections import Counter
from dataclasses import replace
from itertools import cycle
from typing import get_args

import pytest
from hypothesis import strategies as st

from host.base.errors import Conflict
from host.jobs import next_attempt, verdicts
from host.jobs.drivers import Verdict
from host.jobs.goals import states as goals
from host.jobs.records import Attempt, Job
from host.jobs.spool import Cause, Ending
from host.jobs.states import ENDINGS, REPORTS, JobState, check_move
from tests.properties import for_all

pytestmark = pytest.mark.heavy

JOB = Job("j", "desk", "first", "code", "/", 60, "api", "owner", 0, 0, "go")
REASONS = st.sampled_from(["gate", "quota", "crashed", "auth", "no_result", "interrupted", "output_lost"])
FAILURES = st.builds(Verdict, st.just(JobState.FAILED), REASONS, may_have_acted=st.booleans())
VERDICTS = FAILURES | st.builds(Verdict, st.sampled_from(ENDINGS), st.none() | REASONS, may_have_acted=st.booleans())
JOBS = st.builds(
    replace,
    st.just(JOB),
    routed=st.booleans(),
    wait_for_quota=st.booleans(),
    gate_retries=st.integers(0, 3),
    fallbacks=st.lists(st.sampled_from(["second", "third"]), unique=True),
)
RESULTS = st.lists(st.sampled_from([goals.COMPLETION_WORD, "not ", "\n", "**", ".", " ", "work"])).map("".join)
TURNS = st.builds(replace, st.just(JOB), state=st.sampled_from(ENDINGS), reason=st.none() | REASONS, result=RESULTS)
AMOUNTS = st.fixed_dictionaries({name: st.none() | st.integers(0, 5) for name in ("turns", "tokens")})


@for_all(moves=st.lists(st.sampled_from(JobState), min_size=10))
def test_a_job_runs_only_from_the_queue_and_is_done_only_from_running(moves):
    state = JobState.PENDING
    for to in moves:
        try:
            check_move("j", state, to)
        except Conflict:
            continue
        assert to != "running" or state == "pending"
        assert to not in ("done", "timeout", "stale", "needs_input") or state == "running"
        assert state not in ENDINGS or to == "pending" or (state, to) == ("needs_input", "cancelled")
        assert ("done" in REPORTS[to]) == (to == "done")
        state = to


@for_all(verdict=VERDICTS, cause=st.sampled_from(sorted({*get_args(Cause)} - {"exit"})), error=st.text())
def test_an_attempt_that_did_not_exit_by_itself_is_never_done(verdict, cause, error):
    overruled = verdicts.overrule(verdict, Ending(cause, 0, 0, error))
    assert overruled.state in ("failed", "timeout", "cancelled", "stale") and overruled.reason


@for_all(200, job=JOBS, endings=st.lists(VERDICTS, min_size=1), max_fallbacks=st.integers(0, 3))
def test_attempts_come_to_an_end_and_follow_only_failures(job, endings, max_fallbacks):
    tried = []
    for verdict in cycle(endings):
        attempt = Attempt("j", len(tried) + 1, "desk", job.agent, "command", "s", job.step["cause"], 0)
        tried.append(verdicts.AttemptOutcome(Ending("exit", 1), verdict).applied_to(attempt))
        if not (planned := next_attempt.plan_next(job, tried, verdict, job.fallbacks, max_fallbacks)):
            break
        assert verdict.state == "failed" and verdict.reason not in ("interrupted", "output_lost")
        assert planned.step["cause"] != "crash" or not verdict.may_have_acted
        assert planned.agent in (job.agent, *job.fallbacks) and len(tried) < next_attempt.MAX_ATTEMPTS
        job = replace(job, agent=planned.agent, step=planned.step)
    causes = Counter(attempt.cause for attempt in tried)
    assert causes["gate"] <= job.gate_retries and causes["fallback"] <= max_fallbacks and causes["crash"] <= 2


@for_all(200, turn=TURNS)
def test_an_unverified_goal_is_complete_only_by_a_done_turns_last_line(turn):
    lines = [line for line in turn.result.split("\n") if line.strip()]
    last_words = lines[-1].replace("*", " ").replace(".", " ").split() if lines else []
    is_claimed = turn.state == "done" and last_words == goals.COMPLETION_WORD.split()
    assert bool(goals.completion(turn)) == is_claimed


@for_all(200, turn=TURNS, unchanged=st.integers(0, 3), limits=AMOUNTS, used=AMOUNTS)
def test_a_goal_goes_on_only_with_budget_and_progress(turn, unchanged, limits, used):
    budget = {name: limit for name, limit in limits.items() if limit}
    status = goals.after_turn(turn, unchanged, goals.exceeded_budget(budget, used))
    has_budget = all((used[name] or 0) < limit for name, limit in budget.items())
    worked = turn.state in ("done", "timeout") or (turn.state, turn.reason) == ("failed", "gate")
    assert (status.state == "active") == (has_budget and worked and unchanged < 2)
    assert status.state == "active" or (status.detail and status.state != "complete")
