"""What Andon reads of the daemon's messages. `codex app-server generate-json-schema --experimental` has the whole."""

from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic.alias_generators import to_camel

from host.base.inputs import FilePath, Name

RequestId = int | str


class LinkError(Exception):
    """The connection is of no more use. The message completes "its daemon ...", and quotes nothing of the daemon's."""


class Refused(Exception):
    """The daemon understood a call, and would not do it. Its reason is left out, as it may quote the session."""


class Wire(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, frozen=True, defer_build=True)


W = TypeVar("W", bound=Wire)


def parse(kind: type[W], value: object, what: str) -> W:
    try:
        return kind.model_validate(value)
    except ValidationError:
        raise LinkError(f"speaks a protocol that Andon does not know (in {what})") from None


class Failure(Wire):
    code: int
    message: str = ""


class Message(Wire):
    """With a method, a request or a notification; without one, a response."""

    id: RequestId | None = None
    method: str | None = None
    params: dict[str, Any] | None = None
    result: Any = None
    error: Failure | None = None


class Greeting(Wire):
    user_agent: str
    codex_home: str


class Status(Wire):
    type: Literal["notLoaded", "idle", "systemError", "active"]
    active_flags: list[str] = Field(default_factory=list)

    @property
    def is_active(self) -> bool:
        return self.type == "active"

    @property
    def is_waiting(self) -> bool:
        return any(flag in self.active_flags for flag in ("waitingOnApproval", "waitingOnUserInput"))


class ThreadInfo(Wire):
    id: Name
    session_id: Name  # a subagent's is that of the thread which the person started, as in its hooks
    cwd: FilePath
    ephemeral: bool
    status: Status
    path: FilePath | None = None
    name: str | None = None
    model: str | None = None
    reasoning_effort: str | None = None
    agent_nickname: str | None = None


class OneThread(Wire):
    thread: ThreadInfo


class Loaded(Wire):
    data: list[Name]


class AboutThread(Wire):
    thread_id: Name


class StatusChanged(AboutThread):
    status: Status


class Renamed(AboutThread):
    thread_name: str | None = None


class Resolved(AboutThread):
    request_id: RequestId


class ChangeKind(Wire):
    type: Literal["add", "delete", "update"]
    move_path: Annotated[str | None, Field(alias="move_path")] = None


class FileChange(Wire):
    path: str
    kind: ChangeKind
    diff: str


class Item(Wire):
    id: str
    type: str
    text: str = ""
    changes: Any = None


class TurnError(Wire):
    message: str
    codex_error_info: Any = None


class Turn(Wire):
    id: str
    status: Literal["completed", "interrupted", "failed", "inProgress"]
    items: list[Item]
    error: TurnError | None = None
    completed_at: float | None = None


class Turns(Wire):
    data: list[Turn]


class ItemEntry(Wire):
    item: Item


class Items(Wire):
    data: list[ItemEntry]


class Resumed(Wire):
    initial_turns_page: Turns | None = None


class McpServer(Wire):
    name: str
    http_origin: str | None = None


class McpServers(Wire):
    data: list[McpServer]


class Settings(Wire):
    config: dict[str, Any]
