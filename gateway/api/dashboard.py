from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import APIRouter, Query
from sse_starlette import EventSourceResponse

from gateway.api.common import AnyToken, Gateway, Json, OwnerToken
from gateway.api.events import EventStream
from gateway.nodes.faces import Picture, Touch

router = APIRouter(prefix="/v1/faces")
MAX_WAIT_S = 30


@router.get("")
async def list_faces(
    gateway: Gateway,
    caller: AnyToken,
    seen: Annotated[str, Query(max_length=64, description="The `version` that the caller has")] = "",
    wait: Annotated[float, Query(ge=0, le=MAX_WAIT_S, description="Seconds to wait for another version")] = 0,
) -> Json:
    version, faces = await gateway.roster.faces.wait(gateway.store, seen, wait, for_owner=caller.may("owner"))
    return {"items": faces, "next": None, "version": version}


@router.post("/{node_id}/touch", status_code=202)
async def touch_node(node_id: str, body: Touch, gateway: Gateway, _: OwnerToken) -> Json:
    """It only moves a pin. What comes of that is for the firmware and the node's rules to say."""
    gateway.roster.faces.touch(node_id, body)
    return {"id": node_id, "control": body.control}


# These two are the emulator's own end.
@router.get("/{node_id}/touches", include_in_schema=False)
async def stream_touches(node_id: str, gateway: Gateway, _: OwnerToken) -> EventSourceResponse:
    node = gateway.roster.faces.emulated(node_id)

    async def messages() -> AsyncIterator[dict[str, str]]:
        with gateway.roster.faces.plug_in(node) as emulator:
            yield {"event": "ready"}
            async for touch in emulator.follow(gateway.store):
                yield {"data": touch.model_dump_json()}

    return EventStream(messages())


@router.put("/{node_id}", include_in_schema=False)
async def show_picture(node_id: str, body: Picture, gateway: Gateway, _: OwnerToken) -> Json:
    gateway.roster.faces.show(node_id, body)
    return {"id": node_id}
