"""A worker's sessions' texts on their way to the desk. They travel masked, and only if both machines keep them."""

from dataclasses import replace
from itertools import accumulate

from host.desk.sessions import records as sessions
from host.desk.sessions import texts, turns
from host.desk.sessions.records import Session
from host.desk.sessions.states import SessionSettings
from host.desk.sessions.text_keeper import erase_old, kept_s
from host.desk.sessions.texts import Texts
from host.store.catalogue import SESSION_TEXTS_CHANGED
from host.store.sql import Reader, Tx
from host.workers.messages import Snapshot, TextsCopy, TurnCopy

SHOWN = {"title", "first_line", "activity", "message_id"}


class TextsTold:
    """The worker's side: what one talk has told of them."""

    def __init__(self) -> None:
        self._texts: dict[str, Texts] = {}
        self._turns: set[str] = set()

    def news(self, reader: Reader, slotted: list[Session], room_chars: int) -> list[TextsCopy]:
        """The newest turns go first, so that a light and the message that explains it arrive together."""
        now = {session.id: found for session in slotted if (found := texts.stored(reader, session.id))}
        query = "SELECT at, id, size, session_id FROM session_turns WHERE session_id = ?"
        kept = sorted((turn for session_id in now for turn in reader.tuples(query, session_id)), reverse=True)
        untold = [turn[1:] for turn in kept if turn[1] not in self._turns]
        fitting = sum(total <= room_chars for total in accumulate(size for _, size, _ in untold))
        added: dict[str, list[TurnCopy]] = {}
        for turn_id, _, session_id in reversed(untold[:fitting]):
            if turn := turns.by_id(reader, turn_id):
                added.setdefault(session_id, []).append(TurnCopy(**turn | {"text": turns.text_of(turn)}))
        changed = [s for s in slotted if s.id in now and (s.id in added or now[s.id] != self._texts.get(s.id))]
        self._texts = now
        self._turns = {turn[1] for turn in kept} - {turn[0] for turn in untold[fitting:]}
        return [
            TextsCopy(agent=s.agent, session=s.session, turns=added.get(s.id, []), **vars(now[s.id])) for s in changed
        ]


def update(tx: Tx, host: str, snapshot: Snapshot, settings: SessionSettings) -> None:
    """The desk's side. Its copies last as long as the shorter of the two machines' limits allows."""
    if tx.run(
        "UPDATE session_texts SET kept_s = ?1 WHERE kept_s != ?1"
        " AND (SELECT host FROM sessions WHERE id = session_id) = ?2",
        *(snapshot.texts_kept_s, host),
    ):
        erase_old(tx, settings)
    lag_s, too_old = snapshot.lag_s(tx.now), tx.now - min(kept_s(settings), snapshot.texts_kept_s)
    for copy in snapshot.texts:
        noted_at = min(copy.noted_at + lag_s, tx.now)
        if noted_at <= too_old or not (session := sessions.by_name(tx, host, copy.agent, copy.session)):
            continue
        fresh = [turn for turn in copy.turns if turn.at + lag_s > too_old and not turns.by_id(tx, turn.id)]
        for turn in fresh:
            facts = {"session_id": session.id, "at": min(turn.at + lag_s, tx.now), "size": len(turn.text)}
            turns.insert(tx, vars(turn) | facts | {"is_masked": True})
        before = texts.stored(tx, session.id) or Texts(session.id, noted_at)
        after = replace(before, **copy.model_dump(include=SHOWN))
        texts.save(tx, replace(after, noted_at=noted_at, kept_s=snapshot.texts_kept_s))
        if fresh or after != before:
            tx.emit(SESSION_TEXTS_CHANGED.about(session.id, {}))
