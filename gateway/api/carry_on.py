from gateway.api.common import Door, Gateway, IdempotencyKey, OwnerToken, Paged, create_router, listing
from host.carry_on import records
from host.carry_on.service import CarryOnRequest
from host.jobs.service import Submitter
from host.replies import Listing
from host.replies.carry_on import CarryOn, CarryOnOptions

router = create_router("Sessions", prefix="/v1")


@router.post("/sessions/{session}/carry-on", status_code=201)
async def carry_on(
    session: str,
    gateway: Gateway,
    caller: OwnerToken,
    body: CarryOnRequest | None = None,
    door: Door = "api",
    key: IdempotencyKey = None,
) -> CarryOn:
    """Have another agent go on with a session's work, or the session itself at its reset."""
    found, by = gateway.sessions.find(session), Submitter(caller.name, door)
    return (await gateway.carry_ons.start(found, body or CarryOnRequest(), by, key)).public()


@router.get("/sessions/{session}/carry-on")
async def carry_on_options(session: str, gateway: Gateway, _: OwnerToken) -> CarryOnOptions:
    """Tell how a session's work could be carried on now."""
    await gateway.sessions.text_keeper.mask()
    return gateway.carry_ons.options(gateway.store, gateway.sessions.find(session), gateway.store.clock())


@router.get("/carry-ons")
async def list_carry_ons(window: Paged, gateway: Gateway, _: OwnerToken) -> Listing[CarryOn]:
    """List the carry-ons that are not over, oldest first."""
    return listing(gateway.carry_ons.under_way(window), records.CarryOn.public)


@router.post("/carry-ons/{carry_on_id}/cancel")
async def cancel_carry_on(carry_on_id: str, gateway: Gateway, caller: OwnerToken) -> CarryOn:
    """Call a carry-on off, with its job."""
    return (await gateway.carry_ons.cancel(carry_on_id, caller.name)).public()
