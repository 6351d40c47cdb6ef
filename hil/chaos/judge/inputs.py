"""Whether each thing that was acknowledged took effect, once."""

from collections import Counter
from collections.abc import Iterator

from hil.chaos.records import Records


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
    for objective in records.objectives.keys() - {goal.objective for goal in records.goals}:
        yield f"{objective} was acknowledged, and is gone"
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
    effects = [*(job.prompt for job in records.jobs), *(goal.objective for goal in records.goals)]
    effects += records.messages_and_entries
    yield from (f"{text} took effect {count} times" for text, count in Counter(effects).items() if count > 1)
    # A goal's program starts once for each turn, which is judged with the goal.
    starts = Counter(prompt for prompt in records.starts if prompt not in records.objectives)
    yield from (f"{text} was started {count} times" for text, count in starts.items() if count > 1)
    yield from (f"{text} was never sent" for text in {*effects, *starts} - {*records.inputs, *records.objectives})
