"""The operations on asks. Only `answer` decides anything; every other ending is no decision."""

import asyncio
import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal

from pydantic import Field

from host.auth.tokens import Caller
from host.base import diffs
from host.base.errors import Conflict, Invalid
from host.base.inputs import HoldSeconds, Input, Name, Seconds
from host.desk.ask_request import AskRequest
from host.desk.asks import exact, records, steps
from host.desk.asks.answers import Answer, outcome_of
from host.desk.asks.records import Ask, AskState
from host.desk.risk import RiskRules, rate
from host.desk.risk.tools import action_of
from host.desk.sessions import agent_files, place
from host.desk.sessions import records as sessions
from host.desk.sessions.agent_files import AgentFiles
from host.desk.sessions.place import WorkingTree
from host.desk.sessions.records import Session
from host.desk.sessions.reports import AgentProcess
from host.desk.sessions.service import Sessions
from host.desk.sessions.states import Signal, State
from host.replies.desk import DetailKind
from host.store.sql import Page, PageRequest, Tx, new_id
from memory.redaction import redact

MAX_OPEN = 1000


class AskSettings(Input):
    timeout_s: Seconds = 600
    hold_s: dict[Name, HoldSeconds] = Field(default_factory=dict)


@dataclass(frozen=True)
class Answerer:
    who: str
    door: str
    unseen: bool = False


@dataclass
class Asks:
    sessions: Sessions
    settings: AskSettings
    rules: RiskRules
    birth_of: Callable[[int], float | None]
    files: AgentFiles

    def __post_init__(self) -> None:
        self.store = self.sessions.store

    def get(self, ask_id: str) -> Ask:
        return records.by_id(self.store, ask_id)

    def whole_id(self, start: str) -> str:
        return records.whole_id(self.store, start, self.store.clock())

    def list(self, window: PageRequest, state: AskState | Literal["closed"] | None = None) -> Page[Ask]:
        """Open asks come oldest first, as a queue; any other list is a history, newest first."""
        if state == "closed":
            return self.store.page(Ask.from_row, "asks", window, "state != 'open'", newest_first=True)
        where, parameters = ("state = ?", [state]) if state else ("1", [])
        return self.store.page(Ask.from_row, "asks", window, where, parameters, newest_first=state != AskState.OPEN)

    def as_seen_by(self, caller: Caller, ask: Ask) -> Ask:
        """Only the owner reads a plan or an open ask's secrets, and only the asker those in the answer to it."""
        if caller.may("owner"):
            ask = exact.of(self.store, ask)
        elif ask.kind == "plan":  # all hooks share one token, so not even its asker's gets it back
            ask = replace(ask, detail="")
        return exact.with_answer(self.store, ask) if caller.may("owner") or caller.name == ask.asker else ask

    async def wait(self, ask_id: str, timeout_s: float) -> Ask:
        return await self.store.wait_until(
            lambda: self.get(ask_id), lambda ask: ask.state != AskState.OPEN, timeout_s, subject=ask_id
        )

    async def open(self, request: AskRequest, idempotency_key: str | None = None, asker: str | None = None) -> Ask:
        process = self.sessions.find_process(request)
        waiter_pid = request.reporter_pid if request.attended else None
        waiter_birth = self.birth_of(waiter_pid) if waiter_pid else None
        if request.attended and waiter_birth is None:
            raise Invalid("attended: it needs a reporter_pid that is alive on the gateway's machine")
        await self.sessions.backlog.record()  # which may hold the start of its session
        request = self.sessions.named(self.store, request, process)
        known = sessions.by_name(self.store, self.sessions.host, request.agent, request.session)
        where, risk, risk_reason = await asyncio.to_thread(self._examine, request, known, process)
        # A long detail takes seconds to mask, which every other write would have to wait for.
        masks = await asyncio.to_thread(exact.masks_for, request.tool, request.text, request.detail or "")

        def create(tx: Tx) -> Ask:
            for earlier in records.select(tx, "idempotency_key = ?", idempotency_key):
                text = redact(request.text) if exact.is_lost(tx, earlier) else request.text
                is_same_asker = (earlier.agent, earlier.session) == (request.agent, request.session)
                if not is_same_asker or exact.of(tx, earlier).text != text:
                    raise Conflict("this Idempotency-Key was used for another ask; send a new key")
                return earlier
            if tx.value("SELECT count(*) FROM asks WHERE state = 'open'") >= MAX_OPEN:
                raise Conflict(f"{MAX_OPEN} asks are open already; answer some, or let them expire")
            session = sessions.claim(tx, self.sessions.host, request, process)
            ask = Ask(
                new_id(),
                session_id=session.id,
                host=session.host,
                agent=session.agent,
                session=session.session,
                kind=request.kind,
                tool=request.tool,
                text=request.text,
                detail=request.detail or "",
                risk=risk,
                risk_reason=risk_reason,
                created_at=tx.now,
                expires_at=tx.now + (request.timeout_s or self.settings.timeout_s),
                ref=request.ref,
                waiter_pid=waiter_pid,
                waiter_birth=waiter_birth,
                idempotency_key=idempotency_key,
                asker=asker,
                transcript=request.call_transcript,
                detail_kind=request.detail_kind or _likely_kind(request),
                questions=[question.masked() for question in request.questions],
                rules=request.rules,
                slot=session.slot,
                **vars(where),
            )
            ask = steps.insert(tx, ask, masks)
            session = sessions.enter(session, State.WAITING, "it asked", tx.now, self.sessions.settings)
            session = sessions.awaiting(session, records.open_asks(tx, session.id))
            sessions.save(tx, replace(session, reported_at=tx.now))
            return ask

        await self.sessions.backlog.record()  # what its hooks reported earlier must not be taken for older news
        return await self.store.write(create)

    def _examine(
        self, request: AskRequest, known: Session | None, process: AgentProcess | None
    ) -> tuple[WorkingTree, str | None, str | None]:
        """Where it acts, and its risk there with the reason."""
        cwd = request.cwd or (known.cwd if known else None) or (process.cwd if process else None)
        root = (known.project_root if known else None) or (str(place.project_root(cwd)) if cwd else None)
        folder = os.path.join(cwd or "", request.folder) if request.folder else cwd
        project = known.project if known else None
        where = place.of_request(folder, root, project) if folder else WorkingTree(project, None, None)
        if request.kind != "permission":
            return where, None, None
        rating = rate(
            tool=request.tool,
            text=request.text,
            action=request.action,
            paths=request.paths,
            cwd=folder,
            project_root=root,
            rules=self.rules,
        )
        return where, rating.level, rating.reason

    async def answer(
        self, ask_id: str, answer: Answer, by: Answerer, check: Callable[[Tx, Ask], None] | None = None
    ) -> Ask:
        """The first answer wins. `check` may refuse it, seeing the same state that the answer would change."""
        return await self.store.write(lambda tx: self.decide(tx, ask_id, answer, by, check))

    def decide(
        self, tx: Tx, ask_id: str, answer: Answer, by: Answerer, check: Callable[[Tx, Ask], None] | None = None
    ) -> Ask:
        """Answer as part of a larger operation."""
        ask = self._still_open(tx, ask_id)
        if check:
            check(tx, ask)
        state, outcome = outcome_of(ask, answer)
        if state is AskState.ALLOWED and exact.is_lost(tx, ask):
            raise Conflict(f"ask {ask.id} came out of a backup, which keeps none of its secrets; deny it or release it")
        return self.close(tx, ask, state, Signal.ANSWERED, f"was {state}", **outcome, **vars(by))

    async def release(self, ask_id: str, by: Answerer) -> Ask:
        """Hand an ask back undecided, so that the agent shows its own prompt."""

        def withdraw(tx: Tx) -> Ask:
            ask, how = self._still_open(tx, ask_id), "was handed back to its terminal"
            return self.close(tx, ask, AskState.WITHDRAWN, Signal.ASKED, how, reason="handed back", **vars(by))

        return await self.store.write(withdraw)

    def next_deadline(self) -> float | None:
        deadline: float | None = self.store.value("SELECT min(expires_at) FROM asks WHERE state = 'open'")
        return min(filter(None, (deadline, exact.next_erasure(self.store, self.store.clock()))), default=None)

    def expire(self, tx: Tx) -> None:
        exact.erase_old_answers(tx)
        for ask in records.select(tx, "state = 'open' AND expires_at <= ?", tx.now):
            # The agent now shows its own prompt, so it goes on waiting.
            self.close(tx, ask, AskState.EXPIRED, Signal.ASKED, "expired unanswered", reason="nobody answered in time")

    def close(self, tx: Tx, ask: Ask, state: AskState, signal: Signal, how: str, **outcome: Any) -> Ask:
        """Its session gets the signal, but waits for as long as any of its asks is open."""
        ask = steps.close(tx, ask, state, **outcome)
        how = f"is withdrawn: {ask.reason}" if ask.reason == steps.INTERRUPTED else how
        session, evidence = sessions.by_id(tx, ask.session_id), f"ask {ask.id} {how}"
        if still_open := records.open_asks(tx, session.id):
            sessions.save(tx, sessions.awaiting(session, still_open))
        elif session.job:  # it has no prompt of its own to fall back on, and goes on without the tool
            sessions.signal(tx, session, Signal.ANSWERED, evidence, self.sessions.settings)
        else:
            # While the agent shows its own prompt, the end of some other tool must not clear the light.
            session = replace(session, waiting_ref=ask.ref) if signal is Signal.ASKED else session
            sessions.signal(tx, session, signal, evidence, self.sessions.settings)
        return ask

    def _still_open(self, tx: Tx, ask_id: str) -> Ask:
        ask = records.by_id(tx, ask_id)
        if ask.state is not AskState.OPEN:
            raise Conflict(f"ask {ask.id} is already {ask.state}" + (f" by {ask.who}" if ask.who else ""))
        if ask.expires_at <= tx.now:
            raise Conflict(f"ask {ask.id} is already expired")
        if ask.waiter_pid and self.birth_of(ask.waiter_pid) != ask.waiter_birth:
            raise Conflict(f"ask {ask.id} is withdrawn: nothing waits for its answer any more")
        if agent_files.after_keyboard(tx, self.files, sessions.by_id(tx, ask.session_id), ask):
            raise Conflict(f"ask {ask.id} is withdrawn: {agent_files.ANSWERED}")
        return ask


def _likely_kind(request: AskRequest) -> DetailKind:
    if request.kind == "plan":
        return "markdown"
    if diffs.looks_like_one(request.detail or ""):
        return "diff"
    return "content" if (request.action or action_of(request.tool)) == "edit" else "note"
