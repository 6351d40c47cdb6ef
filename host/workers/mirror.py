"""The desk's copies of a worker's sessions and asks. Only the worker sees their processes, so its word decides."""

from dataclasses import replace
from typing import Any

from host.desk.ask_service import MAX_OPEN
from host.desk.asks import exact
from host.desk.asks import records as asks
from host.desk.asks import steps as ask_steps
from host.desk.asks.records import Ask, AskState
from host.desk.sessions import figures
from host.desk.sessions import records as sessions
from host.desk.sessions.records import Session
from host.desk.sessions.states import SessionSettings, State
from host.desk.usage import spending
from host.desk.usage.spending import SessionUsage
from host.jobs import queries
from host.store.sql import Reader, Tx, new_id
from host.workers.messages import MAX_UNCORRECTED_S, AskCopy, SessionCopy, Snapshot

# A job's verdict is the gateway's to record, and so is the light that shows it.
STATES_IN_A_JOB = (State.WORKING, State.WAITING, State.STALE)


def linked_asks(reader: Reader, host: str) -> dict[str, Ask]:
    """By the worker's ids. A copy stays linked, closed or not, until the worker is known to have closed its own."""
    link = _link(host, "")
    linked = asks.select(reader, "idempotency_key > ?1 AND idempotency_key < ?1 || '~' AND host = ?2", link, host)
    return {str(ask.idempotency_key).removeprefix(link): exact.with_answer(reader, ask) for ask in linked}


def update(tx: Tx, host: str, snapshot: Snapshot, settings: SessionSettings) -> None:
    lag_s, linked = snapshot.lag_s(tx.now), linked_asks(tx, host)
    for own_id in linked.keys() - snapshot.asks.keys():
        _unlink(tx, linked.pop(own_id), snapshot.reasons.get(own_id) or "the agent moved on")
    # These snapshots were taken before the worker heard the answer, and would turn the light amber again.
    answered = {ask.session_id for ask in linked.values() if ask.state is not AskState.OPEN}

    reported = {(copy.agent, copy.session): copy for copy in snapshot.sessions}
    for session in _slotted(tx, host):
        if (session.agent, session.session) not in reported and not session.job:
            sessions.save(tx, replace(session, state=State.OFFLINE, light=State.OFFLINE, slot=None, expires_at=None))
    slotted = {}
    for names, copy in reported.items():
        known = sessions.by_name(tx, host, *names)
        if _is_the_workers_to_say(tx, host, known, copy):
            keeps = known and known.id in answered and known.state is not State.STALE
            slotted[names] = known if known and keeps else _copy_session(tx, host, known, copy, lag_s, settings)
            _copy_figures(tx, slotted[names], copy)
    for own_id, asked in snapshot.asks.items():
        if asked and own_id not in linked and (asker := slotted.get((asked.agent, asked.session))):
            _copy_ask(tx, asker, own_id, asked, lag_s)


def lose(tx: Tx, host: str, evidence: str, settings: SessionSettings, is_final: bool = False) -> None:
    """Nobody can say whether its asks still wait, so they leave the desk. Those that do come back with the worker."""
    for ask in linked_asks(tx, host).values():
        if ask.state is AskState.OPEN or is_final:
            _unlink(tx, ask, evidence)
    for session in _slotted(tx, host):
        if session.state is not State.OFFLINE and (not session.job or queries.is_running(tx, session.job, host)):
            lost = sessions.enter(session, State.STALE, evidence, tx.now, settings)
            lost = replace(lost, acked=session.acked)
            lifetime_s = settings.linger_s if is_final else settings.resting_ttl_s
            sessions.save(tx, replace(lost, expires_at=tx.now + lifetime_s))


def _is_the_workers_to_say(tx: Tx, host: str, known: Session | None, copy: SessionCopy) -> bool:
    if known and known.job:
        return copy.state in STATES_IN_A_JOB and queries.is_running(tx, known.job, host)
    # One that ended unseen is shown if its light tells an outcome; else it would take a slot in order to be dark.
    is_news = copy.light is not State.OFFLINE or bool(known and known.slot is not None)
    # A gateway that was restored knows nothing of later jobs, which still deserve a light.
    return is_news and not queries.exists(tx, copy.job)


def _copy_session(
    tx: Tx, host: str, known: Session | None, copy: SessionCopy, lag_s: float, settings: SessionSettings
) -> Session:
    since, seen_at = (min(at + lag_s, tx.now) for at in (copy.since, copy.seen_at))
    fields: dict[str, Any] = copy.model_dump(exclude={"job", "context_percent", "spent"}) | {
        # Wherever a session or its ask is named, a person must see which machine it is about.
        "project": f"{host}:{copy.project or ''}",
        "since": since,
        "seen_at": seen_at,
        "reported_at": copy.reported_at and copy.reported_at + lag_s,
        # The worker keeps the time for the rest, and its silence ends them.
        "expires_at": max(since + settings.linger_s, tx.now + 1) if copy.state is State.OFFLINE else None,
    }
    if known:
        has_just_ended = copy.state is State.OFFLINE and copy.light is known.light
        # An outcome that its files told of began after its last report. A stale one's `since` is the desk's own.
        known_until = max(known.reported_at or 0, 0 if known.state is State.STALE else known.since)
        known_until += MAX_UNCORRECTED_S if lag_s else 0  # a corrected time moves with each snapshot's time on the way
        fields["acked"] = known.acked and (since <= known_until or has_just_ended)
        if known.slot is None and known.state is copy.state is State.OFFLINE and since <= known.since:
            return known  # its light has had its time here
    session = sessions.give_slot(tx, known or Session(new_id(), host, copy.agent, copy.session, since, seen_at))
    session = replace(session, **fields)
    if session.acked and session.ended_on_question:  # the worker does not hear of an ack
        session = replace(sessions.seen(session, seen_at, settings), expires_at=None)
    return sessions.save(tx, session)


def _copy_figures(tx: Tx, session: Session, copy: SessionCopy) -> None:
    """What a job has spent is counted here, from its results."""
    spent = spending.of(tx, session.host, session.agent, session.own_id).spent if session.job else copy.spent
    figures.copy(tx, session, SessionUsage(copy.context_percent, spent))


def _copy_ask(tx: Tx, session: Session, own_id: str, copy: AskCopy, lag_s: float) -> None:
    times: dict[str, Any] = {"created_at": min(copy.created_at + lag_s, tx.now), "expires_at": copy.expires_at + lag_s}
    if times["expires_at"] <= tx.now or tx.value("SELECT count(*) FROM asks WHERE state = 'open'") >= MAX_OPEN:
        return
    # An ask is answered once, so one that comes back is another.
    ask_id = new_id() if tx.one("SELECT 1 FROM asks WHERE id = ?", own_id) else own_id
    link = _link(session.host, own_id)
    ask = Ask(ask_id, session.id, session.host, idempotency_key=link, slot=session.slot, **vars(copy) | times)
    ask_steps.insert(tx, replace(ask, project=f"{session.host}:{copy.project}" if copy.project else session.project))


def _unlink(tx: Tx, ask: Ask, reason: str) -> None:
    if ask.state is AskState.OPEN:
        is_due = ask.expires_at <= tx.now + MAX_UNCORRECTED_S
        ask_steps.close(tx, ask, AskState.EXPIRED if is_due else AskState.WITHDRAWN, reason=reason)
    tx.update("asks", ask.id, {"idempotency_key": None})


def _link(host: str, own_id: str) -> str:
    """No header can hold a line feed, so no caller's key is one of these."""
    return f"{host}\n{own_id}"


def _slotted(tx: Tx, host: str) -> list[Session]:
    return sessions.select(tx, "slot IS NOT NULL AND host = ?", host)
