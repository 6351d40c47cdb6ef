"""What a node may say. Unknown fields are ignored, so that a newer firmware can add some."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field, TypeAdapter

Short = Annotated[str, Field(max_length=200)]


class Beat(BaseModel):
    type: Literal["beat"] = Field(exclude=True)
    uptime_s: int
    rssi: int | None
    free_heap: int
    reset_cause: Short
    firmware: Short
    on_trial: bool = False
    rolled_back: bool = False
    safe_mode: bool = False
    dropped: int = 0
    presence: bool | None = None


class Press(BaseModel):
    type: Literal["press"]
    id: int
    button: Literal["approve", "deny"]
    ask: Short
    digest: Short
    held_ms: Annotated[int, Field(ge=0, le=600_000)]


class Gesture(BaseModel):
    type: Literal["gesture"]
    id: int
    gesture: Literal["tap", "hold"]


class NodeReply(BaseModel):
    type: Literal["reply"]
    id: int
    error: str | None


class NodeLog(BaseModel):
    type: Literal["log", "crash"]
    text: str


Message = Beat | Press | Gesture | NodeReply | NodeLog
MESSAGE: TypeAdapter[Message] = TypeAdapter(Annotated[Message, Field(discriminator="type")])
