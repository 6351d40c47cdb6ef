import json
import secrets
from collections.abc import AsyncIterator
from typing import Annotated, Literal

from fastapi.responses import StreamingResponse
from pydantic import Field

from gateway.api.common import AnyToken, Gateway, OwnerToken, Paged, content, create_router, listing
from gateway.home import new_secret
from gateway.mqtt.access import hash_password
from gateway.nodes import release
from gateway.replies import UpdateStep
from host.base.errors import AndonError
from host.base.inputs import Input
from host.desk.nodes import NodeSettings, Pairing
from host.replies import Listing, reply_from
from host.replies.desk import Commanded, Event, Node, PairedNode, Removed

router = create_router("Nodes", prefix="/v1/nodes")
ModulePath = Annotated[str, Field(pattern=release.MODULE_PATH)]


class Update(Input):
    sources: dict[ModulePath, Annotated[str, Field(max_length=release.MAX_FILE_BYTES)]] | None = Field(
        None, description="The modules, by path. Default: this gateway's own firmware"
    )
    force: bool = False


@router.get("")
async def list_nodes(window: Paged, gateway: Gateway, _: AnyToken) -> Listing[Node]:
    """List the nodes."""
    return listing(gateway.nodes.page(window), gateway.online_nodes.describe)


@router.post("", status_code=201)
async def pair_node(body: Pairing, gateway: Gateway, _: OwnerToken) -> PairedNode:
    """Pair a node.

    The reply holds the node's secrets, this once.
    """
    password = new_secret()
    node = await gateway.nodes.pair(body, secrets.token_hex(32), hash_password(password))
    await gateway.online_nodes.lose(node.id, "paired anew")
    gateway.broker.apply_logins()
    return reply_from(PairedNode, node, password=password)


@router.get("/{node_id}")
async def get_node(node_id: str, gateway: Gateway, _: AnyToken) -> Node:
    """Get a node."""
    return gateway.online_nodes.describe(gateway.nodes.get(node_id))


@router.patch("/{node_id}")
async def configure_node(node_id: str, body: NodeSettings, gateway: Gateway, _: OwnerToken) -> Node:
    """Change a node's settings."""
    return gateway.online_nodes.describe(await gateway.nodes.configure(node_id, body))


@router.delete("/{node_id}")
async def remove_node(node_id: str, gateway: Gateway, _: OwnerToken) -> Removed:
    """Remove a node and its login."""
    await gateway.nodes.remove(node_id)
    await gateway.online_nodes.lose(node_id, "removed")
    gateway.broker.apply_logins()
    return {"removed": node_id}


@router.get("/{node_id}/logs")
async def node_logs(node_id: str, window: Paged, gateway: Gateway, _: AnyToken) -> Listing[Event]:
    """List a node's events, newest first."""
    return listing(gateway.nodes.history(node_id, window), lambda event: reply_from(Event, event._asdict()))


@router.post("/{node_id}/update", responses={200: content("application/jsonl")})
async def update_node(node_id: str, body: Update, gateway: Gateway, _: OwnerToken) -> StreamingResponse:
    """Update a node's firmware.

    Streams lines of JSON: `progress` as it goes, and last `done` or `error`.
    """
    gateway.online_nodes.connection(node_id)
    files = release.slot_files(body.sources or release.read_sources(gateway.nodes.get(node_id).kind))

    async def lines() -> AsyncIterator[str]:
        try:
            async for step in gateway.updates.run(node_id, files, body.force):
                yield json.dumps(UpdateStep(progress=step)) + "\n"
        except AndonError as error:
            yield json.dumps(UpdateStep(error=str(error))) + "\n"
        else:
            yield json.dumps(UpdateStep(done=release.version_of(files))) + "\n"

    return StreamingResponse(lines(), media_type="application/jsonl")


@router.post("/{node_id}/{command}")
async def command_node(
    node_id: str, command: Literal["identify", "reboot"], gateway: Gateway, _: OwnerToken
) -> Commanded:
    """Blink or reboot a node."""
    await gateway.online_nodes.connection(node_id).command(command)
    return {"id": node_id, "command": command}
