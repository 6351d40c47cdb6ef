"""A job that a live peer does. Its program, host.team.assignment, sends the task and waits for the peer's report."""

import json
import sys
from pathlib import Path

from host.base.errors import Invalid
from host.jobs.drivers.interface import Call, Driver, Plan, Run, Verdict
from host.jobs.states import JobState
from host.team.assignment import OUTCOME_FILE
from host.team.local_mail import LocalMail


def check(team_db: Path, peer: str) -> str:
    """Turn "name" or "team/name" into the "team/name" of a live peer."""
    team, _, name = peer.rpartition("/")
    with LocalMail(team_db) as mail:
        named = [member for member in mail.members(team or None) if member.name == name]
    live = [str(member.address) for member in named if member.holder]
    if len(live) == 1:
        return live[0]
    if live:
        raise Invalid(f"{name} could be any of {', '.join(live)}; give --team")
    cause = "is held by no live session" if named else "is in no team"
    raise Invalid(f"{peer} {cause}; open it with `gateway team spawn`, or have a session run `gateway team actas`")


class PeerDriver(Driver):
    def plan(self, call: Call) -> Plan:
        team_db = Path(call.gateway_home, "commons", "team.db")
        arguments = [str(team_db), call.settings.command[0], str(call.folder), call.cwd]
        return Plan([sys.executable, "-EP", "-m", "host.team.assignment", *arguments], call.prompt)

    def judge(self, run: Run) -> Verdict:
        try:
            outcome = json.loads((run.folder / OUTCOME_FILE).read_bytes())
        except (OSError, ValueError):
            return Verdict(JobState.FAILED, "no_report", "the wait for the peer's report ended without one")
        return Verdict(**outcome | {"state": JobState(outcome["state"])})
