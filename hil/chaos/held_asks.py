"""Asks that a real `gateway hook` holds, and what the hook prints in the end."""

import json
import random
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import count, cycle

from gateway.client import Client
from gateway.hook.hold import REPLY_TIMEOUT_S
from hil.bench.waiting import until
from hil.chaos.deployment import Deployment
from hil.chaos.judge.asks import HOLD_ENDINGS, KILLED_STATUS
from hil.chaos.light_checks import SETTLE_S, LightChecker
from hil.chaos.load import WORD_FOR
from hil.chaos.records import HeldAskRecord, Records
from hil.chaos.retrying_client import STALL_S, RetryingClient
from hil.chaos.terminal import AgentTerminal
from host.base.errors import Conflict, NotFound, Unavailable
from host.replies.desk import Ask

# A hook that finds its gateway away or slow leaves the ask to the keyboard.
MAX_TRIES = 20


class HeldAsks:
    def __init__(
        self, records: Records, caller: RetryingClient, target: Deployment, light_checks: LightChecker
    ) -> None:
        self._records, self._caller, self._target, self._light_checks = records, caller, target, light_checks
        self._numbers = count()

    @contextmanager
    def terminal(self, name: str, machine: str = "gateway") -> Iterator[AgentTerminal]:
        """One whose agent has just begun a turn, and whose process the gateway knows."""
        session = f"{name}-{next(self._numbers)}"
        terminal = AgentTerminal(self._target.machines[machine], self._target.folder / "terminals", session)
        try:
            # Not by a hook, which on a busy machine may be gone before anyone has looked for its parent.
            self._caller.insist(lambda: terminal.machine.client.report("claude", session, "working", pid=terminal.pid))
            until(lambda: self._caller.session(session), f"a light for {session}", STALL_S)
            yield terminal
        finally:
            terminal.kill()

    def seat(self, terminal: AgentTerminal) -> None:
        seated = self._caller.session(terminal.session)
        assert seated
        self._records.slots[terminal.session] = seated["slot"]

    def keep_holding(self, terminal: AgentTerminal, chance: random.Random) -> None:
        """Each ending comes about at least once, however early the load winds down."""
        unmet = set(HOLD_ENDINGS)
        for meant in cycle(HOLD_ENDINGS):
            if self._caller.ending.wait(chance.uniform(0, 1)) and (not unmet or self._caller.abandoned.is_set()):
                break
            with self.holding(terminal, meant) as hold:
                time.sleep(chance.uniform(0, 1.5))
            if hold.was_held and not hold.met_outage:
                unmet.discard(meant)
        terminal.fire("Stop")
        self._records.states[terminal.session] = "done"

    @contextmanager
    def across_a_fault(self, machine: str = "gateway") -> Iterator[AgentTerminal]:
        """A terminal whose hook holds an ask all through the block, and is answered after it."""
        with self.terminal("holding", machine) as terminal:
            meant = list(WORD_FOR)[self._records.long_faults.total() % len(WORD_FOR)]
            for _ in range(MAX_TRIES):
                with self.holding(terminal, meant) as hold:
                    if hold.was_held:
                        yield terminal
                        hold.met_fault = True
                        return
            raise Unavailable(f"{MAX_TRIES} hooks in a row held no ask")

    @contextmanager
    def holding(self, terminal: AgentTerminal, meant: str) -> Iterator[HeldAskRecord]:
        """The hook has opened its ask or given up when the block begins. The ask ends as `meant` after the block."""
        text, kills = f"ls held-{next(self._numbers)}", self._records.kills.total()
        request = {"tool_name": "Bash", "tool_input": {"command": text}}
        machine = "worker" if terminal.machine is self._target.worker else "gateway"
        hold = self._records.holds[text] = HeldAskRecord(machine, meant)
        process = terminal.machine.process
        assert process

        terminal.start_hook("PermissionRequest", **request)
        hold.was_held = self._comes_to_hold(terminal, text)
        yield hold
        if meant == "killed":
            terminal.kill_hook()
        else:
            self._while_held(terminal, text, lambda ask: self._end(ask, hold))

        hold.exit_status, lines = terminal.await_hook()
        hold.printed = [_decision(line, text) for line in lines]
        hold.met_outage = process.poll() is not None
        hold.met_fault |= hold.was_held and self._records.kills.total() > kills
        if hold.printed or (hold.was_held and hold.exit_status == KILLED_STATUS):
            what = f"the session of `{text}`, which is over"
            self._light_checks.expect(what, terminal.session, "working", "stale", within_s=SETTLE_S, pixel=False)
        else:  # the agent shows its own prompt, and is answered there
            terminal.fire("PostToolUse", **request)

    def _comes_to_hold(self, terminal: AgentTerminal, text: str) -> bool:
        """An ask that was slow to open may be listed all the same, while its hook is about to give up on the reply."""
        started = time.monotonic()
        self._while_held(terminal, text, lambda _: True)
        if time.monotonic() - started > REPLY_TIMEOUT_S / 2:
            with suppress(TimeoutError):
                until(terminal.hook_has_ended, timeout_s=2 * REPLY_TIMEOUT_S)
        return not terminal.hook_has_ended()

    def _while_held(self, terminal: AgentTerminal, text: str, is_enough: Callable[[Ask], bool]) -> None:
        """The ask is found anew each time, since a worker's comes back from an outage under another id."""

        def is_over() -> bool:
            if self._caller.abandoned.is_set():
                terminal.kill_hook()
            listed = self._caller.read(Client.asks)
            return any(is_enough(ask) for ask in listed if ask["text"] == text) or terminal.hook_has_ended()

        until(is_over, f"the hook of `{text}`", STALL_S)

    def _end(self, ask: Ask, hold: HeldAskRecord) -> bool:
        with suppress(Conflict, NotFound):  # a resend of what counted, or an ask that has left the desk
            if hold.meant == "released":
                self._caller.write(lambda api: api.release_ask(ask["id"]))
            else:
                hold.decisions_sent.add(hold.meant)
                reason = _reason(ask["text"]) if hold.meant == "denied" else None
                self._caller.write(lambda api: api.answer(ask["id"], WORD_FOR[hold.meant], reason))
                hold.answers_acknowledged += 1
        return False


def _reason(text: str) -> str:
    return f"not {text}"


def _decision(line: str, text: str) -> str:
    """As Claude Code would read it. A denial counts only with the reason that was given for this very ask."""
    with suppress(ValueError):
        match json.loads(line):
            case {"hookSpecificOutput": {"decision": {"behavior": "allow"}}}:
                return "allowed"
            case {"hookSpecificOutput": {"decision": {"behavior": "deny", "message": said}}} if said == _reason(text):
                return "denied"
    return line
