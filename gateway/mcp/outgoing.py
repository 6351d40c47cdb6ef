"""Tells a call when its result has left this process, since only then may a message count as read."""

import asyncio
import logging
import secrets

from gateway.mcp.tool import ToolCall
from host.base.errors import AndonError

# The SDK drops the result of a call that is cancelled at the last moment, and tells nobody.
PATIENCE_S = 30
log = logging.getLogger(__name__)


class SentResults:
    """The transport shows it all that it writes."""

    def __init__(self) -> None:
        self._calls: dict[str, ToolCall] = {}

    def follow(self, call: ToolCall) -> dict[str, str] | None:
        """Return the metadata by which the call's result will be recognised."""
        if not call.on_sent:
            call.held.close()
            return None
        mark = secrets.token_hex(16)
        self._calls[mark] = call
        asyncio.get_running_loop().call_later(PATIENCE_S, self._give_up, mark)
        return {"andon/handover": mark}

    async def wrote(self, data: bytes) -> None:
        for call in [self._calls.pop(mark) for mark in list(self._calls) if mark.encode() in data]:
            await asyncio.shield(asyncio.get_running_loop().run_in_executor(None, _finish, call))

    def close(self) -> None:
        for mark in list(self._calls):
            self._give_up(mark)

    def _give_up(self, mark: str) -> None:
        if call := self._calls.pop(mark, None):
            call.held.close()


def _finish(call: ToolCall) -> None:
    assert call.on_sent
    with call.held:
        try:
            call.on_sent()
        except AndonError as error:
            log.warning("messages were handed over, and stay unread: %s", error)
