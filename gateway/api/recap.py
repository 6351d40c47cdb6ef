from typing import Annotated

from fastapi import Query

from gateway.api.common import Gateway, OwnerToken, create_router
from host.recap.since import MAX_DAYS
from host.replies.recap import Recap

router = create_router("Usage", prefix="/v1")
SINCE = f"Seconds since the epoch, up to {MAX_DAYS} days ago. Without it, when the owner left"


@router.get("/recap")
async def get_recap(
    gateway: Gateway,
    _: OwnerToken,
    since: Annotated[float | None, Query(allow_inf_nan=False, description=SINCE)] = None,
) -> Recap:
    """Tell by project what waits, failed, finished, was decided and still works, and what it cost."""
    return await gateway.recaps.read(since)
