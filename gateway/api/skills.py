"""Skills, their kernels, and proposals to refine them."""

from typing import Annotated

from fastapi import Query

from gateway.api.common import AgentToken, AnyToken, Gateway, OwnerToken, Paged, as_listing, create_router, listing
from host.knowledge.refinement import records as refinements
from host.knowledge.refinement.records import Refinement, RefinementState
from host.knowledge.skills.kernels import CodeCall, SkillCall
from host.replies import Listing
from host.replies import skills as replies
from host.store.sql import page_of

router = create_router("Skills", prefix="/v1")


@router.get("/skills")
async def list_skills(window: Paged, gateway: Gateway, _: AnyToken) -> replies.SkillList:
    """List the skills."""
    return gateway.skills.listing(window)


@router.get("/skills/{name}")
async def get_skill(name: str, gateway: Gateway, _: AnyToken) -> replies.WholeSkill:
    """Get a skill with its instructions."""
    return gateway.skills.detail(gateway.skills.get(name))


@router.get("/skills/{name}/file")
async def get_skill_file(
    name: str, path: Annotated[str, Query(max_length=1000)], gateway: Gateway, _: AnyToken
) -> replies.SkillFile:
    """Read one of a skill's files."""
    return {"path": path, "text": gateway.skills.read_file(gateway.skills.get(name), path)}


@router.post("/skills/{name}/run")
async def run_skill(name: str, body: SkillCall, gateway: Gateway, caller: AgentToken) -> replies.CallOutcome:
    """Call a Python skill."""
    return await gateway.kernels.run_skill(name, body, caller)


@router.post("/kernels/run")
async def run_code(body: CodeCall, gateway: Gateway, caller: OwnerToken) -> replies.CallOutcome:
    """Run Python code in a kernel."""
    return await gateway.kernels.run_code(body, caller)


@router.get("/kernels")
async def list_kernels(window: Paged, gateway: Gateway, _: AnyToken) -> Listing[replies.Kernel]:
    """List the running kernels."""
    return as_listing(page_of(gateway.kernels.list(), window))


@router.delete("/kernels/{session:path}")
async def stop_kernel(session: str, gateway: Gateway, caller: AgentToken) -> replies.Stopped:
    """Stop a kernel."""
    await gateway.kernels.stop(session, caller)
    return {"stopped": session}


@router.get("/refinements")
async def list_refinements(
    window: Paged, gateway: Gateway, _: AnyToken, state: RefinementState | None = None
) -> Listing[replies.Refinement]:
    """List proposed lessons and edits of skills."""
    return listing(refinements.page(gateway.store, window, state), Refinement.public)


@router.get("/refinements/{refinement_id}")
async def get_refinement(refinement_id: str, gateway: Gateway, _: AnyToken) -> replies.Refinement:
    """Get a proposal with its diff."""
    return refinements.by_id(gateway.store, refinements.whole_id(gateway.store, refinement_id)).detail()


@router.post("/refinements/{refinement_id}/accept")
async def accept_refinement(refinement_id: str, gateway: Gateway, caller: OwnerToken) -> replies.Refinement:
    """Accept a proposal."""
    return await _decide(gateway, refinement_id, RefinementState.ACCEPTED, caller.name)


@router.post("/refinements/{refinement_id}/reject")
async def reject_refinement(refinement_id: str, gateway: Gateway, caller: OwnerToken) -> replies.Refinement:
    """Reject a proposal."""
    return await _decide(gateway, refinement_id, RefinementState.REJECTED, caller.name)


@router.post("/refinements/{refinement_id}/rollback")
async def roll_back_refinement(refinement_id: str, gateway: Gateway, caller: OwnerToken) -> replies.Refinement:
    """Undo an accepted proposal."""
    return await _decide(gateway, refinement_id, RefinementState.ROLLED_BACK, caller.name)


async def _decide(gateway: Gateway, start_of_id: str, state: RefinementState, who: str) -> replies.Refinement:
    return (await gateway.refinements.decide(refinements.whole_id(gateway.store, start_of_id), state, who)).detail()
