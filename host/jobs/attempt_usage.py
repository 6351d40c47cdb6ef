"""Enters what an attempt spent, and what it learned of its account's quotas, beside those of sessions."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

from host.desk.sessions import figures
from host.desk.sessions import records as sessions
from host.desk.usage import quotas, spending
from host.desk.usage.accounts import Accounts
from host.desk.usage.readings import FIGURES, Totals
from host.desk.usage.spending import Spender
from host.jobs import records
from host.jobs.drivers import Verdict, usage
from host.jobs.job_project import project_of
from host.jobs.offers import worker_of
from host.jobs.records import Attempt, Job
from host.jobs.verdicts import reading_of
from host.store.sql import Tx


def record(tx: Tx, accounts: Accounts, job: Job, attempt: Attempt, verdict: Verdict) -> None:
    """In the commit that ends the attempt, which comes once."""
    for reading in filter(None, map(reading_of, verdict.quotas)):
        quotas.record(tx, accounts.of_agent(attempt.agent), reading.quotas, reading.at or attempt.ended_at)
    if not attempt.usage:
        return
    spender = Spender(attempt.host, attempt.agent, attempt.session, *_project(job), job.id)
    spending.add(tx, spender, sound_figures(attempt.usage), min(attempt.ended_at or tx.now, tx.now))
    if session := sessions.by_name(tx, *spender.names):
        own = [each for each in records.attempts(tx, job.id) if each.agent == attempt.agent]
        totals = usage.total(sound_figures(each.usage or {}) for each in own)
        figures.copy(tx, session, replace(spending.of(tx, *spender.names), spent=totals))


def sound_figures(given: Mapping[str, object]) -> dict[str, float]:
    """Without those that cannot be true, and those of a name that is not ours."""
    return Totals.model_validate({name: given.get(name) for name in FIGURES}).known()


def _project(job: Job) -> tuple[str | None, str | None]:
    """An empty folder that was made for this one job is no project."""
    if not job.cwd.endswith(job.id):
        with suppress(OSError):  # what it spent counts all the same
            project, worker = project_of(job), worker_of(job.agent)
            return f"{worker}:{project.name}" if worker else project.name, project.id
    return None, None
