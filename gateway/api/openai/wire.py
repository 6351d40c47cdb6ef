"""What OpenAI's clients send and expect."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from gateway.api.openai import side_requests
from gateway.replies import AssistantMessage, Completion, CompletionChoice, CompletionUsage, FinishReason
from host.base.errors import Invalid
from host.base.inputs import Folder, Name
from host.jobs.conversations import Conversation, ConversationMessage
from host.jobs.records import Job
from host.jobs.requests import AUTO
from host.jobs.states import JobState
from host.replies import reply_from

MAX_MESSAGES = 10_000
INPUT_TOKENS = ("input_tokens", "cache_read_tokens", "cache_write_tokens")
ERROR_TYPES = {401: "authentication_error", 403: "permission_error", 424: "job_error", 503: "server_error"}


class Lenient(BaseModel):
    """Clients send many settings that an agent has no use for, such as `temperature`."""

    model_config = ConfigDict(extra="ignore", defer_build=True)


class Part(Lenient):
    type: Name = Field(description="Only `text` is taken")
    # With a constraint, half of a surrogate pair is refused here.
    text: Annotated[str, Field(min_length=0)] = ""


def _as_parts(content: object) -> object:
    return [{"type": "text", "text": content or ""}] if isinstance(content, str | None) else content


class ChatMessage(Lenient):
    role: Literal["system", "developer", "user", "assistant"]
    content: Annotated[list[Part], BeforeValidator(_as_parts, json_schema_input_type=str | list[Part] | None)] = []

    def plain(self) -> ConversationMessage:
        if other := next((part.type for part in self.content if part.type != "text"), None):
            raise Invalid(f"messages: an agent takes no {other!r} part; save it as a file, and name that file")
        text = "\n\n".join(part.text for part in self.content).strip()
        return ConversationMessage("system" if self.role == "developer" else self.role, text)


class StreamOptions(Lenient):
    include_usage: bool | None = None


class ResponseFormat(Lenient):
    type: Literal["text"]


class ChatRequest(Lenient):
    model: Name = Field(AUTO, description="An agent's name, or `auto`")
    messages: Annotated[list[ChatMessage], Field(min_length=1, max_length=MAX_MESSAGES)]
    stream: bool | None = None
    stream_options: StreamOptions | None = None
    cwd: Folder | None = Field(None, description="The job's folder; else the agent's, else the owner's home")
    # Ignoring other values of these would give the client something else than it relies on.
    n: Literal[1] | None = None
    tool_choice: Literal["none", "auto"] | None = None
    response_format: ResponseFormat | None = None

    @property
    def streams_usage(self) -> bool:
        return bool(self.stream_options and self.stream_options.include_usage)

    def side_answer(self) -> str | None:
        """The answer, if the client asks this by itself and no person did."""
        *earlier, last = self.messages
        if last.role != "user" or any(message.role in ("user", "assistant") for message in earlier):
            return None
        return side_requests.answer("\n".join(message.plain().text for message in earlier), last.plain().text)

    def conversation(self) -> Conversation:
        """A client may keep a blank message where an answer failed."""
        *earlier, last = (message.plain() for message in self.messages)
        said = [message for message in earlier if message.text]
        return Conversation(self.model, self.cwd, (*said, last) if last.text else ())


@dataclass(frozen=True)
class CompletionHeader:
    id: str
    created: int
    model: str

    def whole(self, text: str, finish_reason: FinishReason, counts: CompletionUsage | None) -> Completion:
        said = AssistantMessage(role="assistant", content=text, refusal=None)
        choice = CompletionChoice(index=0, message=said, logprobs=None, finish_reason=finish_reason)
        return reply_from(Completion, self, object="chat.completion", choices=[choice], usage=counts)

    def chunk(self, delta: dict[str, Any], finish_reason: str | None = None) -> dict[str, Any]:
        choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
        return vars(self) | {"object": "chat.completion.chunk", "choices": [choice]}

    def usage_chunk(self, counts: CompletionUsage | None) -> dict[str, Any]:
        return self.chunk({}) | {"choices": [], "usage": counts}


def usage(figures: Mapping[str, float]) -> CompletionUsage | None:
    if not {"input_tokens", "output_tokens"} <= figures.keys():
        return None
    read, written = round(sum(figures.get(name, 0) for name in INPUT_TOKENS)), round(figures["output_tokens"])
    counts: CompletionUsage = {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}
    if "cache_read_tokens" in figures:
        counts["prompt_tokens_details"] = {"cached_tokens": round(figures["cache_read_tokens"])}
    return counts


def finish_reason(job: Job) -> FinishReason:
    return "length" if job.result_truncated else "stop"


def error(status: int, message: str, code: str | None = None) -> dict[str, Any]:
    kind = ERROR_TYPES.get(status, "invalid_request_error")
    return {"error": {"message": message, "type": kind, "param": None, "code": code}}


def shortfall(job: Job) -> tuple[str, str]:
    """The message and the code for a job that has ended, and is not done."""
    message = f"job {job.id} on {job.agent} is not done ({job.state}): {job.detail}"
    if job.awaits_reply:
        return f"{message}. Your next message answers it.\n\n{job.result or ''}".strip(), job.state
    return message, job.state if job.state is JobState.NEEDS_INPUT else job.reason or job.state
