"""Messages from scripts and devices: reports, and deliveries to routes. The ACL vouches for the login in the topic."""

import json
from collections.abc import Awaitable, Callable
from typing import Annotated

from pydantic import Field, ValidationError

from gateway.mqtt.link import BrokerConnection, Dropped
from host.auth.tokens import Caller, Tokens
from host.base.errors import Busy, Forbidden, Invalid, NotFound
from host.base.inputs import Input, Name, Seconds, describe
from host.desk.sessions.reports import Epoch, Report
from host.desk.sessions.states import State
from host.routes.deliveries import MAX_ID_CHARS
from host.routes.route import Delivery
from host.routes.service import Routes

# The gateway's own broker refuses more, but the owner's may not.
MAX_MESSAGE_BYTES = 1024 * 1024
DROPPED_AS = {Forbidden: "forbidden", NotFound: "unknown route", Invalid: "malformed"}
WRONG_SCOPE = "use a token of scope agent"

# Takes the caller, the payload and its id, and returns the receipt's fields.
Operation = Callable[[Caller, object, str | None], Awaitable[dict[str, object]]]


class DeviceReport(Input):
    """A device is another machine, so it names no process, folder or terminal of this one."""

    id: str | int | None = None
    agent: Name | None = None
    session: Name | None = None
    state: State
    detail: Annotated[str, Field(max_length=2000)] | None = None
    ttl_s: Seconds | None = None
    resets_at: Epoch | None = None


class DeviceMessages:
    def __init__(self, link: BrokerConnection, tokens: Tokens, routes: Routes) -> None:
        self._link, self._tokens, self._routes = link, tokens, routes
        link.subscribe("andon/clients/+/routes/+", self._to_route)
        link.subscribe("andon/clients/+/reports", self._to_lights)

    async def _to_route(self, topic: str, message: bytes) -> None:
        name = topic.rpartition("/")[2]

        async def deliver(caller: Caller, payload: object, message_id: str | None) -> dict[str, object]:
            route = self._routes.find(name, "mqtt")
            if not route.settings.admits(caller):
                fix = f"add it to routes.{name}.clients" if caller.may("agent") else WRONG_SCOPE
                raise Forbidden(f"{caller.name} may not use this route; {fix}")
            delivery = Delivery(payload, message_id, caller.name, route.settings.event_in(payload))
            return vars(await self._routes.deliver(route, delivery))

        await self._receive(topic, message, deliver, route=name)

    async def _to_lights(self, topic: str, message: bytes) -> None:
        async def report(caller: Caller, payload: object, message_id: str | None) -> dict[str, object]:
            if not caller.may("agent"):
                raise Forbidden(f"{caller.name} may not report; {WRONG_SCOPE}")
            result = await self._routes.report(_report(caller.name, payload), caller.name, message_id)
            return {"status": result.status}

        await self._receive(topic, message, report)

    async def _receive(self, topic: str, message: bytes, operation: Operation, **named: str) -> None:
        login = topic.split("/")[2]
        caller = self._tokens.named(login)
        if not caller:
            raise Dropped("unknown client")
        payload = _parse(message)
        message_id = _id_of(payload)

        async def answer(**result: object) -> None:
            if message_id is not None:
                body = json.dumps({"id": message_id} | result)
                await self._link.publish(f"andon/clients/{login}/receipts", body, qos=1)

        try:
            result = await operation(caller, payload, None if message_id is None else str(message_id))
        except Busy:
            raise Dropped("rate limited") from None  # with no receipt, its sender tries again
        except (Forbidden, NotFound, Invalid) as error:
            await answer(status="refused", **named, error=str(error))
            raise Dropped(next(reason for kind, reason in DROPPED_AS.items() if isinstance(error, kind))) from None
        await answer(**result)


def _report(login: str, payload: object) -> Report:
    try:
        given = DeviceReport.model_validate({"state": payload.strip()} if isinstance(payload, str) else payload)
    except ValidationError as error:
        raise Invalid(describe(error.errors())) from None
    defaults = {"agent": login, "session": login, "event": f"over MQTT by {login}"}
    return Report.model_validate(defaults | given.model_dump(exclude={"id"}, exclude_none=True))


def _parse(message: bytes) -> object:
    """What opens like a JSON object must be one, or its id would be missed. Anything else is plain text."""
    if len(message) > MAX_MESSAGE_BYTES:
        raise Dropped("oversized")
    try:
        text = message.decode("utf-8-sig")
        payload = json.loads(text) if text.lstrip().startswith("{") else text
    except (ValueError, RecursionError):
        raise Dropped("malformed") from None
    if not text:
        raise Dropped("malformed")
    return payload


def _id_of(payload: object) -> str | int | None:
    message_id = payload.get("id") if isinstance(payload, dict) else None
    if message_id is not None and (type(message_id) not in (str, int) or len(str(message_id)) > MAX_ID_CHARS):
        raise Dropped("malformed")
    return message_id
