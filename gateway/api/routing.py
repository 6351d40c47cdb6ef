from typing import Annotated, Self

from pydantic import Field, model_validator

from gateway.api.common import AgentToken, AnyToken, Gateway, Paged, create_router, listing
from host.base.inputs import Folder, Input, Name
from host.jobs.placement import Placement
from host.jobs.requests import MAX_PROMPT_BYTES, Work
from host.jobs.routing import needs, scores
from host.jobs.routing.scores import Outcome, Score
from host.replies import Listing
from host.replies import jobs as replies

router = create_router("Routing", prefix="/v1")


class RouteQuestion(Input):
    prompt: Annotated[str, Field(max_length=MAX_PROMPT_BYTES)] = ""
    type: Name | None = None
    agents: Annotated[list[Name], Field(min_length=1, max_length=1000)] | None = None
    default_cwd: Folder | None = Field(None, description="Where it would be started, which keeps it on that machine")
    delegated: bool = Field(False, description="As a session's task, which has at most `[delegation] permissions`")

    @model_validator(mode="after")
    def _asks_something(self) -> Self:
        if not self.prompt.strip() and not self.type:
            raise ValueError("there is nothing to route; give a prompt or a type")
        return self


@router.post("/routing")
async def preview_route(body: RouteQuestion, gateway: Gateway, caller: AnyToken) -> replies.Choice:
    """Preview which agent a job would get.

    Which agent such a job would get now, and why. Nothing is run or changed.
    """
    placement = Placement(gateway.jobs.agent_pool, gateway.jobs.host, Work(default_cwd=body.default_cwd), caller.worker)
    among = body.agents or placement.candidates()
    limit = gateway.delegation.settings.permissions if body.delegated else None
    return gateway.jobs.choose(gateway.store, body.prompt, body.type, among, needs.of(body.prompt, body.type), limit)


@router.post("/scores", status_code=201)
async def report_outcome(body: Outcome, gateway: Gateway, caller: AgentToken) -> replies.Score:
    """Count an outcome towards an agent's score."""
    return (await gateway.store.write(lambda tx: scores.report(tx, body, caller.name))).public()


@router.get("/scores")
async def list_scores(
    window: Paged, gateway: Gateway, _: AnyToken, agent: Name | None = None, type: Name | None = None
) -> Listing[replies.Score]:
    """List the scores by agent and type."""
    return listing(scores.listed(gateway.store, window, agent, type, gateway.store.clock()), Score.public)
