"""Shows figures on a session that were counted elsewhere: by its job's attempts, or by its worker."""

import json

from host.desk.sessions import figures
from host.desk.sessions.records import Session
from host.desk.usage import spending
from host.desk.usage.spending import SessionUsage
from host.store.catalogue import SESSION_USAGE_CHANGED
from host.store.sql import Tx


def show(tx: Tx, session: Session, new: SessionUsage) -> None:
    """Nothing enters `spending`."""
    names = session.host, session.agent, session.own_id
    if new != spending.of(tx, *names):
        row = *names, new.context_percent, json.dumps(new.spent), tx.now
        tx.run("INSERT OR REPLACE INTO session_usage VALUES (?, ?, ?, ?, ?, ?)", *row)
        if session.slot is not None:
            tx.emit(SESSION_USAGE_CHANGED.about(session.id, figures.of(tx, session)))
