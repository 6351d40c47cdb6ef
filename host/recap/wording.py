"""A recap in words, for a terminal and for chat. Commands load this, so it imports little."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from host.base.escaping import brief
from host.base.times import clock_time, duration
from host.desk.usage import wording as usage
from host.replies.recap import Decided, Ending, ProjectRecap, Recap, Waiting, Work, Working
from host.replies.usage import Sum

MAX_NAME_CHARS = 60
COUNTS = {"waiting": "waiting", "failed": "failed", "finished": "finished", "decided": "decided", "working": "at work"}
STATES = {
    "exited": "ended in mid-turn",
    "limited": "stopped at its limit",
    "timeout": "ran out of time",
    "budget_limited": "spent its budget",
    "expired": "expired unanswered",
    "pending": "queued",
}
WAITS = {
    "permission": "for permission",
    "question": "for an answer",
    "plan": "for its plan's approval",
    "dialog": "at its own dialog",
    "reply": "for a reply",
    "limit": "for its quota",
}


class Item(NamedTuple):
    """`line` is ours, and begins with `label`. `title` and `quotes` are others' words, as they came."""

    work: Work
    state: str
    label: str
    line: str
    title: str | None = None
    quotes: tuple[str, ...] = ()
    # When the session's message among the quotes was said, at the latest.
    said_by: float | None = None


class Section(NamedTuple):
    heading: str
    items: list[Item]
    rest: str = ""


def opening(recap: Recap) -> list[str]:
    counts = ", ".join(f"{count} {COUNTS[name]}" for name, count in _counted(recap["counts"]))
    span = f"{clock_time(recap['since'], recap['until'])} ({duration(recap['until'] - recap['since'])} ago)"
    spent = _spent(recap["spent"])
    return [
        f"Since {span}, {recap['why']}:",
        f"{counts or 'Nothing has ended, and nothing waits'}." + (spent and f" {spent}."),
    ]


def sections(recap: Recap) -> Iterator[Section]:
    """All that waits comes first, and then the projects in which something failed."""
    now, projects = recap["until"], recap["projects"]
    waits = sorted(
        ((wait, project) for project in projects for wait in project["waiting"]),
        key=lambda pair: (pair[0]["kind"] == "limit", pair[0]["since"]),
    )
    if waits:
        unlisted = recap["counts"]["waiting"] - len(waits)
        items = [_waiting(wait, project, now) for wait, project in waits]
        yield Section("Waiting", items, f"and {unlisted} more" if unlisted else "")
    for project in sorted(projects, key=lambda each: not each["failed"]):
        items = [_ending(each, now) for each in (*project["failed"], *project["finished"])]
        items += [
            *(_decided(each, now) for each in project["decided"]),
            *(_working(each, now) for each in project["working"]),
        ]
        rest = [f"{count} more {COUNTS[name]}" for name, count in _counted(project["left_out"]) if name != "waiting"]
        if (spent := _spent(project["spent"])) or items:
            heading = brief(project["label"]) + (spent and f" · {spent}")
            yield Section(heading, items, f"and {', '.join(rest)}" if rest else "")


def closing(recap: Recap) -> list[str]:
    more = [f"{recap['projects_left_out']} more projects are left out."] if recap["projects_left_out"] else []
    prices = ["Costs are the CLIs' own figures, at list prices."] if recap["spent"]["cost_usd"] else []
    return [*more, *recap["notes"], *prices]


def _counted(counts: Mapping[str, Any]) -> list[tuple[str, int]]:
    return [(name, counts[name]) for name in COUNTS if counts[name]]


def _spent(spent: Sum) -> str:
    return usage.spent(spent, spent["has_unpriced"])


def _who(work: Work) -> str:
    which = f"goal {work['goal']}" if work["goal"] else f"job {work['job']}" if work["job"] else None
    which = which or (None if work["slot"] is None else f"slot {work['slot']}")
    return brief(work["agent"], MAX_NAME_CHARS) + (f" ({which})" if which else "")


def _item(work: Work, state: str, label: str, parts: list[str | None], *quotes: str | None) -> Item:
    line = f"{label} {', '.join(filter(None, parts))}" + (
        f". {brief(work['carry_on'], 300)}" if work["carry_on"] else ""
    )
    return Item(
        work, state, label, line, work["title"], tuple(quote for quote in quotes if quote and quote != work["carry_on"])
    )


def _waiting(wait: Waiting, project: ProjectRecap, now: float) -> Item:
    back = f"back at {clock_time(wait['until'], now)}" if wait["until"] else None
    who = f"{_who(wait)} in {brief(project['label'])}"
    parts = [who, back, wait["risk"], wait["ask"] and f"ask {wait['ask']}"]
    state = "limited" if wait["kind"] == "limit" else "waiting"
    item = _item(wait, state, f"{WAITS[wait['kind']]}, {duration(wait['waited_s'])}:", parts, wait["text"])
    return item._replace(said_by=wait["since"] if wait["kind"] == "reply" and wait["text"] else None)


def _ending(ending: Ending, now: float) -> Item:
    state, count = ending["state"], ending["count"]
    earlier = ending["failures"] - (state not in ("done", "cancelled"))
    parts = [
        _who(ending),
        f"after {earlier}{' earlier' * (state != 'done')} failure{'s' * (earlier > 1)}" if earlier else None,
        f"the last of {count} {'runs' if ending['job'] else 'turns'}" if count > earlier + 1 else None,
        "has gone on since" if ending["has_gone_on"] else None,
        "has exited" if ending["has_exited"] and state != "exited" else None,
    ]
    label = f"{clock_time(ending['at'], now)} {STATES.get(state, state)}:"
    item = _item(ending, state, label, parts, ending["detail"], ending["said"])
    return item._replace(said_by=ending["at"] if ending["said"] else None)


def _decided(ask: Decided, now: float) -> Item:
    rule = {"session": " for the session", "always": " always"}.get(ask["remembered"] or "", "")
    by = f"by {brief(ask['who'], MAX_NAME_CHARS)} ({ask['door']})" if ask["who"] else None
    label = f"{clock_time(ask['at'], now)} {STATES.get(ask['state'], ask['state'])}{rule}:"
    answer = ask["answer"] and f"→ {ask['answer']}"
    line = f"{label} {', '.join(filter(None, (_who(ask), ask['risk'], by)))}"
    return Item(ask, ask["state"], label, line, quotes=tuple(filter(None, (ask["text"], answer))))


def _working(work: Working, now: float) -> Item:
    state = "silent" if work["state"] == "stale" else STATES.get(work["state"], work["state"])
    return _item(work, work["state"], f"{state} for {duration(now - work['since'])}:", [_who(work)])
