"""What a CLI's package runs inside the gateway, or a worker, to reach its live sessions."""

from collections.abc import Callable, Coroutine, Sequence
from dataclasses import dataclass, field
from typing import Any

from gateway.home import Home
from host.desk.ask_service import Asks
from host.desk.prompts.senders import Sender
from host.desk.sessions.service import Sessions
from host.desk.watch import Probe


@dataclass(frozen=True)
class Desk:
    home: Home
    sessions: Sessions
    asks: Asks
    probe: Probe


@dataclass(frozen=True)
class Live:
    senders: Sequence[Sender] = ()  # best first
    loops: dict[str, Callable[[], Coroutine[Any, Any, None]]] = field(default_factory=dict)  # by a name for the log
