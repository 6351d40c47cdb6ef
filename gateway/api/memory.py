import asyncio
import io
from dataclasses import asdict
from typing import Annotated

from fastapi import APIRouter, Query, Request
from fastapi.responses import StreamingResponse
from pydantic import Field

from gateway.api.common import AgentToken, AnyToken, Gateway, Json, OwnerToken, listing
from host import projects, untrusted_jobs
from host.inputs import Folder, Input, Name
from host.remembering import as_page, import_report, read_import
from host.store.sql import Window
from memory import Entry, Filter, Hit, NewEntry, to_line
from memory.entries import Label, ProjectId

router = APIRouter(prefix="/v1/memory")


class Listing(Filter):
    limit: Annotated[int, Field(ge=1, le=1000)] = 100
    cursor: Annotated[int, Field(ge=0, lt=2**62)] | None = None

    @property
    def window(self) -> Window:
        return Window(self.limit, self.cursor)


class Search(Listing):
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
async def add_entry(body: NewEntry, gateway: Gateway, caller: AgentToken) -> Json:
    new = body.model_copy(update={"author": body.author or caller.name})
    entry = (await gateway.memory.add(new, worker=caller.worker)).public()
    if caller.worker and not body.project_id:  # a worker of 0.1.0 refuses a field that it does not know
        del entry["project_id"]
    return entry


@router.get("")
async def list_entries(wanted: Annotated[Listing, Query()], gateway: Gateway, _: AnyToken) -> Json:
    return listing(await gateway.memory.entries(wanted.window, wanted), Entry.public)


@router.get("/search")
async def search_entries(wanted: Annotated[Search, Query()], gateway: Gateway, _: AnyToken) -> Json:
    hits = await gateway.memory.search(wanted.q, wanted.window, wanted)
    return listing(as_page(hits), Hit.public) | {"notice": hits.notice}


@router.post("/context")
async def preview_context(
    task: Task, seen: Annotated[Whereabouts, Query()], gateway: Gateway, caller: AnyToken
) -> Json:
    project = None
    if seen.project and seen.project_id:
        project = await asyncio.to_thread(projects.with_id, seen.project_id, seen.project)
    if task.cwd and caller.worker and caller.name == f"worker@{caller.worker}":
        return asdict(await gateway.memory.context_for_job(task.prompt, task.cwd, project, caller.worker))
    return asdict(await gateway.memory.preview(task.prompt, task.cwd, project, caller.worker))


@router.post("/projects")
async def meet_project(met: Met, gateway: Gateway, _: AgentToken) -> Json:
    await gateway.memory.meet(await asyncio.to_thread(projects.with_id, met.project_id, met.project))
    return met.model_dump()


@router.post("/untrusted-readers")
async def mark_reader(reader: Reader, gateway: Gateway, _: AgentToken) -> Json:
    await gateway.store.write(lambda tx: untrusted_jobs.mark(tx, reader.job))
    return reader.model_dump()


@router.post("/import")
async def import_entries(request: Request, gateway: Gateway, caller: AgentToken, skip_bad: bool = False) -> Json:
    reading = await asyncio.to_thread(read_import, io.BytesIO(await request.body()), skip_bad)
    return import_report(reading, await gateway.memory.add_all(reading.entries, caller.worker))


@router.get("/export")
async def export_entries(wanted: Annotated[Export, Query()], gateway: Gateway, _: AnyToken) -> StreamingResponse:
    await gateway.memory.entries(Window(1))  # a memory that cannot be read is an error, and no empty export
    batches = ("".join(f"{to_line(entry)}\n" for entry in batch) async for batch in gateway.memory.batches(wanted))
    return StreamingResponse(batches, media_type="application/jsonl")


@router.get("/{entry_id}")
async def show_entry(entry_id: str, gateway: Gateway, _: AnyToken) -> Json:
    history = [entry.public() for entry in await gateway.memory.history(entry_id)]
    return (await gateway.memory.get(entry_id)).public() | {"history": history}


@router.delete("/{entry_id}")
async def forget_entry(entry_id: str, gateway: Gateway, _: OwnerToken) -> Json:
    await gateway.memory.forget(entry_id)
    return {"forgotten": [entry_id]}
