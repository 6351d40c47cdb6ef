"""The operation: gathers a recap's entries by project, within its limits, and says what it lacks."""

import asyncio
import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, cast, get_args

from host.base.times import clock_time, duration
from host.desk import downtime
from host.desk.sessions.service import Sessions
from host.desk.sessions.text_keeper import kept_s
from host.desk.usage import report
from host.recap import absence, history, places
from host.recap import since as since_times
from host.recap.entries import Entries, Entry, ListName
from host.recap.history import History
from host.recap.places import Place, Places
from host.replies.recap import ProjectRecap, Recap, RecapCounts

MAX_PROJECTS = 20
MAX_LISTED = 20
RECORDS_AT_ONCE = 50
# Hooks bridge a restart.
LEAST_DOWNTIME_S = 60
MAX_DOWNTIMES = 3
DOWNTIME_CAUSES = {"stopped": "The gateway was not running", "asleep": "The gateway's machine was asleep"}
LISTS: tuple[ListName, ...] = get_args(ListName)
Row = dict[str, Any]


@dataclass(frozen=True)
class Recaps:
    sessions: Sessions
    away_after_s: Callable[[], float]

    async def read(self, since: float | None = None, max_listed: int = MAX_LISTED) -> Recap:
        """Without a time, since the owner left."""
        store, own_host = self.sessions.store, self.sessions.host
        since, why = self._start(since, store.clock())
        await self.sessions.text_keeper.mask()
        known = Places(own_host)
        spending = await self._spending(since, known)
        past = await history.read(store, own_host, since, max_listed)
        now = store.clock()
        entries = []
        for count, entry in enumerate(Entries(store, since, now, past, known, self.sessions.settings.texts).every(), 1):
            entries += [entry] if entry else []
            if count % RECORDS_AT_ONCE == 0:
                await asyncio.sleep(0)

        place_of = places.merged({*(entry.place for entry in entries), *map(known.of_spending, spending)})
        listed: dict[Place, dict[ListName, list[Entry]]] = {place: defaultdict(list) for place in place_of.values()}
        spent: dict[Place, list[Row]] = defaultdict(list)
        for entry in entries:
            listed[place_of[entry.place]][entry.list].append(entry)
        for row in spending:
            spent[place_of[known.of_spending(row)]].append(row)
        labels = places.labels(listed)
        shown = sorted(listed, key=lambda place: (_urgency(listed[place]), labels[place]))[:MAX_PROJECTS]
        projects = [await _project(place, labels[place], listed[place], spent[place], max_listed) for place in shown]
        return Recap(
            since=since,
            until=now,
            why=why,
            counts=_counts(lambda name: sum(_size(lists[name]) for lists in listed.values())),
            projects=projects,
            projects_left_out=len(listed) - len(shown),
            spent=report.total(spending),
            notes=[*self._notes(since, now, past, projects)],
        )

    def _start(self, since: float | None, now: float) -> tuple[float, str]:
        if since is not None:
            return since_times.checked(since, now), "as you asked"
        left_at, why = absence.left_at(self.sessions.store, now, self.away_after_s(), kept_s(self.sessions.settings))
        earliest = now - since_times.MAX_DAYS * 86400
        return (min(left_at, now), why) if left_at >= earliest else (earliest, "as far back as a recap goes")

    async def _spending(self, since: float, known: Places) -> list[Row]:
        """Its rows keep what the clock read then."""
        store, steps = self.sessions.store, self._clock_steps(since)
        start = min([since - sum(step["seconds"] for step in steps), *(step["at"] for step in steps)])
        rows = []
        while (start := store.value("SELECT min(at) FROM spending WHERE at >= ?", start)) is not None:
            rows += report.between(store, start, start + 86400)
            known.learn(store, start, start + 86400)
            start += 86400
            await asyncio.sleep(0)
        return rows

    def _clock_steps(self, since: float) -> list[Row]:
        later = "(SELECT total(seconds) FROM clock_steps WHERE event > step.event)"
        return self.sessions.store.all(f"SELECT at, seconds FROM clock_steps AS step WHERE at + {later} >= ?", since)

    def _notes(self, since: float, now: float, past: History, projects: list[ProjectRecap]) -> Iterator[str]:
        store, settings = self.sessions.store, self.sessions.settings
        if store.failure:
            yield f"The latest events may be missing: {store.failure}"
        gaps = [gap for gap in downtime.between(store, since, now) if gap["end"] - gap["start"] >= LEAST_DOWNTIME_S]
        for gap in gaps[-MAX_DOWNTIMES:]:
            times = f"from {clock_time(gap['start'], now)} to {clock_time(gap['end'], now)}"
            yield f"{DOWNTIME_CAUSES[gap['cause']]} {times}, so what happened then may be missing."
        if earlier := gaps[:-MAX_DOWNTIMES]:
            lost_s = sum(gap["end"] - gap["start"] for gap in earlier)
            yield f"Earlier, it watched nothing for {duration(lost_s)} in all."
        if past.cut_at and past.cut_at > since:
            yield f"What ended or was decided before {clock_time(past.cut_at, now)} is past `[retention]`."
        if moved_s := sum(step["seconds"] for step in self._clock_steps(since)):
            way = "forward" if moved_s > 0 else "back"
            yield f"The clock was set {way} by {duration(abs(moved_s))}. Times are by the clock as it is now."
        silent = [
            ending["at"]
            for project in projects
            for ending in (*project["finished"], *project["failed"])
            if not (ending["job"] or ending["said"])
        ]
        if silent and not settings.texts:
            yield "What sessions said is not kept, since `sessions.texts` is off."
        elif min(silent, default=math.inf) <= now - settings.texts_kept_s:
            yield f"What sessions said over {duration(settings.texts_kept_s)} ago is past `sessions.texts_kept_s`."


def _urgency(lists: dict[ListName, list[Entry]]) -> tuple[tuple[float, ...], ...]:
    return tuple(min((entry.rank for entry in lists[name]), default=(math.inf,)) for name in LISTS)


def _size(entries: list[Entry]) -> int:
    return sum(entry.stands_for for entry in entries)


def _counts(count: Callable[[ListName], int]) -> RecapCounts:
    return cast(RecapCounts, {name: count(name) for name in LISTS})


async def _project(
    place: Place, label: str, lists: dict[ListName, list[Entry]], spent: list[Row], max_listed: int
) -> ProjectRecap:
    made: dict[ListName, list[Any]] = {name: [] for name in LISTS}
    for name in LISTS:
        for entry in sorted(lists[name], key=lambda entry: entry.rank)[:max_listed]:
            made[name].append(entry.make())
            await asyncio.sleep(0)  # masking takes time
    return ProjectRecap(
        project=place.name,
        project_id=place.id,
        label=label,
        waiting=made["waiting"],
        failed=sorted(made["failed"], key=lambda each: each["at"]),
        finished=sorted(made["finished"], key=lambda each: each["at"]),
        decided=sorted(made["decided"], key=lambda each: each["at"]),
        working=made["working"],
        left_out=_counts(lambda name: _size(lists[name]) - len(made[name])),
        spent=report.total(spent),
    )
