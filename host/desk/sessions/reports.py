"""What an agent, a hook or a script says about a session."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import BeforeValidator, Field

from host.base.agent_texts import storable
from host.base.inputs import FilePath, Input, Name, Pid, Seconds
from host.desk.sessions.states import State
from host.desk.usage.readings import OrNothing, Reading

Epoch = Annotated[float, Field(ge=0, le=2**35)]


def _cut(*, by_its_end: bool = False) -> BeforeValidator:
    """A text is never the reason to refuse a report, and with it the light."""
    return BeforeValidator(lambda given: storable(given, by_its_end=by_its_end) if isinstance(given, str) else given)


Said = Annotated[str, _cut()]


class SessionOrigin(Input):
    """Names a session and says where it runs."""

    agent: Name
    session: Name
    cwd: FilePath | None = None
    pid: Pid | None = Field(None, description="A process whose end ends the session")
    reporter_pid: Pid | None = Field(None, description="The sender; the agent is looked for among its ancestors")
    agent_pid: Pid | None = Field(None, description="The agent's own process, for when the sender has ended")
    terminal: Name | None = None
    tmux_socket: FilePath | None = None
    tmux_pane: Annotated[str, Field(pattern=r"^%\d{1,9}$")] | None = None
    transcript: FilePath | None = Field(None, description="The agent's; its files tell of answers at the keyboard")
    account: FilePath | None = Field(None, description="Its CLI's own folder, unless that is the usual one")


class Report(SessionOrigin):
    state: State
    detail: Annotated[str, Field(max_length=2000)] | None = None
    ttl_s: Seconds | None = None
    event: Name | None = Field(None, description="What prompted the report; shown as its evidence")
    resets_at: Epoch | None = Field(None, description="When `limited` ends")
    ref: Name | None = Field(None, description="Names what a `waiting` session waits for")
    settles: Name | None = Field(None, description="The `ref` of a wait that is over, or * for all")
    replaces: Name | None = Field(
        None, description="The session whose place and slot it takes, or * for whichever its process showed until now"
    )
    background: bool = Field(False, description="The turn is over, but its background tasks still run")
    only_commands: bool = Field(False, description="Those tasks are all commands; once they only serve, it is `done`")
    at: Epoch | None = Field(None, description="When it was true, if that was before now")
    title: Said | None = Field(None, description="This and the next three are given to the owner alone")
    activity: Said | None = Field(None, description="What it is doing")
    prompt: Said | None = Field(None, description="What began its turn")
    message: Annotated[str, _cut(by_its_end=True)] | None = Field(
        None, description="What it said last; a closing question makes `done` `waiting`"
    )
    ended_on_question: bool = Field(False, description="The same for a `done` whose message is not given")
    usage: Annotated[Reading | None, OrNothing] = Field(None, description="Its quotas, context use and spending")


class WorktreeReport(Report):
    """About a job whose own checkout may not be made yet, or be gone already. Only the gateway itself makes one."""

    repository: str
    checkout: str
    branch: str


@dataclass(frozen=True)
class AgentProcess:
    """A pid with its start time, because pids are reused."""

    agent: str
    pid: int
    birth: float
    cwd: str | None = None
    tty: str | None = None
    launchers: tuple[int, ...] = ()
    is_guess: bool = False  # from its folder alone
    runs_its_sessions: bool = False  # by itself, so another process with the same session's id is another session
