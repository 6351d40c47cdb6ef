"""The verdict on a run's records. No I/O, and nothing is imported from the product, which is on trial."""

from collections.abc import Callable, Iterator

from hil.chaos.judge import asks, coverage, inputs, lights, verdicts
from hil.chaos.records import Records


def lasting_harm(records: Records) -> Iterator[str]:
    for each in records.observations:
        if each.seen != each.right:
            yield f"{each.what}: {each.seen}, and should be {each.right}"


def mishaps(records: Records) -> Iterator[str]:
    return iter(records.mishaps)


JUDGEMENTS: dict[str, Callable[[Records], Iterator[str]]] = {
    "Nothing acknowledged is lost": inputs.lost,
    "Nothing runs twice": inputs.repeated,
    "Every job has its right verdict": verdicts.wrong_verdicts,
    "Every goal ends in its right state": verdicts.wrong_goals,
    "No ask is decided without its answer": asks.unasked_decisions,
    "A hook prints the answer given, once": asks.wrong_hooks,
    "The lights stay true": lights.failed_light_checks,
    "The lights converge": lights.false_lights,
    "A passing fault passes": lasting_harm,
    "Every client was served": mishaps,
    "The load was enough to tell": coverage.too_thin,
}
# These need nothing that is read only at the end.
AS_IT_GOES = (asks.unasked_decisions, asks.wrong_hooks, lights.failed_light_checks, lasting_harm, mishaps)


def judge(records: Records) -> dict[str, list[str]]:
    """Each judgement, with what speaks against it."""
    possible = AS_IT_GOES if records.cut_short else JUDGEMENTS.values()
    return {name: list(objections(records)) for name, objections in JUDGEMENTS.items() if objections in possible}
