"""Sends a node new firmware, and sees whether it comes back with it."""

import base64
from collections.abc import AsyncIterator, Mapping

from gateway.nodes import release
from gateway.nodes.messages import Beat
from gateway.nodes.online import OnlineNodes
from host.base.errors import Conflict, Unavailable
from host.store.database import Store

# A node holds several copies of a message while it checks and decodes it.
CHUNK_BYTES = 1024
# A trial lasts 45 s, and then the old firmware must boot and connect.
OUTCOME_TIMEOUT_S = 120


class FirmwareUpdater:
    def __init__(self, store: Store, online_nodes: OnlineNodes) -> None:
        self._store, self._online_nodes = store, online_nodes
        self._under_way: set[str] = set()

    async def run(self, node_id: str, files: Mapping[str, bytes], force: bool) -> AsyncIterator[str]:
        """Yield progress. Ending without an error means that the node runs these files and has kept them."""
        connection, version = self._online_nodes.connection(node_id), release.version_of(files)
        if node_id in self._under_way:
            raise Conflict(f"{node_id} is being updated already; wait for that to end")
        last = connection.beat
        if last and last.firmware == version and not (force or last.safe_mode or last.on_trial):
            yield f"{node_id} runs {version} already"
            return
        self._under_way.add(node_id)
        try:
            await connection.command("update_begin")
            for number, (path, content) in enumerate(files.items(), 1):
                yield f"Sending {path} ({number} of {len(files)})"
                for offset in range(0, len(content) or 1, CHUNK_BYTES):
                    data = base64.b64encode(content[offset : offset + CHUNK_BYTES]).decode()
                    await connection.command("update_write", path=path, offset=offset, data=data)
            await connection.command("update_commit", digest=release.digest(files))
            yield f"{node_id} restarts to try {version}"

            def settled_beat() -> Beat | None:
                now = self._online_nodes.online.get(node_id)
                return now.beat if now and now is not connection and now.beat and not now.beat.on_trial else None

            beat = await self._store.wait_until(settled_beat, bool, OUTCOME_TIMEOUT_S)
        finally:
            self._under_way.discard(node_id)
        if not beat:
            raise Unavailable(f"{node_id} has not come back; check its power and Wi-Fi, then `gateway node list`")
        if beat.rolled_back or beat.firmware != version:
            raise Unavailable(
                f"{version} did not come online, so {node_id} rolled back to {beat.firmware};"
                f" `gateway node logs {node_id}` may say why"
            )
        yield f"{node_id} runs {version}"
