"""What one attempt's events add up to, in the same terms for every CLI."""

import json
import re
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any

from host.jobs.drivers.causes import cause_of
from host.jobs.drivers.interface import MAX_RESULT_BYTES, Quota, Run
from host.jobs.drivers.usage import Usage

Event = dict[str, Any]
MAX_MESSAGE_CHARS = 2000
MAX_BRIEF_CHARS = 200
# An id goes on a command line when its session is resumed.
SESSION_ID = re.compile(r"\w[!-~]{0,199}", re.ASCII)
SUBJECTS = ("command", "cmd", "file_path", "filePath", "path", "url", "pattern", "query", "description")
# How gateway/agents/scripts/gate.mjs words a call that it blocks.
GATE_DENIED = "The user denied this request"
GATE_UNDECIDED = "Nobody was there to allow this"


@dataclass(frozen=True)
class Failure:
    reason: str
    message: str


@dataclass
class Tasks:
    """The subagents and commands that an agent ran in the background, as its stream tells of them."""

    # By id, with their names.
    subagents: dict[str, str] = field(default_factory=dict)
    commands: dict[str, str] = field(default_factory=dict)
    # Sentences on those that ended badly since the agent's last tool call. With a later call it has seen to them.
    losses: list[str] = field(default_factory=list)

    def end(self, task: str) -> str | None:
        """Its name, if it was running."""
        if task in self.subagents:
            return f"the subagent “{self.subagents.pop(task)}”"
        return f"the background command “{self.commands.pop(task)}”" if task in self.commands else None

    def lose(self, task: str, how: str) -> None:
        if name := self.end(task):
            self.losses.append(f"{name} {how}")


class Transcript(ABC):
    """A driver's subclass reads its CLI's events, and notes what they mean by the methods here."""

    speaks_in_fragments = False

    def __init__(self) -> None:
        self.events = 0
        self.lost = False  # part of the stream could not be read
        self.stray = ""  # the latest output that was no event
        self.session: str | None = None
        self.finished = False  # the CLI said that its turn was over
        self.failure: Failure | None = None
        self.resets_at: float | None = None
        self.quotas: dict[str, Quota] = {}  # by window
        self.called = False
        self.tasks = Tasks()
        self.denials = 0  # calls that a person or a hook of the owner's said no to
        self.refusals = 0  # calls refused with no such decision in the stream
        self.refused = ""  # the latest of those
        self.spent: Usage = {}  # by this attempt
        self.totals: Usage = {}  # by the whole session
        self.began_with: Usage = {}  # the totals before this attempt, if told: a terminal may have added to them
        self.counts_anew = False  # the totals leave out the session's earlier attempts
        self.text_truncated = False
        self.narration: list[str] | None = None
        self._text = bytearray()

    @abstractmethod
    def take(self, event: Event) -> None:
        """An event may have any shape. Pattern matching passes over those that are not as expected."""

    def close(self, run: Run) -> None:  # noqa: B027 (most streams tell all)
        """After the last event, add what the stream leaves out."""

    @property
    def text(self) -> str:
        """What the agent said after its last tool call."""
        return self._text.decode(errors="ignore")

    @property
    def has_answered(self) -> bool:
        """If the CLI has not left by now, it stays only for background commands."""
        return self.finished and not self.tasks.subagents

    def name_session(self, session: object) -> None:
        if isinstance(session, str) and SESSION_ID.fullmatch(session):
            self.session = session

    def say(self, text: str) -> None:
        """A whole message, which takes the place of the one before."""
        self.answer(text)
        self._tell(f"{text}\n" if text else "")

    def go_on_saying(self, fragment: str) -> None:
        self._keep(fragment)
        self._tell(fragment)

    def answer(self, text: str) -> None:
        """Set the final text without narrating it."""
        self._text.clear()
        self.text_truncated = False
        self._keep(text)

    def call(self, tool: object, arguments: object = None) -> None:
        self.called, self.finished = True, False
        self.tasks.losses.clear()
        self.answer("")
        self.remark(f"> {brief(tool)} {brief(subject_of(arguments))}".rstrip())

    def refuse(self, what: object, *, decided: bool = False) -> None:
        if decided:
            self.denials += 1
        else:
            self.refusals += 1
            self.refused = brief(what)
        self.remark(f"! {'denied' if decided else 'refused'}: {brief(what)}")

    def fail(self, message: object, reason: str | None = None) -> None:
        """Without a reason, the message's wording gives it."""
        text = brief(message, MAX_MESSAGE_CHARS)
        self.failure = Failure(reason or cause_of(text) or "agent_error", text)
        self.remark(f"! {text}")

    def cut_off(self) -> None:
        self.fail("its answer was cut off at the token limit", "truncated")

    def decline(self) -> None:
        self.fail("the model declined the task", "declined")

    def stop_early(self, why: object) -> None:
        self.fail(f"it stopped early ({brief(why)})", "stopped")

    def finish(self) -> None:
        """The turn ended well, whatever went wrong on the way."""
        self.finished, self.failure = True, None

    def remark(self, line: str) -> None:
        """A line for whoever follows the job."""
        self.end_line()
        self._tell(f"{line}\n")

    def end_line(self) -> None:
        # An earlier batch of lines may have ended in mid-sentence.
        if not self.narration[-1].endswith("\n") if self.narration else self.speaks_in_fragments:
            self._tell("\n")

    def _tell(self, text: str) -> None:
        if self.narration is not None and text:
            self.narration.append(text)

    def _keep(self, text: str) -> None:
        # JSON can hold half a surrogate pair, which nothing downstream could store.
        self._text += text.encode(errors="replace")
        if len(self._text) > MAX_RESULT_BYTES:
            del self._text[:-MAX_RESULT_BYTES]
            self.text_truncated = True


def brief(value: object, max_chars: int = MAX_BRIEF_CHARS) -> str:
    """Any part of an event, as one short line."""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False) if value else ""
    line = " ".join(text[: 2 * max_chars].encode(errors="replace").decode().split())
    return line if len(line) <= max_chars else f"{line[: max_chars - 1]}…"


def subject_of(arguments: object) -> object:
    """The argument that says most about a tool call."""
    if not isinstance(arguments, dict):
        return arguments
    return next((arguments[name] for name in SUBJECTS if arguments.get(name)), arguments)


def objects(items: object) -> list[Event]:
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []


def text_of(blocks: object) -> str:
    """The text in a list of content blocks."""
    texts = (block.get("text") for block in objects(blocks) if block.get("type") == "text")
    return "".join(text for text in texts if isinstance(text, str))
