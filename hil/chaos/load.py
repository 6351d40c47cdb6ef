"""The clients of a run. Each has a thread of its own, sends until it is answered, and notes the answer."""

import random
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from itertools import cycle
from typing import Literal

from hil.chaos.doors import AGENT, Door
from hil.chaos.records import AskRecord, InputRecord, Records, ReportRecord
from hil.chaos.retrying_client import RETRY_S, RetryingClient
from host.base.errors import Conflict, NotFound
from host.replies.desk import Session

# Runs until the load winds down.
LoadClient = Callable[[random.Random], None]
REPORTERS = ("one", "two", "three", "four")
REPORTED = ("working", "done", "error", "limited", "idle")
# A session's asks go through these turns: who answers, and how.
TURNS = {
    "by-button": (("button", "allowed"), ("button", "denied")),
    "by-api": (("api", "allowed"), ("nobody", "expired"), ("api", "denied")),
}
ASK_TIMEOUT_S = {"button": 20, "api": 20, "nobody": 1.5}
WORD_FOR: dict[str, Literal["allow", "deny"]] = {"allowed": "allow", "denied": "deny"}


class Load:
    def __init__(self, records: Records, caller: RetryingClient, seed: int) -> None:
        self._records, self._caller, self._seed = records, caller, seed
        self._ending, self._abandoned = caller.ending, caller.abandoned
        self._threads: list[threading.Thread] = []
        # The button's answer that each open ask is to get.
        self.to_press: dict[str, str] = {}
        self._last_reports: dict[str, str] = {}

    def seat_sessions(self) -> None:
        """Before any job, so that each has a pixel of its own."""
        for session in (*REPORTERS, *TURNS):
            self._records.slots[session] = self._report(session, "working", "seated")["slot"]

    @contextmanager
    def running(
        self, doors: list[Door], more_clients: Mapping[str, LoadClient], others: Mapping[str, Callable[[], None]]
    ) -> Iterator[None]:
        """`others` are called again and again, until the clients have finished."""
        clients: dict[str, LoadClient] = {"reporter": self._keep_reporting, **more_clients}
        clients |= {door.name: partial(self._keep_sending, door) for door in doors}
        clients |= {session: partial(self._keep_asking, session) for session in TURNS}
        self._threads = [
            self._start(name, partial(client, random.Random(f"{self._seed} {name}")))
            for name, client in clients.items()
        ]
        helpers = [self._start(name, partial(self._keep_calling, step)) for name, step in others.items()]
        try:
            yield
        finally:
            self._ending.set()
            self._abandoned.set()
            for thread in (*self._threads, *helpers):
                thread.join()

    def wind_down(self) -> None:
        """Send nothing new. What is under way is seen through."""
        self._ending.set()

    def has_finished(self) -> bool:
        return not any(thread.is_alive() for thread in self._threads)

    def read_back(self) -> None:
        """Once the clients have finished."""
        for session in REPORTERS:
            self._read_report(session)
        for ask in self._records.asks.values():
            self._read_ask(ask)

    def _start(self, name: str, work: Callable[[], None]) -> threading.Thread:
        def run() -> None:
            try:
                work()
            except Exception as error:  # noqa: BLE001 - whatever stops a client fails the run
                if not self._abandoned.is_set():
                    self._records.mishaps.append(f"the client {name} stopped: {error!r}")

        thread = threading.Thread(target=run, name=name, daemon=True)
        thread.start()
        return thread

    def _keep_calling(self, step: Callable[[], None]) -> None:
        while not self._abandoned.wait(RETRY_S):
            step()

    def _keep_sending(self, door: Door, chance: random.Random) -> None:
        sent: list[str] = []
        actions = cycle(door.actions)
        while not self._ending.wait(chance.uniform(0, 1.8 / len(door.actions))):
            action = next(actions)
            if action == "job" and self._caller.is_queue_long(AGENT):
                continue
            kind = chance.choice(("done", "done", "failed")) if action == "job" else action
            sent.append(f"{kind}_{door.name}_{len(sent)}_{chance.choice((0, 0.3, 1.5))}")
            self._records.inputs[sent[-1]] = InputRecord(door.name, action, kind=kind)
            self._caller.insist(partial(door.offer, sent[-1]))
            if len(sent) % 2:  # as a sender does whose receipt was lost
                self._caller.insist(partial(door.offer, chance.choice(sent[-5:])))

    def _keep_reporting(self, chance: random.Random) -> None:
        for number, session in enumerate(cycle(REPORTERS)):
            if self._ending.wait(chance.uniform(0, 0.3)):
                return
            self._read_report(session)
            self._report(session, chance.choice(REPORTED), f"report {number}")

    def _report(self, session: str, state: str, detail: str) -> Session:
        reply = self._caller.write(lambda api: api.report("script", session, state, detail=detail))
        self._records.states[session] = state
        self._last_reports[session] = f"{state}, {detail}"
        return reply

    def _read_report(self, session: str) -> None:
        held = self._caller.session(session)
        read_back = f"{held['state']}, {held['detail']}" if held else None
        self._records.reports.append(ReportRecord(session, self._last_reports[session], read_back))

    def _keep_asking(self, session: str, chance: random.Random) -> None:
        for number, (answered_by, decision) in enumerate(cycle(TURNS[session])):
            if self._ending.wait(chance.uniform(0, 0.5)):
                return
            text = f"ls {answered_by}-{number}"
            ask = self._records.asks[text] = AskRecord(answered_by)
            send = partial(self._caller.api.ask, "script", session, "Bash", text, timeout_s=ASK_TIMEOUT_S[answered_by])
            ask.ids += [self._caller.insist(partial(send, idempotency_key=text))["id"] for _ in range(2)]
            if answered_by == "button":
                self.to_press[text] = decision
            elif answered_by == "api":
                time.sleep(chance.uniform(0, 1))
                ask.decisions_sent.add(decision)
                with suppress(Conflict, NotFound):  # a resend of an answer that counted, or one that came too late
                    self._caller.insist(partial(self._caller.api.answer, ask.ids[0], WORD_FOR[decision]))
                    ask.states_seen.append(decision)
            while self._read_ask(ask, wait_s=2) == "open" and not self._abandoned.is_set():
                pass
            self.to_press.pop(text, None)
            # After an expiry an agent shows its own prompt, and so goes on waiting.
            self._records.states[session] = "working" if ask.states_seen[-1] in WORD_FOR else "waiting"

    def _read_ask(self, ask: AskRecord, wait_s: float = 0) -> str:
        try:
            ask.states_seen.append(self._caller.read(lambda api: api.get_ask(ask.ids[0], wait_s))["state"])
        except NotFound:
            ask.states_seen.append("missing")
        return ask.states_seen[-1]
