"""Writes what the watch has found out about a session."""

from dataclasses import replace

from host.base.agent_texts import storable
from host.desk.asks import steps as ask_steps
from host.desk.sessions import records, texts
from host.desk.sessions.agent_files import FileStatus, Verdict
from host.desk.sessions.records import Session
from host.desk.sessions.states import TRANSITIONS, SessionSettings, Signal
from host.store.sql import Tx

MAX_DETAIL_CHARS = 500
# The wait for a dialog that no hook has told of. No report settles it, so another tool's end leaves the light amber.
UNNAMED_DIALOG = "dialog"


def apply_verdict(tx: Tx, session: Session, verdict: Verdict, settings: SessionSettings) -> None:
    signal, status = verdict.signal, verdict.status
    if signal is Signal.PROCESS_GONE:
        ask_steps.settle(tx, session.id, "*", verdict.evidence)
    if status and signal is Signal.FINISHED:
        session = records.end_turn(session, status.message, verdict.evidence, tx.now, settings)
    else:
        session = records.enter(session, TRANSITIONS[signal][session.state], verdict.evidence, tx.now, settings)
    if signal is Signal.ASKED:
        session = replace(session, waiting_ref=UNNAMED_DIALOG)
    elif status and not session.ended_on_question:
        session = replace(session, detail=detail_of(status))
        if signal is Signal.HIT_LIMIT and status.resets_at:
            session = replace(session, resets_at=status.resets_at, expires_at=status.resets_at)
    if status:  # which also ends its activity
        texts.note(tx, session, settings, message=status.message)
    records.save(tx, session)


def detail_of(status: FileStatus) -> str:
    return " ".join(storable(status.detail[:MAX_DETAIL_CHARS]).split())
