"""What a pane needs of the application."""

from collections.abc import Awaitable, Callable
from typing import Protocol

from gateway.client import Client, Json
from gateway.tui.unsent import Unsent


class Desk(Protocol):
    # When the key that is being handled came from the terminal, which a busy screen may hear of much later.
    key_at: float
    unsent: Unsent

    def say(self, text: str, style: str = "") -> None: ...
    def call(self, operation: Callable[[Client], Json]) -> Awaitable[Json]: ...
    def keep_unsent(self, text: str | None) -> None: ...

    def refuse_key(self) -> None:
        """The key did nothing, so those that follow it may be the start of a text."""
