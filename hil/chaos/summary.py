"""How many faults a run made, and how many things it judged."""

from collections import Counter

from hil.chaos.judge.asks import KILLED_STATUS
from hil.chaos.records import HeldAskRecord, Records


def summary(records: Records) -> str:
    holds = [hold for hold in records.holds.values() if hold.was_held]
    on_worker = sum(sent.door == "worker" for sent in records.inputs.values())
    pixels = sum(light_check.pixel is not None for light_check in records.light_checks)
    lines = [
        _tally("Kills", records.kills),
        _tally("Long faults", records.long_faults),
        _tally("Inputs", Counter(sent.action for sent in records.inputs.values())),
        _tally("Jobs", Counter(job.state for job in records.jobs)) + f"; {on_worker} on the worker",
        _tally("Goals", Counter(goal.state for goal in records.goals)),
        _tally(
            "Asks", Counter(f"{a.states_seen[-1]} ({a.answered_by})" for a in records.asks.values() if a.states_seen)
        ),
        _tally("Held hooks", Counter(map(_ending, holds))) + f"; {sum(hold.met_fault for hold in holds)} met a fault",
        f"Lights looked at: {len(records.light_checks)}; {pixels} on a pixel too",
        f"Other looks in and after long faults: {len(records.observations)}",
        f"Reports read back: {len(records.reports)}",
        f"Writes left unanswered: {records.unanswered}; refused by the full disk: {records.refused_for_room}",
    ]
    return "\n".join(lines)


def _tally(name: str, tally: Counter[str]) -> str:
    return f"{name}: {tally.total()}; " + ", ".join(f"{count} {kind}" for kind, count in tally.most_common())


def _ending(hold: HeldAskRecord) -> str:
    return "killed" if hold.exit_status == KILLED_STATUS else hold.printed[0] if hold.printed else "no decision"
