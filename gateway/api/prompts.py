from gateway.api.common import Door, Gateway, IdempotencyKey, OwnerToken, Wait, create_router
from host.desk.ask_service import Answerer
from host.desk.prompts.service import PromptRequest
from host.replies.desk import Prompt

router = create_router("Sessions", prefix="/v1")
# Time enough to learn whether it has arrived, or what it waits for.
DEFAULT_WAIT_S = 10


@router.post("/sessions/{session}/prompts", status_code=201)
async def say(
    session: str,
    body: PromptRequest,
    gateway: Gateway,
    caller: OwnerToken,
    door: Door = "api",
    key: IdempotencyKey = None,
    wait: Wait = DEFAULT_WAIT_S,
) -> Prompt:
    """Give a live session its next prompt."""
    prompt = await gateway.prompts.say(gateway.sessions.find(session).id, body, Answerer(caller.name, door), key)
    return (await gateway.prompts.first_answer(prompt.id, wait)).public()


@router.post("/sessions/{session}/interrupt", status_code=201)
async def interrupt(
    session: str, gateway: Gateway, caller: OwnerToken, door: Door = "api", wait: Wait = DEFAULT_WAIT_S
) -> Prompt:
    """Stop a live session's turn."""
    prompt = await gateway.prompts.interrupt(gateway.sessions.find(session).id, Answerer(caller.name, door))
    return (await gateway.prompts.first_answer(prompt.id, wait)).public()


@router.get("/prompts/{prompt_id}")
async def get_prompt(prompt_id: str, gateway: Gateway, _: OwnerToken, wait: Wait = 0) -> Prompt:
    """Get a prompt, or wait until it is no longer on its way."""
    return (await gateway.prompts.wait(prompt_id, wait)).public()


@router.post("/prompts/{prompt_id}/cancel")
async def cancel_prompt(prompt_id: str, gateway: Gateway, _: OwnerToken) -> Prompt:
    """Take back a prompt that is still queued."""
    return (await gateway.prompts.cancel(prompt_id)).public()
