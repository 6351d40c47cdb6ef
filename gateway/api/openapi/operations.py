"""Each route's summary and answer: a shape for JSON, or shapes by media type. A test holds that none is missing."""

from typing import Any, Literal

from gateway.api.openapi import dashboard, incidents, metrics
from gateway.api.openapi import shapes as s
from gateway.api.openapi.shapes import Shape, many, page, shape
from host.context import Context
from host.jobs.output import Piece
from host.routes.deliveries import Receipt
from host.skills.calls import Outcome
from host.store.events import Event

Acknowledged = shape("Acknowledged", acknowledged=int)
CallOutcome = shape("CallOutcome", Outcome)
LoggedEvent = shape("Event", Event)
Messages = page(s.Message)
Revoked = shape("Revoked", revoked=str)
Switches = dict[str, bool]

OPERATIONS: dict[str, dict[str, tuple[str, Shape]]] = {
    "Sessions": {
        "POST /v1/reports": ("Set a session's state", s.Session),
        "GET /v1/sessions": ("List the sessions that hold a slot, in its order", page(s.Session)),
        "POST /v1/sessions/ack": ("Mark done and error lights as seen", Acknowledged),
    },
    "Asks": {
        "POST /v1/asks": ("Ask a person for a permission or an answer", s.Ask),
        "GET /v1/asks": ("List asks: open ones oldest first, any others newest first", page(s.Ask)),
        "GET /v1/asks/{ask_id}": ("Get an ask, or wait for its answer", s.Ask),
        "POST /v1/asks/{ask_id}/answer": ("Answer an ask, once", s.Ask),
        "POST /v1/asks/{ask_id}/release": ("Hand an ask back undecided", s.Ask),
    },
    "Nodes": {
        "GET /v1/nodes": ("List the nodes", page(s.Node)),
        "POST /v1/nodes": ("Pair a node", s.PairedNode),
        "GET /v1/nodes/{node_id}": ("Get a node", s.Node),
        "PATCH /v1/nodes/{node_id}": ("Change a node's settings", s.Node),
        "DELETE /v1/nodes/{node_id}": ("Remove a node and its login", shape("Removed", removed=str)),
        "GET /v1/nodes/{node_id}/logs": ("List a node's events, newest first", page(LoggedEvent)),
        "POST /v1/nodes/{node_id}/update": ("Update a node's firmware", {"application/jsonl": str}),
        "POST /v1/nodes/{node_id}/{command}": ("Blink or reboot a node", shape("Commanded", id=str, command=str)),
    },
    "Jobs": {
        "POST /v1/jobs": ("Hand work to an agent", s.Job),
        "GET /v1/jobs": ("List jobs, newest first, with their texts cut", page(s.Job)),
        "GET /v1/jobs/stats": ("Count endings, time and cost by agent and type", page(s.JobStats)),
        "GET /v1/jobs/{job_id}": ("Get a job, or wait for its end", s.Job),
        "GET /v1/jobs/{job_id}/output": ("Read a job's output from a cursor", shape("Output", Piece)),
        "POST /v1/jobs/{job_id}/cancel": ("Cancel a job, ending its processes", s.Job),
        "POST /v1/jobs/{job_id}/retry": ("Run an ended job again from its prompt", s.Job),
        "POST /v1/jobs/{job_id}/reply": ("Go on with an ended job in its agent's session", s.Job),
        "POST /v1/delegations": ("Start a job for an agent, within that agent's rights", s.Job),
        "POST /v1/delegations/{job_id}/cancel": ("Cancel a job that the caller delegated", s.Job),
        "GET /v1/agents": ("List the agents, and whether each can work", page(s.Agent)),
        "POST /v1/agents/{name}/lift": ("End an agent's limit early", shape("Lifted", name=str, state=str)),
        "GET /v1/notifications": ("List the endings of jobs and goals, oldest first", page(s.Notification)),
        "POST /v1/notifications/ack": ("Acknowledge notifications", Acknowledged),
    },
    "OpenAI": {
        "GET /v1/models": ("List the agents as models", shape("Models", object=Literal["list"], data=many(s.Model))),
        "GET /v1/models/{model}": ("Get an agent as a model", s.Model),
        "POST /v1/chat/completions": (
            "Chat with an agent",
            {"application/json": s.Completion, "text/event-stream": Any},
        ),
    },
    "Goals": {
        "POST /v1/goals": ("Pursue an objective within a budget", s.Goal),
        "GET /v1/goals": ("List goals, newest first", page(s.Goal)),
        "GET /v1/goals/{goal_id}": ("Get a goal, or wait while it is active", s.Goal),
        "POST /v1/goals/{goal_id}/pause": ("Pause a goal", s.Goal),
        "POST /v1/goals/{goal_id}/resume": ("Resume a goal, with more budget if need be", s.Goal),
        "POST /v1/goals/{goal_id}/stop": ("Stop a goal", s.Goal),
    },
    "Routing": {
        "POST /v1/routing": ("Preview which agent a job would get", s.Choice),
        "POST /v1/scores": ("Count an outcome towards an agent's score", s.Score),
        "GET /v1/scores": ("List the scores by agent and type", page(s.Score)),
    },
    "Routes": {
        "GET /v1/routes": ("List the routes in force", page(s.Route)),
        "POST /v1/routes/{name}/test": ("Try a payload on a route", s.Rehearsal),
        "GET /v1/deliveries": ("List the routes' deliveries", page(s.Delivery)),
        "POST /v1/deliveries/{number}/replay": ("Replay a delivery", shape("Replayed", Receipt)),
        "GET /v1/schedules": ("List the schedules, with their next and last ticks", page(s.Schedule)),
    },
    "Memory": {
        "POST /v1/memory": ("Remember an entry", s.Entry),
        "GET /v1/memory": ("List entries", page(s.Entry)),
        "GET /v1/memory/search": ("Search entries by words and meaning", page(s.Hit, notice=s.Text)),
        "POST /v1/memory/context": ("Preview what a job would be told", shape("Context", Context)),
        "POST /v1/memory/projects": ("Make a project known", shape("KnownProject", project=str, project_id=str)),
        "POST /v1/memory/untrusted-readers": ("Mark a job as untrusted", shape("UntrustedReader", job=str)),
        "POST /v1/memory/import": ("Import entries from JSON Lines", s.Imported),
        "GET /v1/memory/export": ("Export entries as JSON Lines", {"application/jsonl": str}),
        "GET /v1/memory/{entry_id}": ("Get an entry with its history", s.EntryWithHistory),
        "DELETE /v1/memory/{entry_id}": ("Forget an entry", shape("Forgotten", forgotten=list[str])),
    },
    "Skills": {
        "GET /v1/skills": ("List the skills", page(s.Skill, problems=list[str])),
        "GET /v1/skills/{name}": ("Get a skill with its instructions", s.WholeSkill),
        "GET /v1/skills/{name}/file": ("Read one of a skill's files", shape("SkillFile", path=str, text=str)),
        "POST /v1/skills/{name}/run": ("Call a Python skill", CallOutcome),
        "POST /v1/kernels/run": ("Run Python code in a kernel", CallOutcome),
        "GET /v1/kernels": ("List the running kernels", page(s.Kernel)),
        "DELETE /v1/kernels/{session}": ("Stop a kernel", shape("Stopped", stopped=str)),
        "GET /v1/refinements": ("List proposed lessons and edits of skills", page(s.Refinement)),
        "GET /v1/refinements/{refinement_id}": ("Get a proposal with its diff", s.Refinement),
        "POST /v1/refinements/{refinement_id}/accept": ("Accept a proposal", s.Refinement),
        "POST /v1/refinements/{refinement_id}/reject": ("Reject a proposal", s.Refinement),
        "POST /v1/refinements/{refinement_id}/rollback": ("Undo an accepted proposal", s.Refinement),
    },
    "Team": {
        "GET /v1/members": ("List the members of teams", page(s.Member)),
        "POST /v1/teams/{team}/members": ("Join a team", s.Member),
        "DELETE /v1/teams/{team}/members/{name}": ("Leave a team", shape("Left", team=str, name=str)),
        "POST /v1/teams/{team}/messages": ("Send a message to a member", s.Message),
        "GET /v1/teams/{team}/messages": ("List a team's messages, from the newest page back", Messages),
        "POST /v1/teams/{team}/members/{name}/inbox": ("Take unread mail", page(s.Message, "Inbox", receipt=s.Text)),
        "POST /v1/handovers/{receipt}/ack": ("Mark taken mail as read", shape("Receipt", receipt=str)),
        "POST /v1/chains/{chain}/release": ("Deliver the messages that a hop budget held", Messages),
    },
    "Chat": {
        "GET /v1/chat": (
            "Tell each channel's condition, and where the owner is",
            shape("Chat", channels=many(s.Channel), whereabouts=s.Whereabouts),
        ),
        "GET /v1/chat/people": ("List who may write, and who asks to", page(s.Person)),
        "POST /v1/chat/people": ("Approve a pairing code", s.Person),
        "DELETE /v1/chat/people/{channel}/{sender}": ("Revoke a person", s.Person),
        "GET /v1/chat/outbox": ("List outgoing messages, newest first", page(s.Outgoing)),
        "PUT /v1/whereabouts": ("Say whether the owner is away", s.Whereabouts),
    },
    "Workers": {
        "GET /v1/workers": ("List the workers, with what each allows", page(s.Worker)),
        "POST /v1/workers": ("Invite a worker", s.InvitedWorker),
        "DELETE /v1/workers/{name}": ("Revoke a worker", Revoked),
        "PUT /v1/broker/tls": ("Make the broker serve TLS on an address", s.Broker),
    },
    "Dashboard": dashboard.OPERATIONS,
    "Operations": incidents.OPERATIONS | metrics.OPERATIONS,
    "Gateway": {
        "GET /health": ("Tell whether all is well", s.Health),
        "GET /v1/diagnostics": ("Tell what is wrong, and when each agent was heard from", s.Diagnostics),
        "POST /v1/reload": ("Reload gateway.toml", shape("Reloaded", changed=list[str], needs_restart=list[str])),
        "GET /v1/events": ("Follow the event log", {"text/event-stream": Any}),
        "POST /mcp": ("Call MCP over streamable HTTP", {"application/json": Any, "text/event-stream": Any}),
        "GET /v1/switches": ("Get the switches", Switches),
        "PUT /v1/switches/{switch}": ("Turn a switch", Switches),
        "POST /v1/tokens": ("Create a token, which is shown this once", s.NewToken),
        "GET /v1/tokens": ("List the tokens", page(s.Token)),
        "DELETE /v1/tokens/{name}": ("Revoke a token", Revoked),
        "GET /v1/broker": ("Tell where the broker listens, and its logins", s.Broker),
        "PUT /v1/broker/bind": ("Make the broker listen on another address", s.Broker),
    },
}

# These routes read their bodies themselves, so FastAPI knows nothing of them.
RAW_BODIES: dict[tuple[str, str], Shape] = {
    ("POST /v1/memory/import", "application/jsonl"): str,
    ("POST /mcp", "application/json"): shape(
        "JsonRpc", maybe="id params", jsonrpc=Literal["2.0"], id=int | str, method=str, params=dict[str, Any]
    ),
}
