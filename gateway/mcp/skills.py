"""Finding, reading and running skills. Only running one needs the gateway."""

from typing import Annotated, Any

from pydantic import Field
from typing_extensions import TypedDict

from gateway.mcp.tool import Arguments, Json, Tool, ToolCall, ToolError
from host.base.inputs import Name
from host.base.limits import MAX_WAIT_S
from host.replies.skills import CallOutcome

PAGE = 100


class FindArguments(Arguments):
    task: Annotated[str, Field(min_length=1, max_length=5000)] | None = Field(
        None, description="Only those that fit it"
    )
    cursor: Annotated[int, Field(ge=0)] = 0


class FindResult(TypedDict):
    skills: list[Json]
    next: int | None


class SkillArguments(Arguments):
    name: Name
    file: Annotated[str, Field(min_length=1, max_length=1000)] | None = Field(None, description="One of its `files`")


class SkillText(TypedDict):
    name: str
    text: str
    files: list[str]
    runnable: bool


class RunArguments(Arguments):
    name: Name
    arguments: dict[str, Any] = Field(default_factory=dict, description="Keyword arguments for its `run`")
    timeout_seconds: Annotated[float, Field(gt=0, le=MAX_WAIT_S)] | None = None


def list_skills(call: ToolCall, given: FindArguments) -> FindResult:
    """The team's skills: instructions for particular kinds of work."""
    library, cwd = call.caller.skills(), call.caller.cwd
    found = library.relevant(given.task, cwd) if given.task else library.all(cwd)
    end = given.cursor + PAGE
    skills = [
        {"name": skill.name, "description": skill.description, "runnable": library.agents_may_run(skill)}
        for skill in found[given.cursor : end]
    ]
    return FindResult(skills=skills, next=end if found[end:] else None)


def get_skill(call: ToolCall, given: SkillArguments) -> SkillText:
    """A skill's instructions, or one of its files."""
    library = call.caller.skills()
    skill = library.get(given.name, call.caller.cwd)
    return SkillText(
        name=skill.name,
        text=library.read_file(skill, given.file) if given.file else skill.instructions,
        files=library.detail(skill)["files"],
        runnable=library.agents_may_run(skill),
    )


def run_skill(call: ToolCall, given: RunArguments) -> CallOutcome:
    """Call a Python skill that is `runnable`. It keeps its state between your calls, and does not run in your
    folder, so give it whole paths."""
    caller = call.caller
    session = caller.job_session() or f"{caller.name} in {caller.cwd or 'MCP'}"[-200:]
    with caller.gateway() as gateway:
        outcome = gateway.run_skill(given.name, given.arguments, session=session, timeout_s=given.timeout_seconds)
    if outcome["state"] != "done":
        raise ToolError(outcome["error"] or f"the skill ended {outcome['state']}", outcome)
    return outcome


TOOLS = (Tool(list_skills, "reads"), Tool(get_skill, "reads"), Tool(run_skill, "acts"))
