"""What a caller says about a job."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, AnyHttpUrl, ConfigDict, Field, UrlConstraints, model_validator

from host.base.errors import Invalid
from host.base.inputs import Argument, FilePath, Folder, Input, Name, Seconds
from host.base.limits import MAX_WAIT_S
from host.jobs.agents import AgentSettings
from host.jobs.settings import GateRetries
from host.replies.jobs import Priority

MAX_PROMPT_BYTES = 1024 * 1024
AUTO = "auto"
PRIORITIES: dict[Priority, int] = {"low": -1, "normal": 0, "high": 1}
FORMATS = {
    "json": "Give your final answer as one JSON value, with nothing around it.",
    "file": "Write your answer to a file in the working folder, and end by naming that file.",
}


def _not_blank(text: str) -> str:
    if text.isspace():
        raise ValueError("it is blank; say what to do")
    return text


def _within_limit(prompt: str) -> str:
    if len(prompt.encode()) > MAX_PROMPT_BYTES:
        raise ValueError("it is over 1 MiB; put the bulk in a file, and name that file")
    return prompt


Prompt = Annotated[
    str, Field(min_length=1, max_length=MAX_PROMPT_BYTES), AfterValidator(_not_blank), AfterValidator(_within_limit)
]
Gate = Annotated[Argument, Field(min_length=1, max_length=4096), AfterValidator(_not_blank)]
Lines = Annotated[tuple[Annotated[str, Field(max_length=4096)], ...], Field(max_length=100)]


class Work(Input):
    """How and where work is done: what a job and a goal have in common."""

    agent: Name | None = Field(None, description="Else, or with `auto`, the router chooses")
    host: Name | None = Field(None, description="The machine: a worker, or the gateway's own")
    type: Name | None = Field(None, description="The kind of work, such as `review`; else it is told from the prompt")
    cwd: Folder | None = None
    default_cwd: Folder | None = Field(None, description="The folder if neither `cwd` nor the agent names one")
    timeout_s: Seconds | None = None
    priority: Priority = "normal"
    worktree: bool = Field(False, description="Work in a git worktree and branch of its own")
    gates: Annotated[tuple[Gate, ...], Field(max_length=20)] = Field((), description="Shell commands that must pass")
    expect: Annotated[tuple[FilePath, ...], Field(max_length=100)] = Field((), description="Files that must exist")
    context: bool = Field(True, description="Put what memory holds on the subject in front of the prompt")


class JobRequest(Work):
    prompt: Prompt
    peer: Name | None = Field(None, description="A live member of a team, as NAME or TEAM/NAME, instead of an agent")
    gate_retries: GateRetries | None = None
    wait_for_quota: bool = Field(False, description="Wait for a named agent's quota to return, rather than fail")
    callback: Annotated[AnyHttpUrl, UrlConstraints(max_length=2000)] | None = None

    @model_validator(mode="after")
    def _peer_works_as_itself(self) -> Self:
        if self.peer and (self.agent or self.host or self.worktree):
            raise ValueError("a peer works as itself, in its own folder; leave out `agent`, `host` and `worktree`")
        return self


# A task in hexswarm's words, as an agent hands it on.
class DelegatedTask(Input):
    """It has no field for a folder, a gate or a worktree: each would act outside the agent's own bounds."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    description: Prompt
    type: Name | None = Field(None, description="code, research, analysis or general")
    agent: Name | None = Field(None, description="One from agent_resources; else the best for the task")
    files: Lines = ()
    context: Annotated[str, Field(max_length=MAX_PROMPT_BYTES)] | None = None
    constraints: Lines = ()
    output_format: Literal["text", "json", "file"] = "text"
    priority: Priority = "normal"
    timeout_seconds: Seconds | None = None
    # The caller does the waiting. It is here because a signature covers all that was sent.
    wait_seconds: Annotated[float, Field(ge=0, le=MAX_WAIT_S)] = Field(MAX_WAIT_S, description="0 returns at once")
    # Calling it would lend the gateway's network to an agent that may have none.
    callback: Annotated[str, Field(max_length=2000)] | None = Field(None, description="Accepted, and never called")
    auth: dict[str, Any] | None = Field(None, description="A did:key signature over the other arguments")

    @property
    def prompt(self) -> str:
        parts = [
            self.description,
            self.context and f"Context:\n{self.context}",
            self.files and "\n- ".join(["Files:", *self.files]),
            self.constraints and "\n- ".join(["Constraints:", *self.constraints]),
            FORMATS.get(self.output_format),
        ]
        return "\n\n".join(part for part in parts if part)


class Retry(Input):
    agent: Name | None = None
    timeout_s: Seconds | None = None


class Reply(Input):
    text: Prompt


def named_agent(agents: Mapping[str, AgentSettings], name: str | None) -> str | None:
    """None leaves the choice to the router."""
    if not agents:
        raise Invalid("agent: none is configured; run `gateway setup`, or add an [agents.NAME] table to gateway.toml")
    if name in agents:
        return name
    if name not in (None, AUTO):
        raise Invalid(f"agent: there is none named {name!r}; name one of {', '.join(agents)}")
    return None
