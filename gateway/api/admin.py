"""Health, tokens, switches and the broker."""

from ipaddress import IPv4Address

from gateway.api.common import AnyToken, Gateway, OwnerToken, Paged, as_listing, create_router
from gateway.config import save_setting
from gateway.home import new_secret
from gateway.mqtt.access import hash_password
from gateway.replies import Broker, Diagnostics, Health, Reloaded
from gateway.system.ports import reserve
from host.auth.tokens import TokenRequest
from host.base.errors import Conflict
from host.base.inputs import Input
from host.replies import Listing, reply_from
from host.replies.auth import NewToken, Revoked, Token
from host.replies.desk import Switch, Switches
from host.store import switches

router = create_router("Gateway")


class Position(Input):
    active: bool


class Binding(Input):
    bind: IPv4Address


@router.get("/health")
async def health(gateway: Gateway) -> Health:
    """Tell whether all is well."""
    reply: Health = {"status": "degraded" if gateway.problems() else "ok"}
    for connection in gateway.chat.connections:
        state, problem = connection.state_and_problem()
        reply.setdefault("channels", {})[connection.name] = {"state": state, "problem": problem}
    return reply


@router.get("/v1/diagnostics")
async def diagnostics(gateway: Gateway, _: AnyToken) -> Diagnostics:
    """Tell what is wrong, and when each agent was heard from."""
    return {
        "problems": gateway.problems(),
        "broker": {"address": str(gateway.broker.endpoint), "problem": gateway.link.problem},
        "config": {"problem": gateway.reloader.problem, "needs_restart": gateway.reloader.needs_restart},
        "dropped_messages": gateway.link.dropped,
        "heard_from": gateway.sessions.last_heard(),
    }


@router.post("/v1/reload")
async def reload(gateway: Gateway, _: OwnerToken) -> Reloaded:
    """Reload gateway.toml.

    Put gateway.toml into force now, rather than in a second or two.
    """
    return {"changed": await gateway.reloader.reload(), "needs_restart": gateway.reloader.needs_restart}


@router.get("/v1/switches")
async def get_switches(gateway: Gateway, _: AnyToken) -> Switches:
    """Get the switches."""
    return switches.positions(gateway.store)


@router.put("/v1/switches/{switch}")
async def turn_switch(switch: Switch, body: Position, gateway: Gateway, caller: OwnerToken) -> Switches:
    """Turn a switch."""
    await gateway.store.write(lambda tx: switches.turn(tx, switch, body.active, caller.name))
    return switches.positions(gateway.store)


@router.post("/v1/tokens", status_code=201)
async def create_token(body: TokenRequest, gateway: Gateway, _: OwnerToken) -> NewToken:
    """Create a token, which is shown this once."""
    token = new_secret()
    await gateway.tokens.create(body, token, hash_password(token))
    gateway.broker.apply_logins()
    return reply_from(NewToken, body, token=token)


@router.get("/v1/tokens")
async def list_tokens(window: Paged, gateway: Gateway, _: OwnerToken) -> Listing[Token]:
    """List the tokens."""
    return as_listing(gateway.tokens.list(window))


@router.delete("/v1/tokens/{name}")
async def revoke_token(name: str, gateway: Gateway, _: OwnerToken) -> Revoked:
    """Revoke a token."""
    await gateway.tokens.revoke(name)
    gateway.broker.apply_logins()
    return {"revoked": name}


@router.get("/v1/broker")
async def describe_broker(gateway: Gateway, _: OwnerToken) -> Broker:
    """Tell where the broker listens, and its logins."""
    access = gateway.broker.access()
    return reply_from(Broker, gateway.broker.reach(), password_file=access.password_file(), acl_file=access.acl_file())


@router.put("/v1/broker/bind")
async def bind_broker(body: Binding, gateway: Gateway, _: OwnerToken) -> Broker:
    """Make the broker listen on another address.

    Make the broker listen on another address, now and from now on.
    """
    if not gateway.broker.child:
        raise Conflict("the broker is your own; change its listener in its own configuration")
    reserve(str(body.bind), 0, "MQTT", "[mqtt] bind")
    await gateway.broker.child.start(body.bind)
    save_setting(gateway.home.config, "mqtt.bind", str(body.bind))
    await gateway.reloader.note_mqtt(bind=body.bind)
    return gateway.broker.reach()
