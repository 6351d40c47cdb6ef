import asyncio
import io
from typing import Annotated

from fastapi import Query, Request
from fastapi.responses import StreamingResponse
from pydantic import Field

from gateway.api.common import AgentToken, AnyToken, Gateway, OwnerToken, content, create_router, listing
from host.base import projects
from host.base.inputs import Folder, Input, Name
from host.jobs import untrusted
from host.knowledge import views
from host.knowledge.service import as_page, import_report, read_import
from host.replies import Listing, reply_from
from host.replies import memory as replies
from host.store.sql import PageRequest
from memory import Filter, NewEntry, to_line
from memory.entries import Label, ProjectId

router = create_router("Memory", prefix="/v1/memory")


class Browse(Filter):
    limit: Annotated[int, Field(ge=1, le=1000)] = 100
    cursor: Annotated[int, Field(ge=0, lt=2**62)] | None = None

    @property
    def window(self) -> PageRequest:
        return PageRequest(self.limit, self.cursor)


class Search(Browse):
    q: str
    limit: Annotated[int, Field(ge=1, le=1000)] = 10


class Export(Filter):
    superseded: bool = True


class Task(Input):
    prompt: str
    cwd: Folder | None = None


class Whereabouts(Input):
    """Only the machine that has a folder can tell which project it is in."""

    project: Label | None = None
    project_id: ProjectId | None = None


class Met(Input):
    project: Label
    project_id: ProjectId


class Reader(Input):
    job: Name


@router.post("", status_code=201)
async def add_entry(body: NewEntry, gateway: Gateway, caller: AgentToken) -> replies.Entry:
    """Remember an entry."""
    new = body.model_copy(update={"author": body.author or caller.name})
    entry = views.public(await gateway.memory.add(new, worker=caller.worker))
    if caller.worker and not body.project_id:  # a worker of 0.1.0 refuses a field that it does not know
        del entry["project_id"]  # type: ignore[misc]
    return entry


@router.get("")
async def list_entries(wanted: Annotated[Browse, Query()], gateway: Gateway, _: AnyToken) -> Listing[replies.Entry]:
    """List entries."""
    return listing(await gateway.memory.entries(wanted.window, wanted), views.public)


@router.get("/search")
async def search_entries(wanted: Annotated[Search, Query()], gateway: Gateway, _: AnyToken) -> replies.HitList:
    """Search entries by words and meaning."""
    hits = await gateway.memory.search(wanted.q, wanted.window, wanted)
    return {**listing(as_page(hits), views.found), "notice": hits.notice}


@router.post("/context")
async def preview_context(
    task: Task, seen: Annotated[Whereabouts, Query()], gateway: Gateway, caller: AnyToken
) -> replies.Context:
    """Preview what a job would be told."""
    project = None
    if seen.project and seen.project_id:
        project = await asyncio.to_thread(projects.with_id, seen.project_id, seen.project)
    if task.cwd and caller.worker and caller.name == f"worker@{caller.worker}":
        context = await gateway.memory.context_for_job(task.prompt, task.cwd, project, caller.worker)
    else:
        context = await gateway.memory.preview(task.prompt, task.cwd, project, caller.worker)
    return reply_from(replies.Context, context)


@router.post("/projects")
async def meet_project(met: Met, gateway: Gateway, _: AgentToken) -> replies.KnownProject:
    """Make a project known."""
    await gateway.memory.meet(await asyncio.to_thread(projects.with_id, met.project_id, met.project))
    return reply_from(replies.KnownProject, met)


@router.post("/untrusted-readers")
async def mark_reader(reader: Reader, gateway: Gateway, _: AgentToken) -> replies.UntrustedReader:
    """Mark a job as untrusted."""
    await gateway.store.write(lambda tx: untrusted.mark(tx, reader.job))
    return {"job": reader.job}


@router.post("/import", openapi_extra={"requestBody": content("application/jsonl") | {"required": True}})
async def import_entries(
    request: Request, gateway: Gateway, caller: AgentToken, skip_bad: bool = False
) -> replies.Imported:
    """Import entries from JSON Lines."""
    reading = await asyncio.to_thread(read_import, io.BytesIO(await request.body()), skip_bad)
    return import_report(reading, await gateway.memory.add_all(reading.entries, caller.worker))


@router.get("/export", responses={200: content("application/jsonl")})
async def export_entries(wanted: Annotated[Export, Query()], gateway: Gateway, _: AnyToken) -> StreamingResponse:
    """Export entries as JSON Lines."""
    await gateway.memory.entries(PageRequest(1))  # a memory that cannot be read is an error, and no empty export
    batches = ("".join(f"{to_line(entry)}\n" for entry in batch) async for batch in gateway.memory.batches(wanted))
    return StreamingResponse(batches, media_type="application/jsonl")


@router.get("/{entry_id}")
async def show_entry(entry_id: str, gateway: Gateway, _: AnyToken) -> replies.EntryWithHistory:
    """Get an entry with its history."""
    history = await gateway.memory.history(entry_id)
    return views.with_history(await gateway.memory.get(entry_id), history)


@router.delete("/{entry_id}")
async def forget_entry(entry_id: str, gateway: Gateway, _: OwnerToken) -> replies.Forgotten:
    """Forget an entry."""
    whole_id = (await gateway.memory.get(entry_id)).id
    await gateway.memory.forget(whole_id)
    return {"forgotten": [whole_id]}
