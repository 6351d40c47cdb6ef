"""The job in which another agent goes on: who runs it, where, and with what prompt."""

from os.path import isdir
from typing import Any

from host.base.errors import Conflict, Invalid
from host.base.escaping import visible
from host.carry_on import writers
from host.carry_on.briefing import Conversation
from host.desk.sessions import figures
from host.desk.sessions.records import Session
from host.desk.usage.accounts import Account
from host.jobs.records import Job
from host.jobs.requests import JobRequest, named_agent
from host.jobs.routing import work
from host.jobs.service import Jobs
from host.store.sql import Reader
from memory.redaction import redact

# A job's usual limit suits an errand. This is whatever filled a person's session until its quota was gone.
TIMEOUT_S = 2 * 3600
# Any token may read a job's prompt, and memory and chat get copies, so it has none of the session's words.
GO_ON = "Carry on the work of {agent}'s session{place}. Look at how the files stand, and finish what is left to do."
OWN_TASK = "\n\nYour owner now says:\n"
CHOSEN = "the router's choice among the agents on other accounts that can edit files and can work now"
NO_ACCOUNT = Account("", "")


def job_for(
    jobs: Jobs, reader: Reader, session: Session, agent: str | None, given: str | None
) -> tuple[JobRequest, dict[str, Any]]:
    """With the columns that tell of the router's choice, if it made one."""
    folder = work_folder(jobs, session)
    if not (task := given or Conversation.of(reader, session.id).task):
        cause = "none of its prompts is kept" if jobs.lifecycle.sessions.settings.texts else "[sessions] texts is off"
        name = session.id if session.slot is None else session.slot
        raise Invalid(f'task: it is not known, since {cause}; give it, as in `gateway carry-on {name} "THE TASK"`')
    agent = named_agent(jobs.agents, agent)
    # One on the session's own account may be named, as when its context is full and its quota is not.
    if agent and (obstacle := jobs.obstacles(reader, session.host, NO_ACCOUNT).get(agent)):
        raise Conflict(f"{agent} cannot carry on: {obstacle}")
    prompt = GO_ON.format(agent=visible(session.agent), place=f" in {visible(session.project or folder)}")
    choice: dict[str, Any] = {}
    if not agent:
        agent, *others = successors(jobs, reader, session, task)
        choice = {"why": f"it is {CHOSEN}", "fallbacks": others if jobs.settings.max_fallbacks else []}
    job_request = JobRequest(
        prompt=f"{prompt}{OWN_TASK}{redact(given)}" if given else prompt,
        agent=agent,
        host=jobs.host,
        type=work.classify(task),
        cwd=folder,
        timeout_s=max(TIMEOUT_S, jobs.settings.long_timeout_s),
    )
    return job_request, choice


def work_folder(jobs: Jobs, session: Session) -> str:
    refuse_job(session)
    if session.host != jobs.host:
        raise Conflict(
            f"that session is on the worker {session.host}, whose changes cannot be read from here; have it wait"
            f" for its reset, or start a job there with `gateway run --host {session.host} --cwd FOLDER`"
        )
    if not ((folder := writers.folder_of(session)) and isdir(folder)):
        gone = f"its folder {visible(folder)} is gone" if folder else "that session has named no folder"
        raise Conflict(f"{gone}; start a job with `gateway run --cwd FOLDER`")
    return folder


def successors(jobs: Jobs, reader: Reader, session: Session, task: str) -> list[str]:
    """Never empty."""
    account = figures.account_of(session, jobs.lifecycle.sessions.accounts)
    obstacles = jobs.obstacles(reader, session.host, account)
    if able := [*jobs.successors(reader, task, session.host, account)]:
        return able
    reasons = "; ".join(f"{name}: {why}" for name, why in obstacles.items()) or "the router has none to choose from"
    raise Conflict(f"no other agent can carry on ({reasons}); add one with `gateway setup`, or wait for the reset")


def refuse_job(session: Session) -> None:
    if session.job:
        raise Conflict(
            f"that is job {session.job}; once it has ended or is cancelled, another agent takes it with"
            f" `gateway jobs retry {session.job} --agent NAME`"
        )


def given_task(job: Job) -> str:
    return job.prompt.partition(OWN_TASK)[2]
