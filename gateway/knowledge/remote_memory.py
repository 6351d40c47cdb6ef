"""The memory on a worker: the gateway's, reached through the worker's own port."""

from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from gateway.client import Client
from gateway.home import Home
from host.replies import memory as replies
from memory import Entry, Filter, Hit, NewEntry, Results
from memory.store import WRITE_BATCH, Progress

MAX_IMPORT_BYTES = 4 * 1024 * 1024


class RemoteMemory:
    """It has no model of its own: the gateway indexes and searches."""

    def __init__(self, home: Home) -> None:
        self._home = home

    def add(self, new: NewEntry) -> Entry:
        with self._gateway() as gateway:
            return _entry(gateway.remember(**new.model_dump(mode="json", exclude_none=True)))

    def add_all(self, entries: Iterable[NewEntry], progress: Progress | None = None) -> int:
        added = done = 0
        with self._gateway() as gateway:
            for lines in _in_requests(entries):
                added, done = added + gateway.import_memory(b"\n".join(lines))["added"], done + len(lines)
                if progress:
                    progress(done)
        return added

    def get(self, entry_id: str) -> Entry:
        with self._gateway() as gateway:
            return _entry(gateway.memory_entry(entry_id))

    def history(self, entry_id: str) -> list[Entry]:
        with self._gateway() as gateway:
            return [*map(_entry, gateway.memory_entry(entry_id)["history"])]

    def entries(self, where: Filter, *, limit: int, cursor: int | None = None) -> Results[Entry]:
        with self._gateway() as gateway:
            page = gateway.list_memory(limit, cursor=cursor, **where.model_dump(mode="json")).page()
        return Results(map(_entry, page["items"]), int(page["next"]) if page["next"] else None)

    def batches(self, where: Filter) -> Iterator[list[Entry]]:
        with self._gateway() as gateway:
            entries = map(_entry, gateway.export_memory(**where.model_dump(mode="json")))
            while batch := list(islice(entries, WRITE_BATCH)):
                yield batch

    def search(self, query: str, where: Filter, *, limit: int, offset: int = 0) -> Results[Hit]:
        with self._gateway() as gateway:
            page = gateway.search_memory_page(query, limit, cursor=offset, **where.model_dump(mode="json"))
        hits = (Hit(_entry(item), item["score"], item["why"], tuple(item["matched"])) for item in page["items"])
        return Results(hits, int(page["next"]) if page["next"] else None, page["notice"])

    def forget(self, *entry_ids: str) -> None:
        with self._gateway(self._home.owner_token) as gateway:
            for entry_id in entry_ids:  # so that one wrong id removes nothing
                gateway.memory_entry(entry_id)
            for entry_id in entry_ids:
                gateway.forget(entry_id)

    def _gateway(self, token_file: Path | None = None) -> Client:
        return Client(token=self._home.token_for_call(token_file or self._home.agent_token), home=self._home)


def _entry(item: replies.Entry) -> Entry:
    return Entry.model_validate(item, extra="ignore")


def _in_requests(entries: Iterable[NewEntry]) -> Iterator[list[bytes]]:
    lines: list[bytes] = []
    size = 0
    for entry in entries:
        lines.append(entry.model_dump_json(exclude_none=True).encode())
        size += len(lines[-1])
        if size >= MAX_IMPORT_BYTES or len(lines) >= WRITE_BATCH:
            yield lines
            lines, size = [], 0
    if lines:
        yield lines
