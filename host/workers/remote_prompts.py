"""The gateway's side of prompts to a worker's sessions. Once the worker has fetched one, its word decides."""

from collections.abc import Mapping

from host.base.errors import NotFound
from host.desk.prompts import records, timing
from host.desk.prompts.records import Prompt
from host.desk.prompts.senders import Delivery
from host.desk.sessions import records as sessions
from host.jobs.offers import WorkerOffer
from host.store.catalogue import PROMPT_CHANGED, SESSION_CHANGED, WORKER_CHANGED, WORKER_REVOKED
from host.store.database import Store
from host.store.sql import Reader, Tx
from host.workers.messages import PromptCopy, PromptDetails

LOOK_EVERY_S = 5
_OPEN = "state IN ('queued', 'sending') AND session_id IN (SELECT id FROM main.sessions WHERE host {} ?) ORDER BY rowid"


def wanted(reader: Reader, host: str) -> dict[str, bool]:
    """Those that the worker should have, oldest first, and whether the owner has taken each back."""
    offer = reader.text("SELECT offer FROM workers WHERE name = ?", host)
    prompts = records.select(reader, _OPEN.format("="), host)
    # An older worker would drop them from the orders that it says it has, and so never wait for new ones.
    if not (prompts and offer and WorkerOffer.model_validate_json(offer).takes_prompts):
        return {}
    return {prompt.id: prompt.is_taken_back for prompt in prompts}


def hand_over(tx: Tx, host: str, prompt_id: str) -> PromptDetails:
    """Commits before the reply leaves, so that from here on nothing says for sure that it was not sent."""
    if prompt_id not in wanted(tx, host):
        raise NotFound(f"prompt {prompt_id[:40]!r} is not on its way to {host}")
    prompt = records.by_id(tx, prompt_id)
    session = sessions.by_id(tx, prompt.session_id)
    tx.update("prompts", prompt.id, {"sent_at": tx.now})
    fields = {name: getattr(prompt, name) for name in ("kind", "text", "who", "door")}
    return PromptDetails(agent=session.agent, session=session.session, age_s=tx.now - prompt.created_at, **fields)


def update(tx: Tx, host: str, copies: Mapping[str, PromptCopy]) -> None:
    for prompt_id in wanted(tx, host).keys() & copies.keys():
        records.move(tx, prompt_id, copies[prompt_id].state, copies[prompt_id].note)


async def watch(store: Store, own_host: str) -> None:
    """Says how those stand that their worker cannot speak for."""

    def verdicts(reader: Reader, now: float) -> list[tuple[Prompt, Delivery]]:
        judged = [(each, _verdict(reader, each, now)) for each in records.select(reader, _OPEN.format("!="), own_host)]
        return [(each, said) for each, said in judged if said and (said.state, said.note) != (each.state, each.note)]

    def record(tx: Tx) -> None:
        for prompt, verdict in verdicts(tx, tx.now):
            records.move(tx, prompt.id, verdict.state, verdict.note)

    while not store.closing:
        seen = store.last_event
        if verdicts(store, store.clock()):
            await store.write(record)
        if records.select(store, _OPEN.format("!="), own_host):
            news = (PROMPT_CHANGED, SESSION_CHANGED, WORKER_CHANGED, WORKER_REVOKED)
            await store.wait_past(seen, LOOK_EVERY_S, types=news)
        else:
            await store.wait_past(seen, types=(PROMPT_CHANGED,))


def _verdict(reader: Reader, prompt: Prompt, now: float) -> Delivery | None:
    session = sessions.by_id(reader, prompt.session_id)
    host, worker = session.host, reader.one("SELECT state, offer FROM workers WHERE name = ?", session.host)
    is_online = bool(worker and worker["state"] == "online")
    if prompt.sent_at:
        is_overdue = prompt.kind == "interrupt" or now - prompt.created_at > timing.MAX_WAIT_H * 3600
        if not worker or (is_overdue and not is_online):
            return Delivery("failed", f"{host} had this when it was cut off, so it is not known whether it arrived.")
        if is_online:
            return None
        what = "takes it back once it is here again, if it has not sent it" if prompt.is_taken_back else "may send it"
        return Delivery("queued", f"{host} is offline. It has this prompt, and {what} meanwhile.")
    if not worker:
        return Delivery("failed", f"{host} was revoked, so nothing was sent.")
    if not WorkerOffer.model_validate_json(worker["offer"]).takes_prompts:
        return Delivery("failed", f"The Andon on {host} is too old to take this; upgrade it there.")
    if verdict := timing.too_late(session, prompt, now):
        return verdict
    if is_online:
        return None
    if prompt.kind == "interrupt":
        return Delivery("failed", f"{host} is offline, so nothing was stopped.")
    return Delivery("queued", f"It is queued until {host}, which is offline, is back.")
