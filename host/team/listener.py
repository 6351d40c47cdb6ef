"""Delivers one session's mail: which names it receives for, what its model is shown, and when to wake it."""

import json
import time
from collections import Counter
from collections.abc import Callable
from typing import Any, NamedTuple

from host.team import identity, processes, quoting, roster
from host.team.backend import Handover, MailBackend
from host.team.records import GATEWAY_NAME, Member, Message, Process, TeamCaller

FORGOTTEN_AFTER_S = 30 * 86400
MAX_MENTIONED = 200


class ListenerState(NamedTuple):
    # Names the present rest. A waker that was started for another one is out of date.
    rest: str = ""
    # Whether the running turn began with a waking.
    woken: bool = False
    # The newest message that it was woken for in vain. Waking it for the same again could go on for ever.
    woken_for: int = 0
    continuations: int = 0
    # Long messages that it was told to fetch, and jobs that it was reminded of: each is mentioned once.
    announced: tuple[int, ...] = ()
    reminded: tuple[int, ...] = ()
    process: Process | None = None


class PendingText:
    """A text for the model. The messages in it are held for this session, and stay unread until `acknowledge`."""

    def __init__(self) -> None:
        self.parts: list[str] = []
        self.handovers: list[tuple[Handover, list[Message]]] = []
        self.announced: list[int] = []
        self.reminded: list[int] = []

    @property
    def text(self) -> str:
        return "\n\n".join([quoting.PREFACE, *self.parts])

    def has_room_for(self, part: str) -> bool:
        return not self.parts or quoting.size("\n\n".join([*self.parts, part])) <= quoting.MAX_BATCH_BYTES

    def release(self) -> None:
        for handover, _ in self.handovers:
            handover.release()


class Listener:
    def __init__(self, mail: MailBackend, caller: TeamCaller, find_process: Callable[[], Process | None]) -> None:
        """`find_process` names the session's own process. It is slow, and is asked once in a session."""
        self._mail, self._caller, self._find_process = mail, caller, find_process
        self._key = caller.agent, caller.session
        self.look_s = mail.look_s

    def members(self) -> list[Member]:
        """Where it could be one of several names it is none, because a wrong guess would swallow a message."""
        everyone = self._mail.members()
        roles = [member for member in everyone if identity.holds(self._caller, member) and self._confirm(member)]
        seated = identity.seated(everyone, self._caller, except_teams={role.team for role in roles})
        choices = Counter(member.team for member in seated)
        return roles + [member for member in seated if choices[member.team] == 1]

    def process(self) -> Process | None:
        known = self.progress().process
        if known and processes.describe(known.pid) == known:
            return known
        return self._update(process=self._find_process()).process

    def is_copy(self) -> bool:
        """Whether its conversation was open in another process first. That one keeps the roles and the mail."""
        holders = (member.holder for member in self._mail.members() if member.holder)
        known = [self.progress().process, *(each.process for each in holders if each.session == self._caller.session)]
        others = [each for each in known if each and not processes.descends_from(each, self._caller.pid)]
        return any(processes.describe(each.pid) == each and self._find_process() not in (None, each) for each in others)

    def prompted(self, by_person: bool) -> None:
        self._update(rest="", **({"woken": False, "woken_for": 0} if by_person else {}))
        for member in self.members() if by_person else ():
            self._mail.attend(*member.address)

    def stopped(self, was_continued: bool) -> int:
        """Return how many times in a row a hook has continued this turn."""
        return self._update(continuations=self.progress().continuations + 1 if was_continued else 0).continuations

    def rest(self) -> str | None:
        """Begin a rest, and return its name if anything could be worth waking the session for."""
        may_wake = any(
            member.delivery in ("monitor", "both") or (member.holder and member.delivery == "turn")
            for member in self.members()
        )
        self._mail.reap()
        self._mail.database.run("DELETE FROM listeners WHERE at < ?", time.time() - FORGOTTEN_AFTER_S)
        return self._update(rest=roster.new_mark() if may_wake else "", woken=False).rest or None

    def ended(self) -> None:
        self._mail.database.run("DELETE FROM listeners WHERE agent = ? AND session = ?", *self._key)
        for member in self.members():
            if member.holder and not member.holder.process:  # no process will tell of this holder's end
                self._mail.drop(*member.address)

    def reason_to_wake(self, members: list[Member]) -> int | None:
        """The newest message that should not wait for the next turn. A job never waits."""
        progress, newest = self.progress(), 0
        for member in members:
            if member.delivery != "off":
                jobs_only = member.delivery == "turn"
                newest = max(newest, self._mail.newest_unread(*member.address, jobs_only, progress.announced))
        return newest if newest > progress.woken_for else None

    def waking(self, reason: int) -> None:
        self._update(woken=True, woken_for=reason)

    def offer(self, *, turn_is_over: bool) -> PendingText | None:
        offer, progress = PendingText(), self.progress()
        wanted = ("turn", "both", "monitor") if progress.woken else ("turn", "both")
        try:
            for member in self.members():
                if member.delivery in wanted and member.unread:
                    self._add_messages(offer, member, progress)
                if member.delivery != "off" and member.holder and turn_is_over and not offer.parts:
                    self._add_reminders(offer, member, progress)
        except BaseException:
            offer.release()
            raise
        if not offer.parts:
            offer.release()
        return offer if offer.parts else None

    def acknowledge(self, offer: PendingText) -> None:
        progress = self.progress()
        self._update(
            woken_for=0,
            announced=[*progress.announced, *offer.announced][-MAX_MENTIONED:],
            reminded=[*progress.reminded, *offer.reminded][-MAX_MENTIONED:],
        )
        for handover, shown in offer.handovers:
            handover.acknowledge(shown)

    def progress(self) -> ListenerState:
        rows = self._mail.database.run("SELECT state FROM listeners WHERE agent = ? AND session = ?", *self._key)
        progress = ListenerState(**json.loads(rows[0][0])) if rows else ListenerState()
        return progress._replace(process=progress.process and Process(*progress.process))

    def _add_messages(self, offer: PendingText, member: Member, progress: ListenerState) -> None:
        handover, flags = self._mail.take(*member.address), quoting.flags(member.address)
        inbox, send = quoting.command(f"msg inbox {flags}"), quoting.command(f'msg send NAME "TEXT" {flags}')
        shown: list[Message] = []
        offer.handovers.append((handover, shown))
        parts_before, is_cut = len(offer.parts), handover.more
        for message in (each for each in handover.messages if each.id not in progress.announced):
            part = quoting.quote(message)
            if is_long := quoting.size(part) > quoting.MAX_BATCH_BYTES:
                heading = part.partition("\n")[0]
                part = f"{heading}\nToo long to show here. Read it with {inbox}."
            if not offer.has_room_for(part):
                is_cut = True
                break
            offer.parts.append(part)
            if is_long:
                offer.announced.append(message.id)
            else:
                shown.append(message)
        # A job is answered by a report, and its sender has no mailbox.
        if any(message.sender != GATEWAY_NAME for message in shown):
            offer.parts.append(f"If an answer is needed: {send}.")
        if is_cut and len(offer.parts) > parts_before:
            offer.parts.append(f"More are waiting: {inbox}.")

    def _add_reminders(self, offer: PendingText, member: Member, progress: ListenerState) -> None:
        for task in self._mail.open_jobs(*member.address):
            if task.job and task.state == "read" and task.id not in progress.reminded:
                offer.parts.append(f"Job {task.job} is still open. Once it is over, {quoting.how_to_report(task.job)}")
                offer.reminded.append(task.id)

    def _confirm(self, role: Member) -> bool:
        """Tie a role to this session and its process, unless this is only a CLI that the holder has started."""
        holder = role.holder
        if not holder or not holder.agent or (holder.session == self._caller.session and holder.process):
            return True
        process = self.process()
        if holder.session not in ("", self._caller.session) and process != holder.process:
            return False
        known = holder._replace(session=self._caller.session, process=process or holder.process)
        # With no process to vouch for it, a claim lasts only while its session's hooks keep coming.
        self._mail.rebind(*role.address, known if known.process else known._replace(since=time.time()))
        return True

    def _update(self, **changes: Any) -> ListenerState:
        with self._mail.database.writing() as db:
            before = self.progress()
            if (progress := before._replace(**changes)) != before:
                row = (*self._key, time.time(), json.dumps(progress._asdict()))
                db.execute("INSERT OR REPLACE INTO listeners VALUES (?, ?, ?, ?)", row)
        return progress
