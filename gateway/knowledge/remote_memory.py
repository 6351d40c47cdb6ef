"""The memory on a worker: the gateway's, reached through the worker's own port."""

from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from gateway.client import Client, Json
from gateway.client.memory import MAX_QUERY_CHARS
from gateway.home import Home
from memory import Entry, Filter, Hit, Memory, NewEntry, Results
from memory.entries import EVERYTHING
from memory.store import WRITE_BATCH, Progress

MAX_IMPORT_BYTES = 4 * 1024 * 1024


class RemoteMemory(Memory):
    """It has no model of its own: the gateway indexes and searches."""

    def __init__(self, home: Home) -> None:
        super().__init__(home.memory_db)
        self._home = home

    def add(self, new: NewEntry, *, key: str | None = None) -> Entry:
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

    def entries(self, where: Filter = EVERYTHING, *, limit: int = 100, cursor: int | None = None) -> Results[Entry]:
        page = self._page("/v1/memory", where, limit=limit, cursor=cursor)
        return Results(map(_entry, page["items"]), page["next"] and int(page["next"]))

    def batches(self, where: Filter = EVERYTHING) -> Iterator[list[Entry]]:
        with self._gateway() as gateway:
            entries = map(_entry, gateway.export_memory(**where.model_dump(mode="json")))
            while batch := list(islice(entries, WRITE_BATCH)):
                yield batch

    def search(self, query: str, where: Filter = EVERYTHING, *, limit: int = 10, offset: int = 0) -> Results[Hit]:
        page = self._page("/v1/memory/search", where, q=query[:MAX_QUERY_CHARS], limit=limit, cursor=offset)
        hits = (Hit(_entry(item), item["score"], item["why"], tuple(item["matched"])) for item in page["items"])
        return Results(hits, page["next"] and int(page["next"]), page["notice"])

    def forget(self, *entry_ids: str) -> None:
        with self._gateway(self._home.owner_token) as gateway:
            for entry_id in entry_ids:  # so that one wrong id removes nothing
                gateway.memory_entry(entry_id)
            for entry_id in entry_ids:
                gateway.forget(entry_id)

    def _page(self, path: str, where: Filter, **query: Any) -> Json:
        with self._gateway() as gateway:
            return gateway.request("GET", path, **where.model_dump(mode="json"), **query)

    def _gateway(self, token_file: Path | None = None) -> Client:
        return Client(token=self._home.token_for_call(token_file or self._home.agent_token), home=self._home)


def _entry(item: Json) -> Entry:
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
