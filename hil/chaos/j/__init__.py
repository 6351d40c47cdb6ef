"""The verdict on a run's records. No I/O."""

from collections import Counter
from collections.abc import Callable, Iterator

from hil.chaos.records import Records

DOORS = ("api", "webhook", "mqtt", "telegram")
VICTIMS = ("gateway", "starting gateway", "broker", "node01", "node02", "runner", "program")
DECISIONS = ("allowed", "denied")
CONSOLE_PIXELS = 8
# Not imported from the product, whose order is on trial.
URGENCY = ("waiting", "error", "done", "working", "limited", "idle")


def lost(records: Records) -> Iterator[str]:
    jobs = {job.prompt: job for job in records.jobs}
    kept = {*jobs, *records.messages_and_entries}
    for text, sent in records.inputs.items():
        if sent.receipts and text not in kept:
            yield f"{text} was acknowledged, and is gone"
        if sum(receipt.is_new is True for receipt in sent.receipts) > 1:
            yield f"{text} was acknowledged, and its resend was taken for new"
        if text in jobs and (others := {receipt.job for receipt in sent.receipts} - {None, jobs[text].id}):
            yield f"{text} was acknowledged as {others}, and is now {jobs[text].id}"
    struck = records.killed | records.grazed
    for job in records.jobs:
        if job.state in ("pending", "running"):
            yield f"{job.prompt} is still {job.state}"
        elif job.state != "done" and job.prompt not in struck and not job.met_full_disk:
            yield f"{job.prompt} is {job.state}, though no fault touched it"
    for text, ask in records.asks.items():
        if len(set(ask.ids)) > 1 or "missing" in ask.states_seen:
            yield f"{text} was acknowledged as {ask.ids[0]}, and then forgotten"
        endings = [index for index, state in enumerate(ask.states_seen) if state != "open"]
        if endings and len(set(ask.states_seen[endings[0] :])) > 1:
            yield f"{text} changed after it had ended: {ask.states_seen}"
    for report in records.reports:
        if report.read_back != report.acknowledged:
            yield f"{report.session} was acknowledged as {report.acknowledged}, and read back as {report.read_back}"


def repeated(records: Records) -> Iterator[str]:
    effects = [*(job.prompt for job in records.jobs), *records.messages_and_entries]
    yield from (f"{text} took effect {count} times" for text, count in Counter(effects).items() if count > 1)
    yield from (f"{text} was started {count} times" for text, count in Counter(records.starts).items() if count > 1)
    yield from (f"{text} was never sent" for text in {*effects, *records.starts} - records.inputs.keys())


def falsely_done(records: Records) -> Iterator[str]:
    ends = set(records.ends)
    for job in records.jobs:
        if job.state != "done":
            continue
        if job.prompt in records.killed:
            yield f"{job.prompt} is done, though it was killed"
        elif job.prompt not in ends:
            yield f"{job.prompt} is done, though its program never reached its end"
        elif job.result.strip() != job.prompt:
            yield f"{job.prompt} is done with the result {job.result!r}"


def unasked_decisions(records: Records) -> Iterator[str]:
    for text, ask in records.asks.items():
        for state in set(ask.states_seen).intersection(DECISIONS) - ask.decisions_sent:
            yield f"{text} was {state}, and nobody sent that answer for it"


def true_lights(records: Records) -> dict[str, list[str]]:
    """What each node must show once all jobs have ended and left their slots."""
    state_in = {records.slots[session]: state for session, state in records.states.items()}
    states = {
        "node01": [state_in.get(slot, "dark") for slot in range(CONSOLE_PIXELS)],
        "node02": [min(records.states.values(), key=URGENCY.index, default="dark")],
    }
    return {node: ["white" if state == "idle" else state for state in row] for node, row in states.items()}


def false_lights(records: Records) -> Iterator[str]:
    for node, truth in true_lights(records).items():
        if records.lights.get(node) != truth:
            yield f"{node} shows {records.lights.get(node)}, and the truth is {truth}"


def mishaps(records: Records) -> Iterator[str]:
    return iter(records.mishaps)


def too_thin(records: Records) -> Iterator[str]:
    """Promises are easily kept where nothing happens."""
    done = {job.prompt for job in records.jobs if job.state == "done"}
    acknowledged = {text: sent for text, sent in records.inputs.items() if sent.receipts}
    endings = {(ask.answered_by, state) for ask in records.asks.values() for state in ask.states_seen}
    needs: dict[str, object] = {f"kill of the {victim}": records.faults[victim] for victim in VICTIMS}
    for door in DOORS:
        needs[f"job done by {door}"] = any(sent.door == door and text in done for text, sent in acknowledged.items())
    for action in ("message", "remember"):
        needs[f"{action} acknowledged"] = any(sent.action == action for sent in acknowledged.values())
    needs |= {
        "resend acknowledged": any(len(sent.receipts) > 1 for sent in acknowledged.values()),
        "request left unanswered": records.unanswered,
        "write refused by the full disk": records.refused_for_room,
        "job killed while it ran": records.killed,
        "report read back": records.reports,
        "ask allowed by the API": ("api", "allowed") in endings,
        "ask allowed by a button": ("button", "allowed") in endings,
        "ask left to expire": ("nobody", "expired") in endings,
    }
    yield from (f"there was no {need}" for need, met in needs.items() if not met)


JUDGEMENTS: dict[str, Callable[[Records], Iterator[str]]] = {
    "Nothing acknowledged is lost": lost,
    "Nothing runs twice": repeated,
    "Done means done": falsely_done,
    "No ask is decided without its answer": unasked_decisions,
    "The lights converge": false_lights,
    "Every client was served": mishaps,
    "The load was enough to tell": too_thin,
}


def judge(records: Records) -> dict[str, list[str]]:
    """Each judgement, with what speaks against it."""
    possible = (unasked_decisions, mishaps) if records.cut_short else JUDGEMENTS.values()
    return {name: list(objections(records)) for name, objections in JUDGEMENTS.items() if objections in possible}
