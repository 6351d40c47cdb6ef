"""Whether enough happened in a run for its verdict to mean something."""

from collections.abc import Iterator

from hil.chaos.judge.asks import DECISIONS, KILLED_STATUS
from hil.chaos.judge.verdicts import GOAL_ENDINGS, JOB_ENDINGS, MACHINES
from hil.chaos.records import Records

DOORS = ("api", "webhook", "mqtt", "telegram")
VICTIMS = ("gateway", "starting gateway", "broker", "worker", "node01", "node02", "runner", "program")
LONG_FAULTS = ("full disk", "file limit", "clock back", "clock forward", "gateway outage", "worker outage")


def too_thin(records: Records) -> Iterator[str]:
    needs = _faults(records) | _work(records) | _asks(records)
    yield from (f"there was no {need}" for need, met in needs.items() if not met)


def _faults(records: Records) -> dict[str, object]:
    needs: dict[str, object] = {f"kill of the {victim}": records.kills[victim] for victim in VICTIMS}
    needs |= {f"fault `{name}`": records.long_faults[name] or name in records.left_out for name in LONG_FAULTS}
    return needs | {
        "request left unanswered": records.unanswered,
        "write refused by the full disk": records.refused_for_room or "full disk" in records.left_out,
        "job killed while it ran": records.killed,
        "look at a pixel": any(light_check.pixel for light_check in records.light_checks),
        "look at what a long fault left": records.observations,
    }


def _work(records: Records) -> dict[str, object]:
    acknowledged = {text: sent for text, sent in records.inputs.items() if sent.receipts}
    ran = {(sent.door, sent.kind) for text in records.starts if (sent := acknowledged.get(text))}
    needs: dict[str, object] = {f"job by {door}": door in {by for by, _ in ran} for door in DOORS}
    needs |= {f"`{kind}` job on the {on}": (on, kind) in ran for kind in JOB_ENDINGS for on in MACHINES}
    needs |= {f"`{kind}` goal": kind in records.objectives.values() for kind in GOAL_ENDINGS}
    for action in ("message", "remember"):
        needs[f"{action} acknowledged"] = any(sent.action == action for sent in acknowledged.values())
    return needs | {
        "resend acknowledged": any(len(sent.receipts) > 1 for sent in acknowledged.values()),
        "report read back": records.reports,
    }


def _asks(records: Records) -> dict[str, object]:
    endings = {(ask.answered_by, state) for ask in records.asks.values() for state in ask.states_seen}
    holds = [hold for hold in records.holds.values() if hold.was_held]
    printed = {(hold.machine, line) for hold in holds for line in hold.printed}
    return {f"hook that was {end} on the {on}": (on, end) in printed for end in DECISIONS for on in MACHINES} | {
        "hook that was answered after a fault": any(hold.met_fault and hold.printed for hold in holds),
        "hook that was killed": any(hold.exit_status == KILLED_STATUS for hold in holds),
        "hook that was released": any(hold.meant == "released" for hold in holds),
        "ask allowed by the API": ("api", "allowed") in endings,
        "ask allowed by a button": ("button", "allowed") in endings,
        "ask left to expire": ("nobody", "expired") in endings,
    }
