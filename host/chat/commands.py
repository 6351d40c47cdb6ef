"""The commands of a chat. Each calls an operation and words its outcome."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from host.base import projects
from host.base.errors import Forbidden, Invalid
from host.base.escaping import BAR, brief
from host.chat import subjects, unclear_messages, wording
from host.chat.addressing import Addressing
from host.chat.ask_answers import AskAnswers
from host.chat.carrying_on import CarryingOn
from host.chat.conversations import Conversations
from host.chat.live_sessions import PRESSES, LiveSessions
from host.chat.parsing import first_word, meant_command, nearest
from host.chat.reports import Answer, Reports
from host.chat.status import DeskStatus
from host.chat.subjects import Subject
from host.chat.turn import ChatTurn
from host.jobs import queries, records
from host.jobs.requests import AUTO
from host.knowledge import service
from host.store.sql import PageRequest, new_id
from memory import Hit, NewEntry

MAX_LISTED = 10
MAX_ENTRY_CHARS = 600
FOR_ALL = """Say what to do, and an agent does it. Reply to its answer to go on in the same session.

/jobs - the latest jobs
/jobs ID - one job's result
/reply ID TEXT - go on with a job
/cancel [ID] - stop a job
/to CODE - say what your kept words are for
/remember TEXT - add to the team's memory
/recall WORDS - search it
/where - this chat's ids, folder and agent
/more - send what the service has held back"""
FOR_THE_OWNER = """/status - every session
/asks - show all that waits for you
/recap [2h] - what happened since you left, or in that time
/usage - each agent's quota, and today's cost
/last SLOT - a session's last message, in full
/say SLOT TEXT - give it its next prompt, as a reply to its message does
/unsay SLOT - take back a prompt that is queued
/interrupt SLOT - stop its turn
/carry SLOT [AGENT|wait|cancel] - another agent goes on with its work, or it does itself once its quota resets
/away, /here - say whether news of your sessions should come here
/allow CODE [session|always], /deny CODE [WHY], /answer CODE TEXT, /detail CODE, /redo CODE
/agent NAME [TEXT] - talk to one agent, in one session; /agent off ends that
/new - begin another session with that agent
/run NAME TEXT - one job for that agent"""
REPORTS = ("recap", "usage")
# An ask checks by itself who answers it.
OWNERS_COMMANDS = (
    *("status", "agent", "new", "run", "asks", "last", "say", "unsay", "interrupt", "away", "here"),
    *("carry", *REPORTS),
)
WITHOUT_ARGUMENTS = ("help", "where", "status", "jobs", "more", "asks", "away", "here", *REPORTS)


@dataclass(frozen=True)
class Commands:
    conversations: Conversations
    asking: AskAnswers
    addressing: Addressing
    live: LiveSessions
    status: DeskStatus
    reports: Reports
    carrying: CarryingOn

    async def prepare(self, name: str, rest: str, *, is_owner: bool) -> Answer:
        """Read what takes time, and return what to do inside the message's transaction."""
        report = await self._report(name, rest) if is_owner else None

        def run(turn: ChatTurn) -> None:
            if name in OWNERS_COMMANDS and not (is_owner and turn.is_owner):
                raise Forbidden("that command is the owner's; /help lists yours")
            if name not in REPORTS:
                self._run_plain(turn, name, rest)
            if report:
                report(turn)

        return run

    async def _report(self, name: str, rest: str) -> Answer | None:
        if name == "here":
            return await self.reports.recap_on_return()
        if name == "recap":
            return await self.reports.recap(rest)
        return await self.reports.usage() if name == "usage" else None

    def _run_plain(self, turn: ChatTurn, name: str, rest: str) -> None:
        if name in self._table:
            self._table[name](turn, rest)
        else:  # it may be a sentence about /tmp
            meant = nearest(name, self._names)
            hint = f"the nearest is /{meant}" if meant else "/help lists them"
            self.addressing.take_incomplete(turn, turn.message.text.strip(), f"there is no command /{name}; {hint}")

    def press(self, turn: ChatTurn, data: str) -> str:
        """Return what to tell the person."""
        verb, _, rest = data.partition(":")
        if verb == "to":
            self.addressing.pick(turn, rest)
            return "Your words are taken."
        if verb == "carry":
            return self.carrying.press(turn, rest)
        return self.live.press(turn, verb, rest) if verb in PRESSES else self.asking.press(turn, data)

    def take_text(self, turn: ChatTurn, text: str) -> None:
        """What is no command, but may have been meant as one."""
        self.asking.refuse_lookalike(turn, text)
        is_for_a_job = subjects.quotes(turn) or self.conversations.going_on(turn)
        word = text.lower().rstrip("?.!")
        if meant := meant_command(text, self._names) or (not is_for_a_job and word in WITHOUT_ARGUMENTS and word):
            self.addressing.take_incomplete(turn, text, f"that looks like a command; for that, type /{meant}")
        else:
            self.addressing.take(turn, text)

    @property
    def _names(self) -> list[str]:
        return [*self._table, "recall", *REPORTS]  # which take time, and so are run before the transaction

    @property
    def _table(self) -> dict[str, Callable[[ChatTurn, str], None]]:
        return {
            "to": self.addressing.pick,
            "help": self._help,
            "where": self._where,
            "status": self.status.show,
            "jobs": self._jobs,
            "reply": self._reply,
            "cancel": self._cancel,
            "agent": self._agent,
            "new": self._new,
            "run": self._run,
            "remember": self._remember,
            "more": self._more,
            "asks": self.status.show_waiting,
            "away": lambda turn, _: self.status.declare(turn, away=True),
            "here": lambda turn, _: self.status.declare(turn, away=False),
            "last": self.live.last,
            "say": self.addressing.say,
            "unsay": self.live.unsay,
            "interrupt": self.live.interrupt,
            "carry": self.carrying.command,
            "detail": self.asking.show_detail,
            "redo": self.asking.redo,
            "allow": lambda turn, rest: self.asking.typed(turn, "allow", rest),
            "deny": lambda turn, rest: self.asking.typed(turn, "deny", rest),
            "answer": lambda turn, rest: self.asking.typed(turn, "answer", rest),
        }

    def _help(self, turn: ChatTurn, _: str) -> None:
        turn.say(f"{FOR_ALL}\n{FOR_THE_OWNER}" if turn.is_owner else FOR_ALL)

    def _where(self, turn: ChatTurn, _: str) -> None:
        agent = self.conversations.held_agent(turn) or turn.place.agent or "the router's choice"
        place = [f"Folder: {turn.place.cwd or 'the agent’s own, or else your home'}"] if turn.is_owner else []
        turn.say("\n".join([ids_of(turn), *place, f"Agent: {agent}"]))

    def _jobs(self, turn: ChatTurn, job_id: str) -> None:
        if job_id:
            job = self.conversations.find(turn, job_id)
            turn.say(wording.job_in_full(job), job=job.id)
            return
        latest = records.newest(
            turn.tx, PageRequest(MAX_LISTED), 500, submitter=None if turn.is_owner else turn.person.handle
        )
        named = [
            Subject(f"{wording.job_line(job)}, in {wording.folder(job.cwd)}\n{BAR}{wording.job_gist(job)}", job=job.id)
            for job in latest.items
        ]
        text = "\n".join(subject.line for subject in named) or "No jobs yet. Say what to do."
        turn.say(text, subjects=[subject.dump() for subject in named])

    def _reply(self, turn: ChatTurn, rest: str) -> None:
        job_id, text = first_word(rest)
        if not text:
            raise Invalid("write it as /reply ID TEXT")
        subject = subjects.with_quotations(subjects.only(turn) or Subject(), unclear_messages.take_forwarded(turn))
        self.conversations.resume(turn, job_id, text, subject)

    def _cancel(self, turn: ChatTurn, job_id: str) -> None:
        """Just after our question, a bare one is about that."""
        names_a_job = job_id or any(subject.job for subject in subjects.candidates(turn))
        if not names_a_job and unclear_messages.drop_latest(turn):
            turn.say("Those words are dropped. No job was stopped; for that, send /cancel again.")
            return
        self.conversations.cancel(turn, job_id or _job_to_cancel(turn))

    def _agent(self, turn: ChatTurn, rest: str) -> None:
        name, text = first_word(rest)
        if not name:
            agents = self.conversations.jobs.agent_pool.report(turn.tx)
            lines = [f"• {agent['name']}: {agent['state'].replace('_', ' ')}" for agent in agents]
            held = self.conversations.held_agent(turn)
            turn.say("\n".join([*lines, f"You are talking to {held}." if held else "Choose one with /agent NAME."]))
            return
        is_end = name in ("off", AUTO) and name not in self.conversations.jobs.agent_pool.agents
        self.conversations.hold(turn, None if is_end else name)
        if text:
            self.conversations.talk(turn, text, self.addressing.subject_of_command(turn))
        elif is_end:
            turn.say("Each message starts a job of its own again.")
        else:
            turn.say(f"Your messages here go to {name}, in one session. /new begins another, and /agent off ends this.")

    def _new(self, turn: ChatTurn, text: str) -> None:
        self.conversations.hold(turn, self.conversations.held_agent(turn))
        if text:
            self.conversations.talk(turn, text, self.addressing.subject_of_command(turn))
        else:
            turn.say("Your next message begins a new session.")

    def _run(self, turn: ChatTurn, rest: str) -> None:
        agent, text = first_word(rest)
        if not text:
            raise Invalid("write it as /run NAME TEXT; /agent lists the names")
        self.conversations.start(turn, text, agent, self.addressing.subject_of_command(turn))

    def _remember(self, turn: ChatTurn, text: str) -> None:
        if not text:
            raise Invalid("write it as /remember TEXT")
        project = projects.of(turn.place.cwd) if turn.place.cwd else None
        author, ref = turn.person.handle, f"chat:{turn.channel}"
        entry = NewEntry(text=text, kind="fact", author=author, ref=ref, untrusted=not turn.is_owner)
        entry = entry.model_copy(update=project.fields()) if project else entry
        service.request(turn.tx, f"chat:{new_id()}", entry)
        turn.say(f"Remembered, for {project.name}." if project else "Remembered.")

    def _more(self, turn: ChatTurn, _: str) -> None:
        """That the person wrote is all it takes."""
        released = (
            "SELECT 1 FROM chat_outbox WHERE channel = ? AND chat = ? AND kind NOT IN ('edit', 'note')"
            " AND (state = 'queued' OR state = 'delivered' AND closed_at >= ?)"
        )
        received_at = "SELECT received_at FROM chat_inbox WHERE channel = ? AND id = ?"
        if not turn.tx.value(released, *turn.where[:2], turn.tx.value(received_at, turn.channel, turn.message.id)):
            turn.say("Nothing more is waiting.")


def ids_of(turn: ChatTurn) -> str:
    address = turn.message.address
    topic = f", topic {address.topic}" if address.topic else ""
    return f"Chat {address.chat}{topic}. You are {turn.person.sender}, {'the owner' if turn.is_owner else 'a guest'}."


def recalled(hits: Sequence[Hit]) -> str:
    lines = [
        f"• {brief(hit.entry.text, MAX_ENTRY_CHARS)}"
        f" ({hit.entry.kind}, {hit.entry.created_at:%Y-%m-%d}{', untrusted' if hit.entry.untrusted else ''})"
        for hit in hits
    ]
    return "\n".join(lines) or "Memory holds nothing on that."


def _job_to_cancel(turn: ChatTurn) -> str:
    """The quoted one, or else the only one under way."""
    if (subject := subjects.only(turn)) and subject.job:
        return subject.job
    if subject and subject.session:
        raise Invalid("that is a live session; /interrupt stops its turn, and /unsay takes back a prompt that waits")
    if subjects.quotes(turn):
        raise Invalid("the quoted message is not about one job; see /jobs, then /cancel ID")
    jobs = queries.under_way_among(turn.tx, unclear_messages.THEIR_JOBS, *turn.who, limit=2)
    if len(jobs) != 1:
        raise Invalid(f"{'several' if jobs else 'none'} of your jobs here are under way; see /jobs, then /cancel ID")
    return jobs[0]
