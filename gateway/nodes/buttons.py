"""What a node's buttons do. Each press is acknowledged, with the reason if it was refused."""

import time
from dataclasses import dataclass

from gateway.nodes.ask_progress import PressRefused
from gateway.nodes.connection import NodeConnection
from gateway.nodes.messages import Gesture, Press
from host.base.errors import AndonError, Conflict
from host.desk.ask_service import Answerer, Asks
from host.desk.asks.answers import Answer
from host.desk.asks.records import Ask, open_asks
from host.desk.nodes import Node, Nodes
from host.replies import reply_from
from host.replies.desk import Switch
from host.routes.route import Delivery
from host.routes.service import Routes
from host.store import switches
from host.store.catalogue import NODE_PAGE, NODE_REFUSED
from host.store.database import Store
from host.store.payloads import RefusedPress
from host.store.sql import Tx

DEFAULT_SWITCH: dict[str, Switch] = {"tap": "do_not_disturb", "hold": "dispatch_paused"}


@dataclass(frozen=True)
class Buttons:
    store: Store
    nodes: Nodes
    asks: Asks
    routes: Routes

    async def handle(self, node: Node, connection: NodeConnection, message: Press | Gesture) -> None:
        refusal = None
        try:
            if isinstance(message, Press):
                await self._press(node, connection, message)
            else:
                await self._gesture(node, message)
        except PressRefused as error:
            refusal = cause = str(error)
        except AndonError as error:
            refusal, cause = "too late" if isinstance(error, Conflict) else "failed", str(error)
        await connection.send({"type": "ack", "id": message.id, "refusal": refusal})
        if refusal:
            await self.nodes.note(
                NODE_REFUSED.about(node.id, reply_from(RefusedPress, message.model_dump(), reason=cause))
            )

    async def _press(self, node: Node, connection: NodeConnection, press: Press) -> None:
        if not connection.progress:
            raise PressRefused("too late")
        verdict = connection.progress.judge(press, node, time.monotonic())
        if verdict == "turn":
            connection.progress.turn(time.monotonic())
            await self.nodes.note(NODE_PAGE.about(node.id, {"ask": press.ask, "page": connection.progress.page + 1}))
            return
        blind = verdict == "allow" and not node.has_screen

        def only_one_open(tx: Tx, _: Ask) -> None:
            if len(open_asks(tx)) != 1:
                raise PressRefused("several are open")

        by = Answerer(node.id, "node", unseen=blind)
        await self.asks.answer(press.ask, Answer(decision=verdict), by, only_one_open if blind else None)

    async def _gesture(self, node: Node, message: Gesture) -> None:
        bound = self.routes.bound_to_button(node.id, message.gesture)
        for route in bound:
            await self.routes.deliver(route, Delivery({"node": node.id, "gesture": message.gesture}, sender=node.id))
        if not bound:
            switch = DEFAULT_SWITCH[message.gesture]
            await self.store.write(lambda tx: switches.turn(tx, switch, not switches.is_on(tx, switch), node.id))
