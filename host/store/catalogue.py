"""Every event of the log: its payload, its name, what it means and its subject. `make docs` writes the reference.

To log one: `tx.emit(TOKEN_REVOKED.about(name, {"name": name}))`. To read one: `if TOKEN_REVOKED.matches(event)`.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from host.store.event_types import EventType

if TYPE_CHECKING:  # hooks and `gateway msg` load this module, and declaring the payloads would double their imports
    from host.replies import auth, carry_on, chat, desk, memory, workers
    from host.store import payloads

SESSION_CHANGED: EventType[desk.Session] = EventType(
    "session.changed", "Its state, slot, detail or place changed. A repeated report is no event."
)
SESSION_TEXTS_CHANGED: EventType[payloads.Nothing] = EventType(
    "session.texts_changed", "Its title, activity or turns changed. Only the owner can read them."
)
SESSION_USAGE_CHANGED: EventType[desk.SessionFigures] = EventType(
    "session.usage_changed", "Its context use, tokens or cost changed."
)
QUOTA_CHANGED: EventType[payloads.QuotaReading] = EventType(
    "quota.changed", "More or less of a window is used, or a new one has begun.", "the agent"
)
QUOTA_WARNED: EventType[payloads.QuotaWarning] = EventType(
    "quota.warned", "The owner is told that a quota is running out, or that a limited agent is back.", "the agent"
)
LIMIT_CHANGED: EventType[payloads.AccountLimit] = EventType(
    "limit.changed", "An account has hit a limit, or more is known of that, or it is over.", "the agent"
)
CARRY_ON_CHANGED: EventType[carry_on.CarryOn] = EventType(
    "carry_on.changed", "A session's work is to go on elsewhere or later, or that has changed state."
)
PROMPT_CHANGED: EventType[desk.Prompt] = EventType(
    "prompt.changed", "The owner sent a session a prompt or an interrupt, or its state changed. Its text is left out."
)
ASK_OPENED: EventType[desk.AnnouncedAsk] = EventType(
    "ask.opened", "A session asks a person. Secrets are always masked."
)
ASK_CLOSED: EventType[desk.AnnouncedAsk] = EventType(
    "ask.closed", "It was decided or answered, or it expired or was withdrawn."
)

NODE_PAIRED: EventType[desk.RegisteredNode] = EventType("node.paired", "It got a new key.")
NODE_CONFIGURED: EventType[payloads.NodeSettingsChange] = EventType("node.configured", "These settings were given.")
NODE_REMOVED: EventType[payloads.Nothing] = EventType("node.removed", "Its key was revoked.")
NODE_ONLINE: EventType[desk.Telemetry] = EventType("node.online", "It connected, for the first time or again.")
NODE_OFFLINE: EventType[payloads.Reason] = EventType("node.offline", "It left or fell silent.")
NODE_UPDATED: EventType[payloads.Firmware] = EventType("node.updated", "New firmware passed its trial.")
NODE_PRESENCE: EventType[payloads.SensedPresence] = EventType(
    "node.presence", "Its sensor found a person, or lost one."
)
NODE_PAGE: EventType[payloads.PageTurn] = EventType("node.page", "A press turned a page of an ask.")
NODE_REFUSED: EventType[payloads.RefusedPress] = EventType("node.refused", "A press or a gesture was refused.")
NODE_LOG: EventType[payloads.Text] = EventType("node.log", "It said something.")
NODE_CRASH: EventType[payloads.Text] = EventType("node.crash", "It sent the traceback of a crash.")

JOB_CREATED: EventType[payloads.JobChange] = EventType(
    "job.created", "It was submitted. No event carries a prompt or a result."
)
JOB_STARTED: EventType[payloads.JobChange] = EventType("job.started", "An attempt began.")
JOB_QUEUED: EventType[payloads.JobChange] = EventType("job.queued", "It waits for another attempt.")
JOB_PARKED: EventType[payloads.JobChange] = EventType(
    "job.parked", "It waits for an agent that is limited or backing off."
)
JOB_CANCELLING: EventType[payloads.JobChange] = EventType(
    "job.cancelling", "It was cancelled as it ran, and is being stopped."
)
JOB_ENDED: EventType[payloads.JobChange] = EventType(
    "job.ended", "It reached an ending. A retry or a reply may open it again."
)
JOB_HANDED_OVER: EventType[payloads.HandOver] = EventType("job.handed_over", "It went to a fallback agent.")
JOB_CALLED_BACK: EventType[payloads.CallbackOutcome] = EventType(
    "job.called_back", "Its callback was delivered or given up."
)
AGENT_HELD: EventType[payloads.HeldAgent] = EventType("agent.held", "It is limited or backing off, and starts no job.")
AGENT_RELEASED: EventType[payloads.ReleasedAgent] = EventType("agent.released", "It starts jobs again.")
GOAL_CREATED: EventType[payloads.GoalChange] = EventType("goal.created", "It was started.")
GOAL_CHANGED: EventType[payloads.GoalChange] = EventType(
    "goal.changed", "Its state, its budget or its latest turn changed."
)
SCORE_REPORTED: EventType[payloads.ReportedScore] = EventType(
    "score.reported", "Somebody reported work done outside any job.", "the agent"
)

ROUTE_DELIVERED: EventType[payloads.RouteDelivery] = EventType("route.delivered", "It accepted a delivery and acted.")
SCHEDULE_TICKED: EventType[payloads.RouteTick] = EventType(
    "schedule.ticked", "Its time came. `status` is ran, skipped, filtered or failed.", "the route"
)
NOTICE_POSTED: EventType[payloads.Notice] = EventType(
    "notice.posted", "There are words for the owner that ask for no answer."
)
MEMORY_REQUESTED: EventType[memory.EntryFacts] = EventType(
    "memory.requested", "An entry is to be added.", "a key that makes it count once"
)
KERNEL_CALLED: EventType[payloads.FinishedCall] = EventType(
    "kernel.called", "A call ended. Its arguments and results are not logged.", "the session"
)
REFINEMENT_CHANGED: EventType[payloads.RefinementChange] = EventType(
    "refinement.changed", "It began, or changed state."
)

TEAM_JOINED: EventType[payloads.MemberChange] = EventType("team.joined", "A member joined.", "TEAM/NAME")
TEAM_LEFT: EventType[payloads.MemberChange] = EventType("team.left", "A member left.", "TEAM/NAME")
ROLE_TAKEN: EventType[payloads.MemberChange] = EventType(
    "role.taken", "A session took this member's role.", "TEAM/NAME"
)
ROLE_DROPPED: EventType[payloads.MemberChange] = EventType("role.dropped", "The role is free again.", "TEAM/NAME")
MESSAGE_SENT: EventType[payloads.SentMessage] = EventType(
    "message.sent", "It is in its mailbox. Its text is not logged."
)
MESSAGE_READ: EventType[payloads.ReadMessages] = EventType(
    "message.read", "These messages were read.", "the reader, as TEAM/NAME"
)
CHAIN_STOPPED: EventType[payloads.StoppedChain] = EventType(
    "chain.stopped", "It spent its hop budget, and its messages are held."
)
CHAIN_RESUMED: EventType[payloads.Nothing] = EventType("chain.resumed", "A stopped chain may go on.")

CHAT_RECEIVED: EventType[payloads.ChatInbound] = EventType(
    "chat.received", "A message or a press came. No event holds its text.", "the channel"
)
CHAT_QUEUED: EventType[payloads.ChatQueued] = EventType(
    "chat.queued", "A message is to be sent. With only `chat`, a new owner gets what waited.", "the channel"
)
CHAT_DELIVERED: EventType[payloads.ChatPart] = EventType(
    "chat.delivered", "The service took a part of a message.", "the channel"
)
CHAT_WAITING: EventType[payloads.ChatPart] = EventType(
    "chat.waiting", "A part cannot be sent until its reader writes.", "the channel"
)
CHAT_FAILED: EventType[payloads.ChatPart] = EventType("chat.failed", "A part was given up.", "the channel")
CHAT_CHANGED: EventType[chat.Standing] = EventType("chat.changed", "Its connection changed state.", "the channel")
CHAT_PERSON: EventType[payloads.ChatRole] = EventType(
    "chat.person", "Somebody got a role, or with null was revoked.", "the channel"
)
OWNER_DECLARED: EventType[payloads.OwnerDeclaration] = EventType(
    "owner.declared", "The owner said that they are away, or back.", "`owner`"
)

WORKER_CHANGED: EventType[workers.Worker] = EventType(
    "worker.changed", "It was invited, joined, came online, went offline, or allows something else."
)
WORKER_REVOKED: EventType[payloads.NameOnly] = EventType("worker.revoked", "Its key no longer works.")
INCIDENT_OPENED: EventType[payloads.IncidentChange] = EventType(
    "incident.opened", "The watchdog found a fault.", "its number"
)
INCIDENT_UPDATED: EventType[payloads.IncidentUpdate] = EventType(
    "incident.updated", "Its timeline has a new entry.", "its number"
)
INCIDENT_RESOLVED: EventType[payloads.IncidentChange] = EventType(
    "incident.resolved", "The fault is over.", "its number"
)
INCIDENT_SEEN: EventType[payloads.IncidentSeen] = EventType(
    "incident.seen", "Somebody marked it as seen.", "its number"
)

SWITCH_CHANGED: EventType[payloads.SwitchChange] = EventType("switch.changed", "It was turned on or off.")
TOKEN_CREATED: EventType[auth.TokenFacts] = EventType(
    "token.created", "It was made. Its secret is not logged.", "the token's name"
)
TOKEN_REVOKED: EventType[payloads.NameOnly] = EventType("token.revoked", "It no longer works.", "the token's name")
BROWSER_SIGNED_IN: EventType[payloads.NameOnly] = EventType(
    "browser.signed_in", "A browser signed in.", "the name that it acts under"
)
BROWSER_SIGNED_OUT: EventType[payloads.Count] = EventType(
    "browser.signed_out", "One browser was signed out, or all were.", "`browsers`"
)
CONFIG_RELOADED: EventType[payloads.Reload] = EventType(
    "config.reloaded", "An edit of these tables was put into force.", "`gateway.toml`"
)
CLOCK_STEPPED: EventType[payloads.ClockStep] = EventType(
    "clock.stepped", "The machine's clock was set, by a minute or more.", "`clock`"
)
