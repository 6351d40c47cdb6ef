"""The operations on workers."""

from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal

from pydantic import Field

from host.base.errors import Conflict, Forbidden, NotFound
from host.base.inputs import Input
from host.desk.usage.accounts import Account
from host.jobs.offers import WorkerOffer, qualified
from host.jobs.service import Jobs
from host.replies import reply_from
from host.replies import workers as replies
from host.store.catalogue import WORKER_CHANGED, WORKER_REVOKED
from host.store.sql import Page, PageRequest, Reader, Tx
from host.workers import mirror, remote_attempts, remote_prompts, text_copies, usage_copies
from host.workers.messages import Counted, Snapshot

MAX_WORKERS = 100
INVITATION_S = 24 * 3600
# It is a level of an MQTT topic, and a part of its agents' names.
WORKER_NAME = r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,39}$"
WorkerName = Annotated[str, Field(pattern=WORKER_NAME)]


class Invitation(Input):
    name: WorkerName
    scope: Literal["agent", "owner"] = Field("agent", description="What the owner's commands may do from there")


@dataclass(frozen=True)
class Worker:
    name: str
    state: Literal["invited", "online", "offline"]
    since: float
    scope: Literal["agent", "owner"]
    mqtt_hash: str
    invitation_key: str
    # The worker's own choice, so that a used invitation opens nothing.
    key: str | None
    offer: WorkerOffer

    @classmethod
    def from_row(cls, row: dict[str, Any]) -> "Worker":
        row.update(offer=WorkerOffer.model_validate_json(row["offer"]))
        return cls(**row)

    def public(self) -> replies.Worker:
        offer = self.offer
        return reply_from(replies.Worker, self, agents=[*offer.agents], folders=offer.folders, gates=offer.gates)


class Workers:
    def __init__(self, jobs: Jobs) -> None:
        self._jobs, self._store, self._sessions = jobs, jobs.store, jobs.lifecycle.sessions
        self._enlist(self._store)

    def all(self) -> list[Worker]:
        return _select(self._store, "1")

    def page(self, window: PageRequest) -> Page[Worker]:
        return self._store.page(Worker.from_row, "workers", window)

    def keys_of(self, name: str) -> list[str]:
        row = self._store.one("SELECT key, invitation_key FROM workers WHERE name = ?", name)
        return [key for key in row.values() if key] if row else []

    def counted_spending(self, name: str) -> Counted:
        return usage_copies.counted(self._store, name)

    async def invite(self, invitation: Invitation, key: str, mqtt_hash: str) -> Worker:
        """An invitation that was not used is replaced."""
        name = invitation.name
        if name.casefold() == self._jobs.host.casefold():
            raise Conflict(f"{name} is the gateway's own machine; choose another name")

        def insert(tx: Tx) -> Worker:
            tx.run("DELETE FROM workers WHERE name = ? COLLATE NOCASE AND state = 'invited'", name)
            if _select(tx, "name = ? COLLATE NOCASE", name):
                raise Conflict(
                    f"{name} has joined already; `gateway worker revoke {name}` first, or choose another name"
                )
            if tx.value("SELECT count(*) FROM workers") >= MAX_WORKERS:
                raise Conflict(f"there are {MAX_WORKERS} workers already; revoke one")
            worker = Worker(name, "invited", tx.now, invitation.scope, mqtt_hash, key, None, WorkerOffer())
            tx.insert("workers", vars(worker) | {"offer": "{}"})
            tx.emit(WORKER_CHANGED.about(name, worker.public()))
            return worker

        return await self._store.write(insert)

    async def join(self, name: str, key: str) -> None:
        """Saying the same again is harmless."""

        def accept(tx: Tx) -> None:
            worker = _named(tx, name)
            if worker.key == key:
                return
            if worker.key:
                raise Forbidden(f"this invitation was used; `gateway worker revoke {name}`, and invite it again")
            if tx.now - worker.since > INVITATION_S:
                raise Forbidden(f"this invitation is over a day old; make another with `gateway worker invite {name}`")
            self._save(tx, replace(worker, key=key, state="offline", since=tx.now))

        await self._store.write(accept)

    async def revoke(self, name: str) -> None:
        def delete(tx: Tx) -> None:
            _named(tx, name)
            mirror.lose(tx, name, f"{name} was revoked", self._sessions.settings, is_final=True)
            remote_attempts.abandon(tx, self._jobs.lifecycle, name)
            tx.run("DELETE FROM workers WHERE name = ?", name)
            tx.run("DELETE FROM quotas WHERE host = ?", name)
            tx.emit(WORKER_REVOKED.about(name, {"name": name}))
            self._enlist(tx)

        await self._store.write(delete)

    async def apply_snapshot(self, name: str, snapshot: Snapshot) -> None:
        """It is online from its first snapshot on, so that no light rests on an older one."""

        def record(tx: Tx) -> None:
            worker = _named(tx, name)
            if worker.state != "online" or worker.offer != snapshot.offer:
                since = worker.since if worker.state == "online" else tx.now
                self._save(tx, replace(worker, state="online", since=since, offer=snapshot.offer))
            usage_copies.update(tx, name, snapshot)  # first, since a limit may take its end from a quota
            mirror.update(tx, name, snapshot, self._sessions.settings)
            usage_copies.update_limits(tx, name, snapshot)
            text_copies.update(tx, name, snapshot, self._sessions.settings)
            remote_prompts.update(tx, name, snapshot.prompts)

        with self._sessions.stale_overlay.about_host(name, f"{name} has news of its sessions"):
            await self._store.write(record)

    async def lose(self, name: str, evidence: str) -> None:
        def record(tx: Tx) -> None:
            for worker in _select(tx, "name = ? AND state = 'online'", name):
                self._save(tx, replace(worker, state="offline", since=tx.now))
                mirror.lose(tx, name, evidence, self._sessions.settings)

        with self._sessions.stale_overlay.about_host(name, evidence):
            await self._store.write(record)

    def _save(self, tx: Tx, worker: Worker) -> None:
        changes = (worker.state, worker.since, worker.key, worker.offer.model_dump_json())
        tx.run("UPDATE workers SET state = ?, since = ?, key = ?, offer = ? WHERE name = ?", *changes, worker.name)
        tx.emit(WORKER_CHANGED.about(worker.name, worker.public()))
        self._enlist(tx)

    def _enlist(self, reader: Reader) -> None:
        offers = {worker.name: worker.offer for worker in _select(reader, "state != 'invited'")}
        self._sessions.accounts.remote = {
            qualified(name, host): Account(host, *agent.account or (name, ""))
            for host, offer in offers.items()
            for name, agent in offer.agents.items()
        }
        self._jobs.set_offers(offers)


def _select(reader: Reader, where: str, *parameters: object) -> list[Worker]:
    return [Worker.from_row(row) for row in reader.all(f"SELECT * FROM workers WHERE {where}", *parameters)]


def _named(reader: Reader, name: str) -> Worker:
    for worker in _select(reader, "name = ?", name):
        return worker
    raise NotFound(f"there is no worker {name[:40]!r}; `gateway worker list` shows them")
