"""Reads what became of everything, once the faults have stopped."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from gateway.client import Client, Json
from gateway.nodes.colours import light_of
from hil.bench.waiting import until
from hil.chaos.doors import TEAM
from hil.chaos.judge.lights import true_lights
from hil.chaos.judge.verdicts import UNDER_WAY
from hil.chaos.records import Goal, Job, Records
from hil.chaos.sightings import SETTLE_S
from hil.chaos.site import Site
from hil.chaos.witness import MADE
from host.team.mailroom import Mailroom


def read_work(records: Records, site: Site, api: Client) -> None:
    def is_complete() -> bool:
        records.goals = [
            Goal(goal["objective"], goal["state"], goal["reason"], len(goal["turns"]))
            for goal in api.items("/v1/goals")
        ]
        records.jobs = [_job(job) for job in api.items("/v1/jobs") if not job["goal"]]
        # The outcomes of jobs are entries too, and are sentences.
        entries = [entry["text"] for entry in api.items("/v1/memory") if " " not in entry["text"]]
        records.messages_and_entries = [*_messages(site), *entries]
        ended = [job.prompt for job in records.jobs if job.state not in UNDER_WAY]
        is_pursuing = any(goal.state == "active" for goal in records.goals)
        return records.inputs.keys() <= {*ended, *records.messages_and_entries} and not is_pursuing

    with suppress(TimeoutError):  # the verdict names what is missing
        until(is_complete, timeout_s=SETTLE_S)
    records.starts, records.ends = site.witness.noted("start"), site.witness.noted("end")
    records.still_running = list(site.witness.running())


def read_lights(records: Records, site: Site) -> None:
    def are_true() -> bool:
        records.lights = {name: [light_of(pixel) for pixel in node.look()[0]] for name, node in site.nodes.items()}
        return records.lights == true_lights(records)

    with suppress(TimeoutError):  # the verdict says what they show instead
        until(are_true, timeout_s=SETTLE_S)


def _job(job: Json) -> Job:
    file = Path(job["worktree"]["path"], MADE) if job["worktree"] else None
    made = file.read_text() if file and file.exists() else None
    return Job(job["id"], job["prompt"], job["state"], job["result"] or "", job["reason"], job["verified"], made)


def _messages(site: Site) -> Iterator[str]:
    before = None
    with Mailroom(site.gateway.home.team_db) as room:
        while page := room.history(TEAM, limit=1000, before=before):
            yield from (message.text for message in page)
            before = page[-1].id
