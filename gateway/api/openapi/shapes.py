"""What the routes answer. A shape that shows a record is derived from it, so that it follows the record's fields."""

from typing import Any, Literal, get_type_hints

from pydantic import BaseModel, create_model

import memory
from gateway.mqtt import broker
from gateway.nodes.messages import Beat
from host import nodes
from host.asks import records as asks
from host.chat import line, outbox, people, whereabouts
from host.goals import records as goals
from host.jobs import records as jobs
from host.jobs import views
from host.jobs.requests import Priority
from host.jobs.states import JobState
from host.routes import deliveries
from host.routing import estimates, router, scores
from host.sessions import records as sessions
from host.skills import skill
from host.skills.refinement import records as refinements
from host.team import records as team
from host.tokens import Scope
from host.workers import service as workers

# Shapes are made at run time, so to a type checker they are values.
Shape = Any


def shape(title: str, record: Shape = None, /, *, hide: str = "", maybe: str = "", **members: Shape) -> Shape:
    """An object with the record's fields, less those in `hide`, plus `members`. Those in `maybe` may be absent."""
    if record and issubclass(record, BaseModel):
        fields = {name: field.annotation for name, field in record.model_fields.items()}
    else:
        fields = get_type_hints(record) if record else {}
    shown = {name: kind for name, kind in fields.items() if name not in hide.split()} | members
    definitions: dict[str, Any] = {name: (kind, None if name in maybe.split() else ...) for name, kind in shown.items()}
    return create_model(title, **definitions)


def many(item: Shape) -> Shape:
    return list[item]


def by_name(item: Shape) -> Shape:
    return dict[str, item]


def alike(kind: Shape, names: str) -> dict[str, Shape]:
    return dict.fromkeys(names.split(), kind)


def page(item: Shape, name: str = "", **members: Shape) -> Shape:
    return shape(name or f"{item.__name__}List", items=many(item), next=str | None, **members)


Text = str | None
Number = float | None
Usage = dict[str, float] | None
Problem = shape("Problem", maybe="error", type=str, title=str, status=int, detail=str, error=dict[str, Text])

Session = shape(
    "Session", sessions.Session, hide="firm_ttl background waiting_ref pid_birth transcript", maybe="age_s", age_s=float
)
Ask = shape("Ask", asks.Ask, hide="ref waiter_pid waiter_birth idempotency_key asker transcript", waited_s=Number)
Node = shape("Node", nodes.Node, hide="key mqtt_hash", telemetry=shape("Telemetry", Beat, hide="type") | None)
PairedNode = shape("PairedNode", nodes.Node, hide="mqtt_hash", password=str)

Check = shape("Check", jobs.Check)
Job = shape(
    "Job",
    jobs.Job,
    hide=" ".join(views.PRIVATE),
    maybe="abridged",
    priority=Priority,
    worktree=shape("Worktree", jobs.Worktree) | None,
    usage=Usage,
    attempts=many(shape("Attempt", jobs.Attempt, hide="memo", checks=many(Check))),
    callback=shape("Callback", state=str, tries=int, error=Text) | None,
    abridged=bool,
)
JobStats = shape(
    "JobStats",
    agent=str,
    type=str,
    **alike(int, "attempts done needs_input failed timeout cancelled stale"),
    **alike(Number, "mean_duration_s input_tokens output_tokens cost_usd"),
    quota=int,
    verified=int,
)
Agent = shape(
    "Agent",
    name=str,
    driver=str,
    state=Literal["ready", "limited", "backing_off", "missing", "offline"],
    detail=str,
    until=Number,
    concurrency=int,
    running=int,
    pending=int,
    did=str,
)
Notification = shape(
    "Notification",
    id=int,
    job=str,
    goal=Text,
    agent=str,
    submitter=str,
    state=str,
    reason=Text,
    verified=bool,
    summary=str,
    created_at=float,
    acknowledged_at=Number,
)
Goal = shape(
    "Goal",
    goals.Goal,
    hide="work",
    gates=list[str],
    expect=list[str],
    question=shape("GoalQuestion", goals.Question) | None,
    used=shape("Used", turns=int, tokens=Number, cost_usd=Number, time_s=float),
    turns=many(shape("GoalTurn", id=str, agent=str, state=JobState, reason=Text, detail=str)),
)

Candidate = shape(
    "Candidate",
    estimates.Estimate,
    agent=str,
    runs=int,
    successes=int,
    duration_s=Number,
    cost_usd=Number,
    merit=float,
    rule=Text,
    unavailable=Text,
)
Choice = shape("Choice", router.Choice, basis=str, candidates=many(Candidate), left_out=dict[str, str])
Score = shape("Score", scores.Score, success_rate=Number)

Delivery = shape(
    "Delivery",
    **alike(str, "route detail sender event"),
    id=int,
    status=deliveries.Status,
    delivery_id=Text,
    job=Text,
    replay_of=int | None,
    received_at=float,
)
Route = shape("Route", name=str, source=str, action=str, last=Delivery | None)
Rehearsal = shape(
    "Rehearsal",
    **alike(str, "route detail action"),
    **alike(Text, "text session state job"),
    status=deliveries.Status,
    ran=bool,
)
Schedule = shape(
    "Schedule", route=str, cron=str, timezone=str, action=str, next_at=float, next_time=str, last=dict[str, Any] | None
)

Entry = shape("Entry", memory.Entry)
Hit = shape("Hit", memory.Entry, score=float, why=dict[str, float], matched=list[str])
EntryWithHistory = shape("EntryWithHistory", memory.Entry, history=many(Entry))
Imported = shape("Imported", added=int, merged=int, skipped=many(shape("BadLine", line=int, problem=str)))

Skill = shape(
    "Skill", skill.Skill, hide="folder instructions on_request_only package", path=str, python=bool, agents_may_run=bool
)
WholeSkill = shape("WholeSkill", Skill, instructions=str, files=list[str])
Kernel = shape("Kernel", token=str, session=str, pid=int, state=Literal["busy", "idle"], used_at=float)
Refinement = shape(
    "Refinement", refinements.Refinement, hide="old_text new_text intent", maybe="diff", kind=Text, diff=Text
)

Message = shape("Message", team.Message, hide="sender recipient", **alike(str, "from to"))
Member = shape(
    "Member",
    team.Member,
    seats=many(shape("Seat", project=str, agent=Text)),
    holder=shape("Holder", agent=Text, pid=int | None, since=float, tmux_pane=Text) | None,
)

Standing = shape("Standing", state=line.State, problem=Text)
Channel = shape("Channel", Standing, name=str, since=float, owner=Text, queued=int, waiting=int, failed=int)
Person = shape("Person", people.Person, hide="told_at")
Whereabouts = shape("Whereabouts", whereabouts.Whereabouts)
Outgoing = shape(
    "Outgoing",
    **alike(str, "channel chat topic kind text"),
    **alike(Text, "job ask problem"),
    number=int,
    state=outbox.State,
    created_at=float,
    closed_at=Number,
)

Health = shape("Health", maybe="channels", status=Literal["ok", "degraded"], channels=by_name(Standing))
Diagnostics = shape(
    "Diagnostics",
    problems=list[str],
    broker=shape("BrokerLink", address=str, problem=Text),
    config=shape("ConfigState", problem=Text, needs_restart=list[str]),
    dropped_messages=dict[str, int],
    heard_from=dict[str, float],
)
Token = shape("Token", name=str, scope=Scope, created_at=float)
NewToken = shape("NewToken", name=str, scope=Scope, token=str)
Broker = shape("Broker", broker.Reach, maybe="password_file acl_file", password_file=str, acl_file=str)
Worker = shape(
    "Worker", workers.Worker, hide="mqtt_hash invitation_key key offer", **alike(list[str], "agents folders gates")
)
InvitedWorker = shape("InvitedWorker", Worker, key=str, password=str)

Model = shape("Model", id=str, object=Literal["model"], created=int, owned_by=str)
_Said = shape("AssistantMessage", role=Literal["assistant"], content=str, refusal=None)
_Choice = shape("CompletionChoice", index=int, message=_Said, logprobs=None, finish_reason=Literal["stop", "length"])
_Tokens = shape(
    "CompletionUsage",
    maybe="prompt_tokens_details",
    prompt_tokens=int,
    completion_tokens=int,
    total_tokens=int,
    prompt_tokens_details=dict[str, int],
)
Completion = shape(
    "Completion",
    id=str,
    object=Literal["chat.completion"],
    created=int,
    model=str,
    choices=many(_Choice),
    usage=_Tokens | None,
)
