"""/recap and /usage. They name projects, costs and what sessions said, so they go to the owner's private chat."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from host.base.escaping import BAR, brief, visible
from host.chat import copied_texts, owner_presence, session_wording
from host.chat.subjects import Subject
from host.chat.turn import ChatTurn
from host.desk.sessions import records as sessions
from host.desk.usage import report
from host.desk.usage import wording as usage_wording
from host.recap import places, since
from host.recap import wording as recap_wording
from host.recap.service import Recaps
from host.recap.wording import Item
from host.replies.recap import Recap
from host.replies.usage import Allowance, Usage
from host.store.sql import Reader

MAX_LISTED = 5
MAX_QUOTED_CHARS = 200
# A recap's entries take up to so many messages. WeChat allows few.
MAX_MESSAGES = 2
MAX_PROJECTS = 15
ReadAllowances = Callable[[Reader, float], list[Allowance]]
Answer = Callable[[ChatTurn], None]


@dataclass(frozen=True)
class Reports:
    """Each reads before the message's transaction, since that takes time, and returns what to do inside it."""

    recaps: Recaps
    allowances: ReadAllowances

    async def recap(self, words: str) -> Answer:
        start = since.parse(words, self.recaps.sessions.store.clock()) if words else None
        found = await self.recaps.read(start, MAX_LISTED)
        return lambda turn: _tell_recap(turn, found)

    async def recap_on_return(self) -> Answer:
        """Only if it has news, and the owner has not come back from that absence before."""
        found = await self.recaps.read(max_listed=MAX_LISTED)
        has_news = any(found["counts"][name] for name in ("waiting", "failed", "finished", "decided"))
        is_due = has_news and not owner_presence.said_here_since(self.recaps.sessions.store, found["since"])
        return lambda turn: _tell_recap(turn, found) if is_due else None

    async def usage(self) -> Answer:
        sessions = self.recaps.sessions
        today = await report.read(sessions.store, sessions.host, days=1)

        def tell(turn: ChatTurn) -> None:
            accounts = quota_lines(self.allowances(turn.tx, turn.tx.now), turn.tx.now) or ["No quota is known."]
            turn.say_in_private("\n".join([*accounts, "", *_spending_lines(today)]))

        return tell


def quota_lines(accounts: Sequence[Allowance], now: float) -> list[str]:
    return [f"{brief(account['label'])}: {visible(usage_wording.allowance(account, now))}" for account in accounts]


def _spending_lines(today: Usage) -> Iterator[str]:
    total, projects = today["total"], today["projects"]
    if not projects:
        yield "Today no tokens and no cost were reported."
        return
    yield f"Today: {usage_wording.spent(total, total['has_unpriced'])}"
    named = [places.Place(each["project"], each["project_id"]) for each in projects]
    labels = places.labels(named)
    for place, spent in zip(named[:MAX_PROJECTS], projects, strict=False):
        yield f"• {brief(labels[place])}: {usage_wording.spent(spent, spent['has_unpriced'])}"
    if len(projects) > MAX_PROJECTS:
        yield f"and {len(projects) - MAX_PROJECTS} more; `gateway usage` has all"
    yield f"\n{today['note']}"


def _tell_recap(turn: ChatTurn, recap: Recap) -> None:
    lines, told = recap_wording.opening(recap), []
    room = MAX_MESSAGES * turn.outbox.abilities[turn.channel].max_chars * 2 // 3
    for section in recap_wording.sections(recap):
        entries = [(item, _entry(item)) for item in section.items]
        fitting = [pair for pair in entries if (room := room - len(pair[1])) >= 0]
        if fitting or room >= 0:
            lines += [f"\n{section.heading}", *(entry for _, entry in fitting)]
            told += fitting
        if room < 0:
            lines.append("\nThere is more; `gateway recap` and the dashboard have it.")
            break
        lines += [section.rest] if section.rest else []
        room -= len(section.heading) + len(section.rest)
    lines += ["", *recap_wording.closing(recap)]

    named: dict[tuple[str | None, ...], Subject] = {}
    for item, entry in told:
        if subject := _subject(turn, item, entry):
            named.setdefault((subject.job, subject.session), subject)
    message = turn.say_in_private("\n".join(lines), subjects=[subject.dump() for subject in named.values()])
    for item, _ in told:
        if (session_id := item.work["session_id"]) and not item.work["job"] and (item.title or item.said_by):
            copied_texts.note_earlier(turn.tx, message, session_id, item.said_by)


def _entry(item: Item) -> str:
    # What was asked is shown with every character, as it is where one decides on it.
    quotes = [visible(quote) if item.work.get("ask") else quote for quote in item.quotes]
    title = item.title and f"“{brief(item.title, session_wording.MAX_TITLE_CHARS)}”"
    return "\n".join(filter(None, (f"• {item.line}", title, *(BAR + brief(each, MAX_QUOTED_CHARS) for each in quotes))))


def _subject(turn: ChatTurn, item: Item, entry: str) -> Subject | None:
    if item.work["job"]:
        return Subject(entry, job=item.work["job"], host=item.work["host"])
    session = sessions.find(turn.tx, item.work["session_id"])
    return Subject.of_session(session, entry) if session and session.slot is not None else None
