"""What a hook does for a session that is in a team: hands its messages over, or leaves a waker behind."""

import os
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from gateway.agents.translator import EVERYTHING, Json, Report, Translator, say
from gateway.team import waker
from gateway.team.caller import MARK_VARIABLE, agent_process, open_mail
from host.base.marker import MARKER
from host.team.listener import Listener, PendingText
from host.team.quoting import WAKE_NOTE
from host.team.records import TeamCaller

if TYPE_CHECKING:
    from gateway.hook.mail import Moment

# Well inside the time that a CLI gives its hooks.
BUSY_TIMEOUT_S = 2
CONFIRMATION_TIMEOUT_S = 120


class TeamHook:
    def __init__(self, home: str, agent: str, translator: Translator, payload: Json) -> None:
        self._home, self._translator, self._payload = home, translator, payload
        cwd, mark = payload.get("cwd") or os.getcwd(), os.environ.get(MARK_VARIABLE, "")
        self._caller = TeamCaller(cwd, agent, payload[translator.session_field], mark)
        mail = open_mail(home)
        mail.database.busy_timeout_s = BUSY_TIMEOUT_S
        self._listener = Listener(mail, self._caller, lambda: agent_process(self._caller))

    def meet(self, moment: "Moment", meaning: Report, report: Callable[[Report], None]) -> None:
        """Make exactly one report, whatever goes wrong with the messages. A turn that goes on is not done."""
        is_copy = False
        try:
            is_copy = self._translator.runs_in_its_terminal() and self._listener.is_copy()
            offer = None if is_copy else self._hand_over(moment)
        except Exception:  # noqa: BLE001 - the messages stay unread, and the light must still be set
            offer = None
        with suppress(OSError):  # a sandbox may forbid the spool
            going_on = Report("working", "messages from its team", settles=EVERYTHING, message=meaning.message)
            report(going_on if offer and moment == "stop" else meaning)
        if offer:
            self._listener.acknowledge(offer)
        elif moment in ("stop", "rest") and not is_copy:
            self._rest(moment)

    def listen(self) -> None:
        """For a plugin: print the next messages as one line, and mark them read if it answers `ok`."""
        listener = self._listener
        answer: list[bytes] = []
        # The end of the input is an answer too: the session has a new prompt, or its CLI has gone.
        plugin = threading.Thread(target=lambda: answer.append(sys.stdin.buffer.readline(100)), daemon=True)
        plugin.start()
        offer = listener.offer(turn_is_over=True) if self._payload["turn_is_over"] else None
        rest = None if offer else listener.rest()
        while (
            rest
            and not offer
            and (reason := waker.await_reason(self._home, self._caller, listener, rest, plugin.is_alive))
        ):
            listener.waking(reason)
            offer = listener.offer(turn_is_over=False)
        if offer:
            say({"text": offer.text})
            plugin.join(CONFIRMATION_TIMEOUT_S)
            if answer == [b"ok\n"]:
                listener.acknowledge(offer)

    def _hand_over(self, moment: "Moment") -> PendingText | None:
        listener, translator, prompt = self._listener, self._translator, str(self._payload.get("prompt"))
        if moment == "end":
            listener.ended()
        elif moment == "claim":
            listener.members()  # which ties a role that was claimed in a sandbox to this session's process
        elif moment == "prompt":
            listener.prompted(by_person=not any(sign in prompt for sign in (MARKER, *translator.automatic_prompts)))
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
