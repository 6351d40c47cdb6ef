"""A closed prompt's text is kept as long as what its session said, and its row as long as other history."""

from host.desk.prompts import timing
from host.desk.sessions.states import SessionSettings
from host.desk.sessions.text_keeper import LOOK_S, kept_s
from host.store.catalogue import PROMPT_CHANGED
from host.store.database import Store
from host.store.sql import Tx

# For this long a gateway may still ask its worker about one, which without the row would send it again.
REMEMBERED_S = 2 * timing.MAX_WAIT_H * 3600
_OLD = "text != '' AND (closed_at <= ?1 - ?2 OR (closed_at NOTNULL AND ?2 = 0))"


async def erase_texts(store: Store, settings: SessionSettings) -> None:
    def erase(tx: Tx) -> None:
        tx.run(f"UPDATE prompts SET text = '' WHERE {_OLD}", tx.now, kept_s(settings))
        tx.erase_traces()

    while not store.closing:
        seen = store.last_event
        if store.one(f"SELECT 1 FROM prompts WHERE {_OLD} LIMIT 1", store.clock(), kept_s(settings)):
            await store.write(erase)
        await store.wait_past(seen, min(LOOK_S, settings.texts_kept_s), types=(PROMPT_CHANGED,))


def prune(tx: Tx, before: float) -> int:
    return tx.run("DELETE FROM prompts WHERE closed_at < ?", min(before, tx.now - REMEMBERED_S))
