"""The replies about what only the gateway knows. `host.replies` has the others, and the rules."""

from typing import Literal, NotRequired

from typing_extensions import TypedDict

from host.replies.chat import Standing
from host.replies.desk import NodeKind

Control = Literal["approve", "deny", "main", "presence"]
FinishReason = Literal["stop", "length"]


class Problem(TypedDict):
    type: str
    title: str
    status: int
    detail: str
    error: NotRequired[dict[str, str | None]]


class Health(TypedDict):
    status: Literal["ok", "degraded"]
    channels: NotRequired[dict[str, Standing]]
    # Only from a worker.
    problems: NotRequired[list[str]]


class BrokerLink(TypedDict):
    address: str
    problem: str | None


class ConfigState(TypedDict):
    problem: str | None
    needs_restart: list[str]


class Diagnostics(TypedDict):
    problems: list[str]
    broker: BrokerLink
    config: ConfigState
    dropped_messages: dict[str, int]
    heard_from: dict[str, float]


class Reloaded(TypedDict):
    changed: list[str]
    needs_restart: list[str]


class Broker(TypedDict):
    """What a node or a worker needs to know to connect. `host` is set only for the owner's own broker."""

    managed: bool
    bind: str | None
    host: str | None
    port: int | None
    tls_port: int | None
    tls_name: str | None
    ca_pem: str | None
    tls_bind: str | None
    password_file: NotRequired[str]
    acl_file: NotRequired[str]


class UpdateStep(TypedDict, total=False):
    """One line of an update's stream, with one of these. `done` is the version that the node now runs."""

    progress: str
    done: str
    error: str


class Face(TypedDict):
    id: str
    kind: NodeKind
    emulated: bool
    has_screen: bool
    pixel_count: int
    since: float
    state: Literal["online", "offline"]
    presence: bool | None
    source: Literal["emulator", "frame"] | None
    lights: list[str]
    lines: list[str]
    inverse: list[int]
    dots: str | None
    controls: list[Control]
    shown: str | None


class FaceList(TypedDict):
    items: list[Face]
    next: str | None
    version: str


class Touched(TypedDict):
    id: str
    control: Control


class Model(TypedDict):
    id: str
    object: Literal["model"]
    created: int
    owned_by: str


class Models(TypedDict):
    object: Literal["list"]
    data: list[Model]


class AssistantMessage(TypedDict):
    role: Literal["assistant"]
    content: str
    refusal: None


class CompletionChoice(TypedDict):
    index: int
    message: AssistantMessage
    logprobs: None
    finish_reason: FinishReason


class CompletionUsage(TypedDict):
    prompt_tokens: int
    completion_tokens: int
    total_tokens: int
    prompt_tokens_details: NotRequired[dict[str, int]]


class Completion(TypedDict):
    id: str
    created: int
    model: str
    object: Literal["chat.completion"]
    choices: list[CompletionChoice]
    usage: CompletionUsage | None
