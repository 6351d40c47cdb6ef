"""Whether each decision was one that a person gave, and reached the hook that waited for it."""

from collections.abc import Iterator

from hil.chaos.records import Records

DECISIONS = ("allowed", "denied")
HOLD_ENDINGS = ("allowed", "killed", "denied", "released")
# What a shell reports of a child that SIGKILL ended.
KILLED_STATUS = 137


def unasked_decisions(records: Records) -> Iterator[str]:
    for text, ask in records.asks.items():
        for state in set(ask.states_seen).intersection(DECISIONS) - ask.decisions_sent:
            yield f"{text} was {state}, and nobody sent that answer for it"


def wrong_hooks(records: Records) -> Iterator[str]:
    for text, hold in records.holds.items():
        if hold.exit_status is None:  # the run was cut short while it held
            continue
        for printed in set(hold.printed) - hold.decisions_sent:
            yield f"the hook of `{text}` printed {printed}, and nobody sent that answer for it"
        if len(hold.printed) > 1:
            yield f"the hook of `{text}` printed {len(hold.printed)} times"
        if hold.answers_acknowledged > 1:
            yield f"`{text}` took {hold.answers_acknowledged} answers"
        if hold.exit_status == KILLED_STATUS and (hold.meant == "killed" or records.cut_short):
            continue
        if hold.exit_status:
            yield f"the hook of `{text}` exited with {hold.exit_status}, which an agent reads as a denial"
        if hold.meant in DECISIONS and hold.was_held and not (hold.printed or hold.met_outage):
            yield f"the hook of `{text}` went without its answer, though the {hold.machine} ran all the time"
