"""What each node shows now, for the dashboard, and presses from there on an emulated node's buttons.

An emulator tells what its own pixels and screen show. Of a real board, only the last frame that it was sent is known.
"""

import asyncio
import hashlib
import json
import time
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Annotated

from pydantic import Field

from gateway.nodes.connection import NodeConnection
from gateway.replies import Control, Face
from host.base.errors import Conflict, Forbidden, Invalid
from host.base.inputs import Input, Name
from host.desk.nodes import Node, Nodes
from host.replies import reply_from
from host.store.database import Store

MAX_HOLD_MS = 5000
# Each wait looks up this often, for a shutdown and for a change that nothing announced.
LOOK_S = 1.0
IN_PLACE_OF_A_PLAN = ("A plan waits", "for its owner.")
IN_PLACE_OF_A_SECRET = ["This ask holds", "a secret."]


class Picture(Input):
    # New after each press and each change of the screen, even back to an earlier text.
    screen_id: Name
    lights: Annotated[list[Name], Field(max_length=32)]
    lines: Annotated[list[Annotated[str, Field(max_length=200)]], Field(max_length=8)]
    dots: Annotated[str, Field(pattern=r"^[0-9a-f]{2048}$")] | None
    controls: Annotated[list[Control], Field(max_length=4)]


class Touch(Input):
    control: Control
    shown: Name = Field(description="The face's `shown`, from when the finger went down")
    hold_ms: Annotated[int, Field(ge=0, le=MAX_HOLD_MS)] = 0
    present: bool = Field(False, description="For `presence`: whether a person is there")


@dataclass(eq=False)
class EmulatorConnection:
    picture: Picture | None = None
    # Its picture lags behind its frames by no known time, so from then on only the owner gets it.
    has_shown_a_secret: bool = False
    touches: asyncio.Queue[Touch] = field(default_factory=lambda: asyncio.Queue(1))

    async def follow(self, store: Store) -> AsyncIterator[Touch]:
        while not store.closing:
            try:
                async with asyncio.timeout(LOOK_S):
                    touch = await self.touches.get()
            except TimeoutError:
                continue
            yield touch


class NodePreviews:
    def __init__(self, nodes: Nodes, online: Mapping[str, NodeConnection]) -> None:
        self._nodes, self._online = nodes, online
        self._emulators: dict[str, EmulatorConnection] = {}
        self._changed = asyncio.Event()

    def announce(self) -> None:
        for node_id, emulator in self._emulators.items():
            emulator.has_shown_a_secret |= _shows_a_secret(self._online.get(node_id))
        self._changed.set()
        self._changed = asyncio.Event()

    async def wait(
        self, store: Store, known_version: str, timeout_s: float, *, for_owner: bool = False
    ) -> tuple[str, list[Face]]:
        """The previews and their version, once that is not the one `known_version`."""
        deadline = time.monotonic() + timeout_s
        while True:
            previews = [self._preview(node, for_owner) for node in self._nodes.all()]
            version = hashlib.sha256(json.dumps(previews).encode()).hexdigest()[:16]
            if version != known_version or store.closing or (left_s := deadline - time.monotonic()) <= 0:
                return version, previews
            with suppress(TimeoutError):
                async with asyncio.timeout(min(left_s, LOOK_S)):
                    await self._changed.wait()

    def emulated(self, node_id: str) -> Node:
        node = self._nodes.get(node_id)
        if not node.emulated:
            raise Forbidden(f"{node.id} is a real board, so only a finger presses its buttons")
        return node

    @contextmanager
    def plug_in(self, node: Node) -> Iterator[EmulatorConnection]:
        emulator = self._emulators[node.id] = EmulatorConnection()
        try:
            yield emulator
        finally:
            if self._emulators.get(node.id) is emulator:
                del self._emulators[node.id]
                self.announce()

    def show(self, node_id: str, picture: Picture) -> None:
        self._emulator(node_id).picture = picture
        self.announce()

    def touch(self, node_id: str, touch: Touch) -> None:
        emulator, face = self._emulator(node_id), self._preview(self._nodes.get(node_id), for_owner=True)
        if not (emulator.picture and face["controls"]):
            raise Conflict(f"{node_id} is offline; wait for it to connect")
        if touch.control not in face["controls"]:
            raise Invalid(f"control: {node_id} has no {touch.control}; use {' or '.join(face['controls'])}")
        if touch.shown != face["shown"]:
            raise Conflict(f"the screen of {node_id} has changed; read it, and press again")
        if emulator.touches.full():
            raise Conflict(f"{node_id} has yet to take the last press; press again in a moment")
        emulator.touches.put_nowait(touch.model_copy(update={"shown": emulator.picture.screen_id}))

    def _emulator(self, node_id: str) -> EmulatorConnection:
        node = self.emulated(node_id)
        if emulator := self._emulators.get(node.id):
            return emulator
        raise Conflict(f"the emulator of {node.id} is not running; start it with `gateway node emulate {node.kind}`")

    def _preview(self, node: Node, for_owner: bool) -> Face:
        connection, emulator = self._online.get(node.id), self._emulators.get(node.id)
        face = reply_from(
            Face,
            {"source": None, "lights": [], "lines": [], "inverse": [], "dots": None, "controls": [], "shown": None}
            | vars(node),
            state="online" if connection else "offline",
            presence=connection and connection.beat and connection.beat.presence,
        )
        if not (connection and (frame := connection.frame)):
            return face
        face["source"], face["lights"] = "frame", frame["lights"]
        if not for_owner and _shows_a_secret(connection):
            is_plan = connection.progress and connection.progress.ask.kind == "plan"
            instead = IN_PLACE_OF_A_PLAN if is_plan else IN_PLACE_OF_A_SECRET
            lines = [*frame["lines"][: frame["ask"]["first"]], *instead] if frame["lines"] else []
            face["lines"] = lines
            return face
        if not (emulator and (picture := emulator.picture)) or (emulator.has_shown_a_secret and not for_owner):
            face["lines"], face["inverse"] = frame["lines"], frame["inverse"]
            return face
        # Stale and idle are both white, and differ in a rhythm that one look does not catch.
        stale = {index for index, light in enumerate(frame["lights"]) if light == "stale"}
        names = {"white": "idle", "dark": "offline"}
        lights = [
            "stale" if light == "white" and index in stale else names.get(light, light)
            for index, light in enumerate(picture.lights)
        ]
        # Two asks may read the same.
        shown = f"{picture.screen_id} {frame['ask']['id'] if frame['ask'] else ''}".rstrip()
        face |= {"lines": picture.lines, "dots": picture.dots, "controls": picture.controls}
        return face | {"source": "emulator", "lights": lights, "shown": shown}


def _shows_a_secret(connection: NodeConnection | None) -> bool:
    """Or a plan, which is the owner's alone too."""
    progress = connection.progress if connection else None
    return bool(progress and (progress.ask.masked or progress.ask.kind == "plan"))
