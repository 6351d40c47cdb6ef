"""Puts a request to the gateway and waits for a person. Every ending but their answer is no decision."""

import os
import time

from gateway.agents.translator import Ask, Json
from gateway.hook.client import GatewayUnreachable, HookClient, RequestRejected
from host.base.limits import MAX_ASK_DETAIL_CHARS, MAX_ASK_TEXT_CHARS, MAX_NAME_CHARS

REPLY_TIMEOUT_S = 3.0
# The gateway looks through a detail for secrets before it replies.
MASKED_CHARS_PER_S = 25_000
POLL_S = 25
RESTART_PATIENCE_S = 10
RETRY_PAUSE_S = 0.25


def hold(client: HookClient, origin: Json, ask: Ask, hold_s: float) -> Json | None:
    """Return the ask as it ended, or None if the gateway never took it or was lost meanwhile."""
    request = ask.request
    # Counted in bytes, so that a request of any script also fits the limit on a body.
    text, detail = (part.encode(errors="backslashreplace") for part in (request.text, request.detail))
    if len(text) > MAX_ASK_TEXT_CHARS or len(detail) > MAX_ASK_DETAIL_CHARS:
        return None  # what cannot be shown whole is left to the agent's own prompt
    body = origin | {
        "tool": ask.tool[:MAX_NAME_CHARS],
        "kind": request.kind,
        "text": request.text,
        "questions": request.questions,
        "rules": ask.rules,
        "detail": detail.decode(),
        "detail_kind": request.detail_kind,
        "folder": request.folder,
        "action": request.action,
        "paths": request.paths,
        "ref": ask.ref,
        "timeout_s": hold_s,
        "attended": True,
    }
    try:
        opened = _open(client, body)
        return _await_end(client, opened, time.monotonic() + hold_s + REPLY_TIMEOUT_S)
    except (GatewayUnreachable, RequestRejected):
        return None


def _open(client: HookClient, body: Json) -> Json:
    key = f"Idempotency-Key: {os.urandom(16).hex()}"
    timeout_s = REPLY_TIMEOUT_S + len(body["detail"]) / MASKED_CHARS_PER_S
    try:
        return client.call("POST", "/v1/asks", timeout_s, body, key)
    except GatewayUnreachable as error:
        if isinstance(error.__cause__, TimeoutError):
            raise
        # The connection may have broken after the commit; the key makes a second try safe.
        time.sleep(RETRY_PAUSE_S)
        return client.call("POST", "/v1/asks", timeout_s, body, key)


def _await_end(client: HookClient, ask: Json, deadline: float) -> Json | None:
    lost_at = None
    while ask["state"] == "open":
        left_s = deadline - time.monotonic()
        if left_s <= 0:
            return None
        # After a failure, first see that the gateway is back: a long poll cannot tell a hung one from a patient one.
        wait_s = POLL_S if lost_at is None else 0
        try:
            ask = client.call("GET", f"/v1/asks/{ask['id']}?wait={wait_s}", min(wait_s + REPLY_TIMEOUT_S, left_s))
            lost_at = None
        except GatewayUnreachable:
            lost_at = lost_at or time.monotonic()
            if time.monotonic() - lost_at > RESTART_PATIENCE_S:
                raise
            time.sleep(RETRY_PAUSE_S)
    return ask
