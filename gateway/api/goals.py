from gateway.api.common import AnyToken, Door, Gateway, IdempotencyKey, OwnerToken, Paged, Wait, create_router, listing
from host.jobs.goals.service import GoalRequest, Resumption
from host.jobs.service import Submitter
from host.replies import Listing
from host.replies.jobs import Goal, GoalState

router = create_router("Goals", prefix="/v1/goals")


@router.post("", status_code=201)
async def start_goal(
    body: GoalRequest, gateway: Gateway, caller: OwnerToken, key: IdempotencyKey = None, door: Door = "api"
) -> Goal:
    """Pursue an objective within a budget."""
    by = Submitter(caller.name, door, worker=caller.worker)
    return gateway.goals.public(await gateway.goals.start(body, by, key))


@router.get("")
async def list_goals(window: Paged, gateway: Gateway, _: AnyToken, state: GoalState | None = None) -> Listing[Goal]:
    """List goals, newest first."""
    return listing(gateway.goals.list(window, state), gateway.goals.public)


@router.get("/{goal_id}")
async def get_goal(goal_id: str, gateway: Gateway, _: AnyToken, wait: Wait = 0) -> Goal:
    """Get a goal, or wait while it is active."""
    return gateway.goals.public(await gateway.goals.wait(gateway.goals.whole_id(goal_id), wait))


@router.post("/{goal_id}/pause")
async def pause_goal(goal_id: str, gateway: Gateway, caller: OwnerToken) -> Goal:
    """Pause a goal."""
    return gateway.goals.public(await gateway.goals.pause(gateway.goals.whole_id(goal_id), caller.name))


@router.post("/{goal_id}/resume")
async def resume_goal(
    goal_id: str, gateway: Gateway, caller: OwnerToken, body: Resumption | None = None, key: IdempotencyKey = None
) -> Goal:
    """Resume a goal, with more budget if need be."""
    scoped = Submitter(caller.name, "api").scoped(key)
    return gateway.goals.public(
        await gateway.goals.resume(gateway.goals.whole_id(goal_id), body or Resumption(), scoped)
    )


@router.post("/{goal_id}/stop")
async def stop_goal(goal_id: str, gateway: Gateway, caller: OwnerToken) -> Goal:
    """Stop a goal."""
    return gateway.goals.public(await gateway.goals.stop(gateway.goals.whole_id(goal_id), caller.name))
