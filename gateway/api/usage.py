from typing import Annotated

from fastapi import Query

from gateway.api.common import AnyToken, Gateway, Paged, as_listing, create_router
from host.desk.usage import report
from host.replies import Listing
from host.replies.usage import Allowance, Quota, Usage
from host.store.sql import page_of

router = create_router("Usage", prefix="/v1")
Days = Annotated[int, Query(ge=1, le=report.MAX_DAYS, description="Today, and the days before it")]


@router.get("/quotas")
async def list_quotas(window: Paged, gateway: Gateway, _: AnyToken) -> Listing[Quota]:
    """List the windows that the agents have reported."""
    return as_listing(page_of([quota for account in gateway.allowances() for quota in account["quotas"]], window))


@router.get("/accounts")
async def list_accounts(window: Paged, gateway: Gateway, _: AnyToken) -> Listing[Allowance]:
    """List the agents' accounts, each with its limit and its quotas."""
    return as_listing(page_of(gateway.allowances(), window))


@router.get("/usage")
async def get_usage(gateway: Gateway, _: AnyToken, days: Days = 7) -> Usage:
    """Get the tokens and the cost of sessions and jobs, by day, project and agent."""
    return await report.read(gateway.store, gateway.sessions.host, days)
