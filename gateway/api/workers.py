import secrets
from asyncio import to_thread
from ipaddress import IPv4Address

from gateway.api.common import AnyToken, Gateway, OwnerToken, Paged, create_router, listing
from gateway.config import Port, save_setting
from gateway.home import new_secret
from gateway.mqtt.access import hash_password
from gateway.replies import Broker
from host.base.errors import Conflict
from host.base.inputs import Input
from host.replies import Listing
from host.replies import workers as replies
from host.replies.auth import Revoked
from host.team.remote_host import forget_host
from host.workers.service import Invitation, Worker

router = create_router("Workers", prefix="/v1")


class TlsListener(Input):
    bind: IPv4Address
    port: Port = 8883


@router.get("/workers")
async def list_workers(window: Paged, gateway: Gateway, _: AnyToken) -> Listing[replies.Worker]:
    """List the workers, with what each allows."""
    return listing(gateway.workers.page(window), Worker.public)


@router.post("/workers", status_code=201)
async def invite_worker(body: Invitation, gateway: Gateway, _: OwnerToken) -> replies.InvitedWorker:
    """Invite a worker.

    The reply holds the invitation's secrets, this once.
    """
    password = new_secret()
    worker = await gateway.workers.invite(body, secrets.token_hex(32), hash_password(password))
    gateway.broker.apply_logins()
    return {**worker.public(), "key": worker.invitation_key, "password": password}


@router.delete("/workers/{name}")
async def revoke_worker(name: str, gateway: Gateway, caller: OwnerToken) -> Revoked:
    """Revoke a worker."""
    if caller.worker == name:
        raise Conflict(f"{name} would never hear the answer; revoke it from another machine")
    await gateway.workers.revoke(name)
    gateway.worker_connections.disconnect(name)
    gateway.broker.apply_logins()
    if gateway.home.team_db.exists():
        await to_thread(forget_host, gateway.teams.mail, name)
    return {"revoked": name}


@router.put("/broker/tls")
async def open_tls(body: TlsListener, gateway: Gateway, _: OwnerToken) -> Broker:
    """Make the broker serve TLS on an address.

    Make the broker serve TLS on an address, now and from now on. Its plain port stays where it is.
    """
    if not (broker := gateway.broker.child):
        raise Conflict("the broker is your own; add the listener in its own configuration")
    broker.add_tls(body.port, body.bind)
    await broker.start()
    assert broker.tls_port
    save_setting(gateway.home.config, "mqtt.tls_port", broker.tls_port)
    save_setting(gateway.home.config, "mqtt.tls_bind", str(body.bind))
    await gateway.reloader.note_mqtt(tls_port=broker.tls_port, tls_bind=body.bind)
    return gateway.broker.reach()
