"""A worker's side of its sessions and asks: telling how they stand, and closing those that the desk has answered."""

from contextlib import suppress
from itertools import accumulate

from host.base.errors import Conflict, Invalid, NotFound
from host.desk.ask_service import Answerer, Asks
from host.desk.asks import exact
from host.desk.asks import records as asks
from host.desk.asks.answers import Answer
from host.desk.asks.records import Ask, AskState
from host.desk.sessions import records as sessions
from host.desk.sessions.records import Session
from host.desk.usage import spending
from host.jobs.offers import WorkerOffer
from host.store.database import Store
from host.workers import worker_prompts
from host.workers.messages import MAX_SESSIONS, AskClosure, AskCopy, Counted, PromptCopy, SessionCopy, Snapshot
from host.workers.text_copies import TextsTold
from host.workers.usage_copies import UsageTold

# These keep a snapshot within the size of a request, however long the texts are. A larger ask goes alone.
NEW_ASKS_AT_ONCE = 4
NEW_CHARS_AT_ONCE = 256 * 1024
DECISIONS = {AskState.ALLOWED: "allow", AskState.DENIED: "deny", AskState.ANSWERED: None}


class SnapshotBuilder:
    """What one talk has told the gateway so far."""

    def __init__(self, store: Store, host: str) -> None:
        self._store = store
        self._last: Snapshot | None = None
        self._told: set[str] = set()
        self._texts, self._usage = TextsTold(), UsageTold(store, host)
        self._told_prompts: dict[str, PromptCopy] = {}

    def news(self, offer: WorkerOffer, texts_kept_s: float = 0, counted: Counted | None = None) -> Snapshot | None:
        """Nothing if the gateway knows it all. The talk must end unless the gateway takes what this returns."""
        waiting, last = asks.open_asks(self._store), self._last
        listed: dict[str, AskCopy | None] = dict.fromkeys(ask.id for ask in waiting)
        untold = _first_few([ask for ask in waiting if ask.id not in self._told])
        closed = last.asks.keys() - listed.keys() if last else set()
        prompts = worker_prompts.untold(self._store, self._told_prompts, self._store.clock())
        self._told_prompts |= prompts
        own = sessions.slotted(self._store)[:MAX_SESSIONS]
        slotted = [self._copy_of(session) for session in own]
        room_chars = NEW_CHARS_AT_ONCE - sum(map(_size, untold))
        texts = self._texts.news(self._store, own if texts_kept_s else [], room_chars)
        quotas, limits, spent = self._usage.quotas(), self._usage.limits(), self._usage.spending(counted)
        is_same = last and (offer, slotted, texts_kept_s) == (last.offer, last.sessions, last.texts_kept_s)
        if is_same and not (untold or closed or texts or prompts or quotas or limits or spent):
            return None
        self._told = (self._told - closed) | {ask.id for ask in untold}
        self._last = Snapshot(
            sent_at=self._store.clock(),
            offer=offer,
            sessions=slotted,
            # As typed: the message is sealed, and the gateway masks its own copy.
            asks=listed | {ask.id: AskCopy.model_validate(exact.of(self._store, ask)) for ask in untold},
            reasons={ask_id: asks.by_id(self._store, ask_id).reason for ask_id in closed},
            texts=texts,
            texts_kept_s=texts_kept_s,
            prompts=prompts,
            quotas=quotas,
            limits=limits,
            spending=spent,
            store=self._usage.store_name,
        )
        return self._last

    def _copy_of(self, session: Session) -> SessionCopy:
        usage = spending.of(self._store, session.host, session.agent, session.own_id)
        return SessionCopy(**vars(session), **vars(usage))


def _first_few(waiting: list[Ask]) -> list[Ask]:
    totals = accumulate(map(_size, waiting[:NEW_ASKS_AT_ONCE]))
    return waiting[: max(1, sum(total <= NEW_CHARS_AT_ONCE for total in totals))]


def _size(ask: Ask) -> int:
    return len(ask.text) + len(ask.detail) + len(str(ask.questions))


async def close(own: Asks, ask_id: str, closure: AskClosure) -> None:
    by = Answerer(closure.who or "gateway", closure.door or "gateway", closure.unseen)
    with suppress(Conflict, NotFound):  # it ended here first, or this is a repeat
        if closure.state in DECISIONS:
            with suppress(Invalid):  # an answer that does not fit is none, and must not end every talk
                await own.answer(ask_id, _as_given(own.get(ask_id), closure), by)
                return
        await own.release(ask_id, by)


def _as_given(ask: Ask, closure: AskClosure) -> Answer:
    if closure.answers:
        pairs = zip(ask.asked, closure.answers, strict=True)
        return Answer(answers={question["question"]: chosen for question, chosen in pairs})
    decision = DECISIONS[closure.state]
    return Answer.model_validate({"decision": decision, "text": closure.answer, "remember": closure.remembered})
