"""What a hook does for a session that is in a team: hands its messages over, or leaves a waker behind."""

import os
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from gateway.hooks.translator import EVERYTHING, Report, Translator, say
from gateway.team import waker
from gateway.team.caller import MARK_VARIABLE, agent_process, open_mailroom
from host.team.listener import Listener, Offer
from host.team.quoting import MARKER, WAKE_NOTE
from host.team.records import Caller

if TYPE_CHECKING:
    from gateway.hooks.mail import Moment
    from gateway.hooks.translator import Json

# Well inside the time that a CLI gives its hooks.
BUSY_TIMEOUT_S = 2
CONFIRMATION_TIMEOUT_S = 120
# Prompts that a CLI makes up for itself. Any other that lacks our marker is taken for a person's.
AUTOMATIC_PROMPTS = (MARKER, "<task-notification>", "<cross-session-message", "<teammate-message")


class Turn:
    def __init__(self, home: str, agent: str, translator: Translator, payload: "Json") -> None:
        self._home, self._translator, self._payload = home, translator, payload
        self._caller = _caller(agent, payload[translator.session_field], payload)
        self._listener = _listener(home, self._caller)

    def meet(self, moment: "Moment", meaning: Report, report: Callable[[Report], None]) -> None:
        """Make exactly one report, whatever goes wrong with the messages. A turn that goes on is not done."""
        try:
            offer = self._hand_over(moment)
        except Exception:  # noqa: BLE001 - the messages stay unread, and the light must still be set
            offer = None
        with suppress(OSError):  # a sandbox may forbid the spool
            continues = offer and moment == "stop"
            report(Report("working", "messages from its team", settles=EVERYTHING) if continues else meaning)
        if offer:
            self._listener.acknowledge(offer)
        elif moment in ("stop", "rest"):
            self._rest(moment)

    def _hand_over(self, moment: "Moment") -> Offer | None:
        listener, translator, prompt = self._listener, self._translator, str(self._payload.get("prompt"))
        if moment == "end":
            listener.ended()
        elif moment == "claim":
            listener.members()  # which ties a role that was claimed in a sandbox to this session's process
        elif moment == "prompt":
            listener.prompted(by_person=not any(sign in prompt for sign in AUTOMATIC_PROMPTS))
            if WAKE_NOTE in prompt and translator.takes_context and (offer := listener.offer(turn_is_over=False)):
                event = translator.event_of(self._payload)
                say({"hookSpecificOutput": {"hookEventName": event, "additionalContext": offer.text}})
                return offer
        elif moment == "stop" and not translator.has_plugin:
            continuations = listener.stopped(bool(self._payload.get("stop_hook_active")))
            if continuations < translator.max_continuations and (offer := listener.offer(turn_is_over=True)):
                say({"decision": "block", "reason": offer.text})
                return offer
        return None

    def _rest(self, moment: "Moment") -> None:
        if self._translator.has_plugin:
            say({"turn_is_over": moment == "stop"})  # the plugin takes any reply as the cue to listen
        elif (rest := self._listener.rest()) and waker.can_wake(self._caller) and self._listener.process():
            waker.start(self._home, self._caller, rest)


def listen(home: str, agent: str, payload: "Json") -> None:
    """For a plugin: print the next messages as one line, and mark them read if it answers `ok`."""
    listener = _listener(home, _caller(agent, payload["session_id"], payload))
    answer: list[bytes] = []
    # The end of the input is an answer too: the session has a new prompt, or its CLI has gone.
    plugin = threading.Thread(target=lambda: answer.append(sys.stdin.buffer.readline(100)), daemon=True)
    plugin.start()
    offer = listener.offer(turn_is_over=True) if payload["turn_is_over"] else None
    rest = None if offer else listener.rest()
    while rest and not offer and (reason := waker.await_reason(listener, rest, plugin.is_alive)):
        listener.waking(reason)
        offer = listener.offer(turn_is_over=False)
    if offer:
        say({"text": offer.text})
        plugin.join(CONFIRMATION_TIMEOUT_S)
        if answer == [b"ok\n"]:
            listener.acknowledge(offer)


def _caller(agent: str, session: str, payload: "Json") -> Caller:
    return Caller(payload.get("cwd") or os.getcwd(), agent, session, os.environ.get(MARK_VARIABLE, ""))


def _listener(home: str, caller: Caller) -> Listener:
    room = open_mailroom(home)
    room.database.busy_timeout_s = BUSY_TIMEOUT_S
    return Listener(room, caller, lambda: agent_process(caller))
