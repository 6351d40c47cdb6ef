"""Gives a session in the daemon its next prompt, or stops its turn. Nothing is typed, so a draft is left as it is."""

from dataclasses import dataclass

from gateway.agents.clis.codex import protocol, turns
from gateway.agents.clis.codex.link import Link
from gateway.agents.clis.codex.protocol import LinkError, Refused
from host.desk.prompts.delivery import NOT_KNOWN
from host.desk.prompts.records import Prompt
from host.desk.prompts.senders import Delivery
from host.desk.prompts.timing import BEHIND_DIALOG, BEHIND_TURN, NO_TURN
from host.desk.sessions.records import Session

AWAY = Delivery("queued", "Codex's daemon does not answer just now.")
STARTED = Delivery("delivered", "Codex's daemon took it as your next prompt.")
STOPPED = Delivery("delivered", "Codex's daemon stopped the turn.")


@dataclass
class DaemonSender:
    link: Link

    async def reaches(self, session: Session, prompt: Prompt) -> bool:
        return await self.link.daemon_of(session) is not None

    async def obstacle(self, session: Session, prompt: Prompt) -> Delivery | None:
        if not (daemon := await self.link.daemon_of(session)):
            return AWAY
        threads = daemon.threads.of(session.session)
        if prompt.kind == "interrupt":
            return None if any(thread.is_active for thread in threads) else NO_TURN
        if any(thread.is_waiting for thread in threads):
            return BEHIND_DIALOG
        return BEHIND_TURN if any(thread.is_active and thread.id == session.session for thread in threads) else None

    async def send(self, session: Session, prompt: Prompt) -> Delivery:
        if not (daemon := await self.link.daemon_of(session)) or not (connection := daemon.connection):
            return AWAY
        try:
            # Asked anew, since a daemon that hangs has told of nothing, and would take the prompt whenever it woke.
            thread = (await connection.call("thread/read", {"threadId": session.session}, protocol.OneThread)).thread
        except (LinkError, Refused):
            return AWAY
        try:
            if prompt.kind == "interrupt":
                active = [each.id for each in daemon.threads.of(session.session) if each.is_active]
                stopped = [await turns.interrupt(connection, each) for each in active]
                return STOPPED if any(stopped) else NO_TURN
            if thread.status.is_active:
                return BEHIND_TURN
            await turns.start(connection, session.session, prompt.text, clientUserMessageId=prompt.id)
        except Refused:
            return Delivery("failed", "Codex's daemon refused it; use the session's terminal.")
        except LinkError as error:
            return Delivery("failed", f"While it was being sent, Codex's daemon {error}, {NOT_KNOWN}")
        return STARTED
