"""What a worker does while a talk lasts. Each loop starts from what is on disk, so a new talk misses nothing."""

import asyncio
import json
import logging
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

from gateway.mqtt.workers import wire
from gateway.workers.uplink import Uplink
from host.base.errors import NotFound
from host.desk.ask_service import Asks
from host.desk.sessions.text_keeper import kept_s
from host.jobs import queries
from host.jobs.executor import Executor
from host.workers import snapshots, worker_prompts
from host.workers.messages import AttemptDetails, AttemptResult, Orders, PromptDetails, ResultMessage, SnapshotReply
from host.workers.worker_attempts import WorkerAttempts

OUTPUT_POLL_S = 0.25
OUTPUT_PIECE_BYTES = 256 * 1024
log = logging.getLogger(__name__)


class WorkerSync:
    def __init__(self, uplink: Uplink, attempts: WorkerAttempts, asks: Asks, executor: Executor) -> None:
        self._uplink, self._attempts, self._asks, self._executor = uplink, attempts, asks, executor
        self._store = attempts.sessions.store
        self._has_reported = asyncio.Event()
        self._offsets: dict[str, int] = {}

    async def report(self) -> None:
        own = self._attempts.sessions
        builder = snapshots.SnapshotBuilder(self._store, own.host)
        reply, told_at = await self._uplink.call("POST", "/worker/beat"), time.monotonic()
        while not self._store.closing:
            await own.text_keeper.mask()
            last_event = self._store.last_event
            heard = SnapshotReply.model_validate_json(reply)
            texts_kept_s = kept_s(own.settings) if heard.takes_texts else 0
            if snapshot := builder.news(self._attempts.offer(), texts_kept_s, heard.counted):
                reply = await self._uplink.call("PUT", "/worker/snapshot", snapshot.model_dump_json().encode())
                told_at = time.monotonic()
                self._has_reported.set()
                continue
            if time.monotonic() - told_at >= wire.BEAT_S:
                reply, told_at = await self._uplink.call("POST", "/worker/beat"), time.monotonic()
                continue
            await self._store.wait_past(last_event, told_at + wire.BEAT_S - time.monotonic())

    async def follow_orders(self) -> None:
        await self._has_reported.wait()
        orders = Orders()
        while True:
            reply = await self._uplink.call("POST", "/worker/orders", orders.model_dump_json().encode())
            orders = Orders.model_validate_json(reply)
            for ask_id, closure in orders.closures.items():
                await snapshots.close(self._asks, ask_id, closure)
            for prompt_id, is_taken_back in orders.prompts.items():
                await self._take_prompt(prompt_id, is_taken_back)
            for wanted in orders.assignments:
                if not queries.has_attempt(self._store, wanted.job, wanted.number):
                    with suppress(NotFound):  # it was given up meanwhile
                        reply = await self._uplink.call("GET", _address(wanted.job, wanted.number))
                        details = AttemptDetails.model_validate_json(reply)
                        await self._store.write(partial(self._attempts.take, details=details))
            await self._store.write(partial(self._attempts.apply_assignments, assignments=orders.assignments))

    async def _take_prompt(self, prompt_id: str, is_taken_back: bool) -> None:
        if worker_prompts.is_new(self._store, prompt_id):
            with suppress(NotFound):  # it was closed meanwhile
                reply = await self._uplink.call("POST", f"/worker/prompts/{prompt_id}")
                details, host = PromptDetails.model_validate_json(reply), self._asks.sessions.host
                await self._store.write(lambda tx: worker_prompts.take(tx, host, prompt_id, details, is_taken_back))
        elif is_taken_back:
            await self._store.write(lambda tx: worker_prompts.take_back(tx, prompt_id))

    async def deliver(self) -> None:
        await self._has_reported.wait()
        while not self._store.closing:
            last_event, undelivered = self._store.last_event, self._attempts.undelivered(self._store)
            for (job_id, number), result in undelivered.items():
                await self._deliver(job_id, number, result)
            await self._store.wait_past(last_event, OUTPUT_POLL_S if undelivered else None)

    async def _deliver(self, job_id: str, number: int, result: AttemptResult | None) -> None:
        """The output goes first, so that a reader who sees the end has all of it."""
        address, spool = _address(job_id, number), self._executor.spool(job_id, number)
        try:
            for file in (spool.stdout, spool.stderr):
                await self._send_output(f"{address}/{file.name}", file)
            if result:
                delivery = ResultMessage(sent_at=self._store.clock(), result=result)
                await self._uplink.call("PUT", f"{address}/result", delivery.model_dump_json().encode())
        except NotFound:
            if result:
                log.info("the gateway does not wait for job %s (any more); its output is in %s", job_id, spool.folder)
        if result:
            await self._store.write(lambda tx: self._attempts.mark_delivered(tx, job_id, number))
            self._offsets = {key: offset for key, offset in self._offsets.items() if not key.startswith(f"{address}/")}

    async def _send_output(self, address: str, file: Path) -> None:
        """The first piece is empty: it tells the gateway that the attempt is here, and asks how much it has."""
        piece = b""
        while address not in self._offsets or (piece := _read(file, self._offsets[address])):
            reply = await self._uplink.call("PUT", f"{address}?offset={self._offsets.get(address, 0)}", piece)
            self._offsets[address] = json.loads(reply)["next"]


def _address(job_id: str, number: int) -> str:
    return f"/worker/attempts/{job_id}/{number}"


def _read(file: Path, offset: int) -> bytes:
    try:
        with file.open("rb") as opened:
            opened.seek(offset)
            return opened.read(OUTPUT_PIECE_BYTES)
    except FileNotFoundError:
        return b""
