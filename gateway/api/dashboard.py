"""What only the dashboard shows: the timeline, how each node looks, and Markdown."""

import asyncio
from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import Query
from pydantic import Field
from sse_starlette import EventSourceResponse

from gateway.api.common import AnyToken, Gateway, Json, OwnerToken, create_router
from gateway.api.events import EventStream
from gateway.nodes.previews import Picture, Touch
from gateway.replies import FaceList, Touched
from gateway.web import markdown
from host.base.inputs import Input
from host.base.limits import MAX_ASK_DETAIL_CHARS
from host.desk import timeline
from host.jobs import queries
from host.replies.desk import Timeline

router = create_router("Dashboard")
MAX_WAIT_S = 30


class MarkdownText(Input):
    # A mask can be longer than the secret that it hides.
    text: Annotated[str, Field(max_length=2 * MAX_ASK_DETAIL_CHARS)]


@router.get("/v1/timeline")
async def get_timeline(
    gateway: Gateway, _: AnyToken, hours: Annotated[float, Query(gt=0, le=timeline.MAX_HOURS)] = 1
) -> Timeline:
    """Tell each session's states over the last hours."""
    return await timeline.read(gateway.store, hours, queries.ran_until)


@router.get("/v1/faces")
async def list_faces(
    gateway: Gateway,
    caller: AnyToken,
    seen: Annotated[str, Query(max_length=64, description="The `version` that the caller has")] = "",
    wait: Annotated[float, Query(ge=0, le=MAX_WAIT_S, description="Seconds to wait for another version")] = 0,
) -> FaceList:
    """Tell what each node's lights and screen show."""
    version, previews = await gateway.online_nodes.previews.wait(
        gateway.store, seen, wait, for_owner=caller.may("owner")
    )
    return {"items": previews, "next": None, "version": version}


@router.post("/v1/faces/{node_id}/touch", status_code=202)
async def touch_node(node_id: str, body: Touch, gateway: Gateway, _: OwnerToken) -> Touched:
    """Work a button or the sensor of an emulated node.

    It only moves a pin. What comes of that is for the firmware and the node's rules to say.
    """
    gateway.online_nodes.previews.touch(node_id, body)
    return {"id": node_id, "control": body.control}


# These two are the emulator's own end.
@router.get("/v1/faces/{node_id}/touches", include_in_schema=False)
async def stream_touches(node_id: str, gateway: Gateway, _: OwnerToken) -> EventSourceResponse:
    node = gateway.online_nodes.previews.emulated(node_id)

    async def messages() -> AsyncIterator[dict[str, str]]:
        with gateway.online_nodes.previews.plug_in(node) as emulator:
            yield {"event": "ready"}
            async for touch in emulator.follow(gateway.store):
                yield {"data": touch.model_dump_json()}

    return EventStream(messages())


@router.put("/v1/faces/{node_id}", include_in_schema=False)
async def show_picture(node_id: str, body: Picture, gateway: Gateway, _: OwnerToken) -> Json:
    gateway.online_nodes.previews.show(node_id, body)
    return {"id": node_id}


@router.post("/dashboard/markdown", include_in_schema=False)
async def parse_markdown(body: MarkdownText, _: OwnerToken) -> Json:
    """The page sends the text, so that what it draws is the very text that it holds."""
    return {"nodes": await asyncio.to_thread(markdown.parse, body.text)}
