"""Masks sessions' long texts after their commit, and erases all texts when their time is up."""

import asyncio
import time
from contextlib import suppress
from functools import partial

from host.base.errors import Unavailable
from host.desk.sessions import texts, turns
from host.desk.sessions.states import SessionSettings
from host.store.catalogue import SESSION_TEXTS_CHANGED
from host.store.database import Store
from host.store.sql import Reader, Tx

LOOK_S = 60
# Masking competes for the interpreter with the reply that the agent's hook is waiting for.
REPLY_FIRST_S = 0.05
NEXT_TO_MASK = "SELECT * FROM session_turns WHERE NOT is_masked ORDER BY at DESC LIMIT 1"
# Given the time and the setting.
_BEFORE = "?1 - min(?2, coalesce(kept_s, ?2))"
_OLD_TEXTS = f"FROM session_texts WHERE noted_at <= {_BEFORE} OR ?2 = 0 OR kept_s = 0"
_OLD_TURNS = (
    "FROM session_turns WHERE id IN (SELECT id FROM session_turns LEFT JOIN session_texts USING (session_id)"
    f" WHERE at <= {_BEFORE} OR ?2 = 0 OR kept_s = 0)"
)


def kept_s(settings: SessionSettings) -> float:
    return settings.texts_kept_s if settings.texts else 0


def erase_old(tx: Tx, settings: SessionSettings) -> None:
    """With the switch off, that is all of them."""
    given = tx.now, kept_s(settings)
    query = f"SELECT session_id {_OLD_TURNS} UNION SELECT session_id {_OLD_TEXTS}"
    for (session_id,) in tx.tuples(query, *given):
        tx.emit(SESSION_TEXTS_CHANGED.about(session_id, {}))
    if tx.run(f"DELETE {_OLD_TURNS}", *given) + tx.run(f"DELETE {_OLD_TEXTS}", *given):
        tx.erase_traces()


def _has_old(reader: Reader, now: float, settings: SessionSettings) -> bool:
    return any(reader.one(f"SELECT 1 {rows} LIMIT 1", now, kept_s(settings)) for rows in (_OLD_TEXTS, _OLD_TURNS))


class TextKeeper:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._masking = asyncio.Lock()

    async def run(self, settings: SessionSettings) -> None:
        store, next_look = self._store, 0.0
        while not store.closing:
            last_event = store.last_event
            if time.monotonic() >= next_look:
                await self.erase(settings)
                next_look = time.monotonic() + min(LOOK_S, settings.texts_kept_s)
            if store.one(NEXT_TO_MASK):
                await asyncio.sleep(REPLY_FIRST_S)
                await self.mask()
            await store.wait_past(last_event, next_look - time.monotonic(), types=(SESSION_TEXTS_CHANGED,))

    async def erase(self, settings: SessionSettings) -> None:
        if _has_old(self._store, self._store.clock(), settings):
            await self._store.write(partial(erase_old, settings=settings))

    async def mask(self) -> None:
        """Call it before reading texts on the event loop, which would else have to mask the newest by itself."""
        async with self._masking:
            with suppress(Unavailable):  # readers still get them masked
                while turn := self._store.one(NEXT_TO_MASK):
                    masked = await asyncio.to_thread(turns.text_of, turn)
                    await self._store.write(partial(_put_masked, turn_id=turn["id"], masked=masked))


def _put_masked(tx: Tx, turn_id: str, masked: str) -> None:
    if not (turn := turns.by_id(tx, turn_id)):
        return
    tx.update("session_turns", turn_id, {"is_masked": True, "text": masked, "size": len(masked)})
    if masked == turn["text"]:
        return
    tx.erase_traces()
    # Only now can it be compared with a copy that came masked, from the hook's spool.
    twin = turns.twin_of(tx, turn | {"text": masked})
    if twin and abs(twin["at"] - turn["at"]) <= texts.SAME_MOMENT_S:
        tx.run("DELETE FROM session_turns WHERE id = ?", turn_id)
        tx.run("UPDATE session_texts SET message_id = ? WHERE message_id = ?", twin["id"], turn_id)
