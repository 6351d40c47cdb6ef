from __future__ import annotations

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from gateway.client.connection import Connection, Items, segment

if TYPE_CHECKING:
    from host.replies.memory import (
        Context,
        Entry,
        EntryWithHistory,
        Hit,
        HitList,
        Imported,
        KnownProject,
        UntrustedReader,
    )

# Percent-encoded, this much of any script still fits in a URL.
MAX_QUERY_CHARS = 5000


class MemoryCalls(Connection):
    """`where` takes `kind`, `author`, `project`, `topic`, `thread`, `tag`, `since`, `until` and `superseded`."""

    def remember(self, text: str = "", **fields: Any) -> Entry:
        """A fact may give `subject`, `predicate` and `object` in place of a text."""
        return self.request("POST", "/v1/memory", {"text": text, **fields})

    def search_memory(self, query: str, limit: int = 10, **where: Any) -> list[Hit]:
        return self.search_memory_page(query, limit, **where)["items"]

    def search_memory_page(self, query: str, limit: int = 10, **where: Any) -> HitList:
        """With the `next` cursor, and a `notice` if the search could not go by meaning."""
        return self.request("GET", "/v1/memory/search", q=query[:MAX_QUERY_CHARS], limit=limit, **where)

    def list_memory(self, limit: int = 100, **where: Any) -> Items[Entry]:
        return self._list("/v1/memory", limit=limit, **where)

    def memory_entry(self, entry_id: str) -> EntryWithHistory:
        return self.request("GET", f"/v1/memory/{segment(entry_id)}")

    def forget(self, entry_id: str) -> None:
        self.request("DELETE", f"/v1/memory/{segment(entry_id)}")

    def memory_context(self, prompt: str, cwd: str | None = None, **project: Any) -> Context:
        """What a job in `cwd` would be told: its `text`, and the `entries` and `skills` in that."""
        return self.request("POST", "/v1/memory/context", {"prompt": prompt, "cwd": cwd}, **project)

    def import_memory(self, lines: bytes, *, skip_bad: bool = False) -> Imported:
        """Takes up to 8 MiB of JSON Lines."""
        headers = {"Content-Type": "application/jsonl"}
        return self.request("POST", "/v1/memory/import", lines, headers=headers, skip_bad=skip_bad)

    def export_memory(self, **where: Any) -> Iterator[Entry]:
        return map(json.loads, self.lines("GET", "/v1/memory/export", **where))

    def meet_project(self, project: str, project_id: str) -> KnownProject:
        return self.request("POST", "/v1/memory/projects", {"project": project, "project_id": project_id})

    def mark_untrusted(self, job_id: str) -> UntrustedReader:
        """Say that a job has read untrusted entries."""
        return self.request("POST", "/v1/memory/untrusted-readers", {"job": job_id})
