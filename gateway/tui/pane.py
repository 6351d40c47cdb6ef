"""What the panes whose keys act have in common: what they need of the application, and their footer."""

from collections.abc import Awaitable, Callable
from typing import Protocol, TypeVar

from textual.widget import Widget

from gateway.client import Client
from gateway.tui.unsent import Unsent

T = TypeVar("T")


class PaneHost(Protocol):
    # When the key that is being handled came from the terminal, which a busy screen may hear of much later.
    key_at: float
    unsent: Unsent

    def say(self, text: str, style: str = "") -> None: ...
    def call(self, operation: Callable[[Client], T]) -> Awaitable[T]: ...
    def keep_unsent(self, text: str | None) -> None: ...
    async def open_session(self, session_id: str) -> None: ...
    def make_room(self) -> None: ...

    def refuse_key(self) -> None:
        """The key did nothing, so those that follow it may be the start of a text."""


class KeyFooter(Widget):
    """Textual keeps every footer that it has ever built, so one is built only when the keys on offer change."""

    _on_offer: list[bool | None] | None = None

    def offer_keys(self) -> None:
        on_offer = [self.check_action(binding.action.partition("(")[0], ()) for _, binding in self._bindings]
        if on_offer != self._on_offer:
            self._on_offer = on_offer
            self.refresh_bindings()
