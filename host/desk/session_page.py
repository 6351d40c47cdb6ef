"""All that the owner is shown of one session."""

from host.desk.asks import exact
from host.desk.asks import records as asks
from host.desk.prompts import records as prompts
from host.desk.sessions import texts
from host.desk.sessions.records import Session
from host.desk.sessions.service import Sessions
from host.replies.desk import SessionPage

MAX_LISTED = 20


def page_of(sessions: Sessions, session: Session) -> SessionPage:
    store, latest = sessions.store, "session_id = ? ORDER BY closed_at IS NULL DESC, rowid DESC LIMIT ?"
    recent_asks = sorted(asks.select(store, latest, session.id, MAX_LISTED), key=lambda ask: ask.created_at)
    recent_prompts = sorted(prompts.select(store, latest, session.id, MAX_LISTED), key=lambda each: each.created_at)
    return {
        "session": sessions.listed(session, with_texts=True),
        "turns": texts.turns(store, session.id) if sessions.settings.texts else [],
        "asks": [exact.of(store, ask).public() for ask in recent_asks],
        "prompts": [prompt.public() for prompt in recent_prompts],
    }
