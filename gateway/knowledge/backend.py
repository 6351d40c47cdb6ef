"""What the commands and the tools may ask of memory on any machine. For more, they check that it is a `Memory`."""

from collections.abc import Iterable, Iterator
from typing import Protocol

from gateway.home import Home
from memory import EmbeddingModel, Entry, Filter, Hit, Memory, NewEntry, Results
from memory.store import Progress


class MemoryBackend(Protocol):
    def add(self, new: NewEntry) -> Entry: ...
    def add_all(self, entries: Iterable[NewEntry], progress: Progress | None = None) -> int: ...
    def get(self, entry_id: str) -> Entry: ...
    def history(self, entry_id: str) -> list[Entry]: ...
    def entries(self, where: Filter, *, limit: int, cursor: int | None = None) -> Results[Entry]: ...
    def batches(self, where: Filter) -> Iterator[list[Entry]]: ...
    def search(self, query: str, where: Filter, *, limit: int, offset: int = 0) -> Results[Hit]: ...
    def forget(self, *entry_ids: str) -> None: ...


def memory_of(home: Home, model: EmbeddingModel | None = None) -> MemoryBackend:
    if home.worker_login.exists():
        from gateway.knowledge.remote_memory import RemoteMemory

        return RemoteMemory(home)
    return Memory(home.memory_db, model)
