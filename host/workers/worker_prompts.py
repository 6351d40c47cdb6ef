"""A worker's side of the owner's prompts: each is stored under the gateway's id, so it is taken only once."""

from host.desk.prompts import records
from host.desk.prompts.records import JUST_TAKEN, TAKEN_BACK, Prompt
from host.desk.prompts.retention import REMEMBERED_S
from host.desk.sessions import records as sessions
from host.store.sql import Reader, Tx
from host.workers.messages import MAX_PROMPTS_AT_ONCE, PromptCopy, PromptDetails


def is_new(reader: Reader, prompt_id: str) -> bool:
    return not records.select(reader, "id = ?", prompt_id)


def take(tx: Tx, host: str, prompt_id: str, details: PromptDetails, is_taken_back: bool) -> None:
    if not is_new(tx, prompt_id):
        return
    session = sessions.by_name(tx, host, details.agent, details.session)
    # One for a session that is not here is stored too, and fails as for one that has ended.
    session_id, slot = (session.id, session.slot) if session else (prompt_id, None)
    fields = details.model_dump(include={"kind", "text", "who", "door"})
    created_at = tx.now - details.age_s
    records.insert(
        tx, Prompt(prompt_id, session_id, slot, state="queued", note=JUST_TAKEN, created_at=created_at, **fields)
    )
    if is_taken_back:
        take_back(tx, prompt_id)


def take_back(tx: Tx, prompt_id: str) -> None:
    tx.update("prompts", prompt_id, {"is_taken_back": True})  # one that is being sent may yet have to wait
    if records.by_id(tx, prompt_id).state == "queued":
        records.move(tx, prompt_id, "cancelled", TAKEN_BACK)


def untold(reader: Reader, told: dict[str, PromptCopy], now: float) -> dict[str, PromptCopy]:
    """How those stand that have changed since this talk last told of them."""
    rows = reader.all("SELECT id, state, note FROM prompts WHERE created_at > ? ORDER BY rowid", now - REMEMBERED_S)
    copies = [(row["id"], PromptCopy(state=row["state"], note=row["note"])) for row in rows]
    return dict([(prompt_id, copy) for prompt_id, copy in copies if told.get(prompt_id) != copy][:MAX_PROMPTS_AT_ONCE])
