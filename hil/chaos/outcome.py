"""Reads what became of everything, once the faults have stopped."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from gateway.client import Client
from gateway.nodes.colours import light_of
from hil.bench.waiting import until
from hil.chaos.deployment import Deployment
from hil.chaos.doors import TEAM
from hil.chaos.judge.lights import true_lights
from hil.chaos.judge.verdicts import UNDER_WAY
from hil.chaos.light_checks import SETTLE_S
from hil.chaos.recording_agent import MADE
from hil.chaos.records import GoalRecord, JobRecord, Records
from host.replies.jobs import Job
from host.team.local_mail import LocalMail


def read_work(records: Records, target: Deployment, api: Client) -> None:
    def is_complete() -> bool:
        records.goals = [
            GoalRecord(goal["objective"], goal["state"], goal["reason"], len(goal["turns"])) for goal in api.goals()
        ]
        records.jobs = [_job(job) for job in api.jobs() if not job["goal"]]
        # The outcomes of jobs are entries too, and are sentences.
        entries = [entry["text"] for entry in api.export_memory(superseded=False) if " " not in entry["text"]]
        records.messages_and_entries = [*_messages(target), *entries]
        ended = [job.prompt for job in records.jobs if job.state not in UNDER_WAY]
        is_pursuing = any(goal.state == "active" for goal in records.goals)
        return records.inputs.keys() <= {*ended, *records.messages_and_entries} and not is_pursuing

    with suppress(TimeoutError):  # the verdict names what is missing
        until(is_complete, timeout_s=SETTLE_S)
    records.starts, records.ends = target.recorder.noted("start"), target.recorder.noted("end")
    records.still_running = list(target.recorder.running())


def read_lights(records: Records, target: Deployment) -> None:
    def are_true() -> bool:
        records.lights = {name: [light_of(pixel) for pixel in node.look()[0]] for name, node in target.nodes.items()}
        return records.lights == true_lights(records)

    with suppress(TimeoutError):  # the verdict says what they show instead
        until(are_true, timeout_s=SETTLE_S)


def _job(job: Job) -> JobRecord:
    file = Path(job["worktree"]["path"], MADE) if job["worktree"] else None
    made = file.read_text() if file and file.exists() else None
    return JobRecord(job["id"], job["prompt"], job["state"], job["result"] or "", job["reason"], job["verified"], made)


def _messages(target: Deployment) -> Iterator[str]:
    before = None
    with LocalMail(target.gateway.home.team_db) as mail:
        while page := mail.history(TEAM, limit=1000, before=before):
            yield from (message.text for message in page)
            before = page[-1].id
