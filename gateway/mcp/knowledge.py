"""The team's memory. With no gateway running, these tools use memory.db themselves."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Annotated, Any, Literal

from pydantic import Field, model_validator
from typing_extensions import TypedDict

from gateway.knowledge.backend import MemoryBackend, memory_of
from gateway.mcp.caller import McpCaller
from gateway.mcp.tool import QUOTED, Arguments, Json, Tool, ToolCall
from host.base.errors import NotFound, Unavailable
from host.base.escaping import readable
from host.base.inputs import Name
from host.knowledge import views
from host.replies import memory as replies
from host.replies import reply_from
from memory import Filter, Memory, NewEntry, Project, UnusableDatabase
from memory.entries import Line, Passage

NO_PROJECT = "token:"
# What hexswarm calls an entry's fields, by its kind.
ALIASES = {
    "lesson": {"lesson": "text", "domain": "topic", "context": "evidence"},
    "event": {"summary": "text", "event_type": "topic", "details": "evidence"},
    "fact": {name: name for name in ("text", "subject", "predicate", "object")},
    "note": {"text": "text"},
}


class MemoryArguments(Arguments):
    action: Literal[
        "share_lesson",
        "share_fact",
        "log_event",
        "record_handoff",
        "get_context",
        "search_lessons",
        "get_lessons",
        "get_agent_lessons",
    ]
    agent_name: Name | None = Field(None, description="Else your own")
    lesson: Passage | None = None
    domain: Name | None = None
    context: Passage | None = None
    subject: Name | None = None
    predicate: Name | None = None
    object: Line | None = None
    event_type: Name | None = None
    summary: Passage | None = None
    details: Passage | None = None
    from_agent: Name | None = None
    to_agent: Name | None = None
    task_id: Name | None = None
    reason: Passage | None = None
    topic: Line | None = None
    query: Line | None = None
    limit: Annotated[int, Field(ge=1, le=50)] = 10
    this_project: bool = Field(True, description="Give false only for what holds in every project")

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, sent: Json) -> Json:
        """A shell script sends an empty text for what it does not have."""
        return {name: value for name, value in sent.items() if value != ""}


class MemoryResult(TypedDict, total=False):
    lesson_id: str
    fact_id: str
    event_id: str
    created_at: str
    occurred_at: str
    note: str
    lessons: list[Json]
    results: list[Json]


class ContextArguments(Arguments):
    task: Annotated[str, Field(min_length=1, max_length=65536, description="What you are about to do")]


def agent_memory(call: ToolCall, given: MemoryArguments) -> MemoryResult:
    """This project's memory. Write: share_lesson(lesson, domain?, context?), share_fact(subject, predicate, object),
    log_event(summary, event_type?, details?), record_handoff(to_agent, task_id, from_agent?, reason?). Search:
    get_context(topic), search_lessons(query). List the latest: get_lessons(domain?), get_agent_lessons(agent_name)."""
    caller = call.caller
    match given.action:
        case "get_context":
            return MemoryResult(note=QUOTED, results=_search(caller, given.need("topic"), given.limit))
        case "search_lessons":
            return MemoryResult(note=QUOTED, lessons=_search(caller, given.need("query"), given.limit, "lesson"))
        case "get_lessons":
            return _latest_lessons(caller, given.limit, topic=given.domain and given.domain.casefold())
        case "get_agent_lessons":
            return _latest_lessons(caller, given.limit, author=given.agent_name or caller.name)
    return _add(caller, given)


def get_context(call: ToolCall, given: ContextArguments) -> replies.Context:
    """The lessons, facts and skills that bear on a task in this project. Call it before work that may have been met
    before. The text is empty if nothing does."""
    caller = call.caller
    user = caller.in_memory()
    with _opened(caller, by_meaning=True) as memory:
        project = _project(caller, memory)
        try:
            told = user.context_from_gateway(memory, given.task, caller.cwd, project)
        except Unavailable:
            if not isinstance(memory, Memory):
                raise
            memory.search(given.task, limit=1)  # loads the model, if it has been fetched
            told = user.context_from_file(memory, caller.config(), given.task, caller.cwd, project)
    return reply_from(replies.Context, told)


def _add(caller: McpCaller, given: MemoryArguments) -> MemoryResult:
    fields = {"author": given.agent_name or caller.name, **_wording(given, caller.name)}
    with _opened(caller) as memory:
        place = _project(caller, memory).fields() if given.this_project else {}
        entry = caller.in_memory().add(memory, NewEntry.model_validate(fields | place))
    at = views.public(entry)["created_at"]
    if entry.kind == "event":
        added = MemoryResult(event_id=entry.id, occurred_at=at)
    elif entry.kind == "lesson":
        added = MemoryResult(lesson_id=entry.id, created_at=at)
    else:
        added = MemoryResult(fact_id=entry.id, created_at=at)
    if entry.untrusted:
        added["note"] = "It is marked untrusted, since you were given words from outside the team."
    elif (entry.project_id or "").startswith(NO_PROJECT):
        added["note"] = "Your project is unknown, so no job is told of it. Add ?project=PATH to the server's URL."
    return added


def _project(caller: McpCaller, memory: MemoryBackend) -> Project:
    """A client whose project is unknown has one of its own, which no job is in."""
    user = caller.in_memory()
    if caller.cwd:
        return user.project_in(caller.cwd)
    if not caller.given_project:
        return Project(f"{NO_PROJECT}{caller.token_name}", f"{NO_PROJECT}{caller.token_name}")
    if isinstance(memory, Memory) and (project := user.projects(memory).find(caller.given_project, caller.worker)):
        return project
    raise NotFound(f"no project is named {caller.given_project[:200]!r} yet; give its path as ?project= in the URL")


def _wording(given: MemoryArguments, own_name: str) -> dict[str, Any]:
    match given.action:
        case "share_lesson":
            domain = (given.domain or "general").casefold()
            return {"kind": "lesson", "text": given.need("lesson"), "topic": domain, "evidence": given.context}
        case "share_fact":
            return {name: given.need(name) for name in ("subject", "predicate", "object")}
        case "log_event":
            return {
                "kind": "event",
                "text": given.need("summary"),
                "topic": given.event_type,
                "evidence": given.details,
            }
    giver = given.from_agent or own_name
    text = f"{giver} handed task {given.need('task_id')} to {given.need('to_agent')}"
    return {"kind": "event", "text": text, "topic": "handoff", "evidence": given.reason, "author": giver}


def _readable(caller: McpCaller, memory: MemoryBackend, **conditions: Any) -> Filter:
    """Its own project's entries, and those of none. Over HTTP any client may be a job."""
    user, project = caller.in_memory(), _project(caller, memory)
    user.meet(memory, project)
    is_session = caller.cwd and not user.job
    untrusted = None if is_session or caller.config().memory.context_untrusted else False
    # A client in no project, such as an assistant, may look up the lessons of all, as its token may in the API.
    looks_everywhere = project.id.startswith(NO_PROJECT) and conditions["kind"] == "lesson"
    return Filter(within=None if looks_everywhere else project.id, untrusted=untrusted, **conditions)


def _search(caller: McpCaller, query: str, limit: int, kind: Literal["lesson"] | None = None) -> list[Json]:
    with _opened(caller, by_meaning=True) as memory:
        where = _readable(caller, memory, kind=kind)
        try:
            # A gateway has the model loaded once, where each session's server would load its own.
            with caller.gateway() as gateway:
                found = gateway.search_memory(query, limit, **where.model_dump(mode="json"))
        except Unavailable:
            found = [views.found(hit) for hit in memory.search(query, where, limit=limit)]
    return _all_shown(caller, found)


def _latest_lessons(caller: McpCaller, limit: int, **where: Any) -> MemoryResult:
    with _opened(caller) as memory:
        found = memory.entries(_readable(caller, memory, kind="lesson", **where), limit=limit)
    return MemoryResult(note=QUOTED, lessons=_all_shown(caller, [views.public(entry) for entry in found]))


def _all_shown(caller: McpCaller, entries: Sequence[replies.Entry]) -> list[Json]:
    caller.in_memory().will_read(entry["untrusted"] for entry in entries)
    return [*map(_shown, entries)]


def _shown(entry: replies.Entry) -> Json:
    common = {"id": entry["id"], "type": entry["kind"], "timestamp": entry["created_at"], "agent_name": entry["author"]}
    worded = {alias: entry.get(name) for alias, name in ALIASES[entry["kind"]].items()}
    shown = common | worded | {name: entry[name] for name in ("strategy", "project", "untrusted") if entry[name]}
    return {name: readable(value) if isinstance(value, str) else value for name, value in shown.items()}


@contextmanager
def _opened(caller: McpCaller, by_meaning: bool = False) -> Iterator[MemoryBackend]:
    model = caller.config().memory.embedding_model() if by_meaning else None
    try:
        yield memory_of(caller.commons(), model)
    except UnusableDatabase as error:
        raise Unavailable(str(error)) from None


TOOLS = (Tool(agent_memory, "adds"), Tool(get_context, "reads"))
