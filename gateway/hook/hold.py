"""Puts a request to the gateway and waits for a person. Every ending but their answer is no decision."""

from __future__ import annotations

import os
import time

from gateway.hooks.link import Link, Refused, Unreachable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gateway.hooks.translator import Ask, Json

MAX_TEXT_BYTES = 65536
MAX_DETAIL_BYTES = 512 * 1024
MAX_TOOL_CHARS = 200
REPLY_TIMEOUT_S = 3.0
# The gateway looks through a detail for secrets before it replies.
MASKED_CHARS_PER_S = 25_000
POLL_S = 25
RESTART_PATIENCE_S = 10
RETRY_PAUSE_S = 0.25


def hold(link: Link, origin: Json, ask: Ask, hold_s: float) -> Json | None:
    """Return the ask as it ended, or None if the gateway never took it or was lost meanwhile."""
    request = ask.request
    detail = request.detail.encode(errors="backslashreplace")
    if len(request.text.encode(errors="backslashreplace")) > MAX_TEXT_BYTES or len(detail) > MAX_DETAIL_BYTES:
        return None  # what cannot be shown whole is left to the agent's own prompt
    body = origin | {
        "tool": ask.tool[:MAX_TOOL_CHARS],
        "text": request.text,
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
        opened = _open(link, body)
        return _await_end(link, opened, time.monotonic() + hold_s + REPLY_TIMEOUT_S)
    except (Unreachable, Refused):
        return None


def _open(link: Link, body: Json) -> Json:
    key = f"Idempotency-Key: {os.urandom(16).hex()}"
    timeout_s = REPLY_TIMEOUT_S + len(body["detail"]) / MASKED_CHARS_PER_S
    try:
        return link.call("POST", "/v1/asks", timeout_s, body, key)
    except Unreachable as error:
        if isinstance(error.__cause__, TimeoutError):
            raise
        # The connection may have broken after the commit; the key makes a second try safe.
        time.sleep(RETRY_PAUSE_S)
        return link.call("POST", "/v1/asks", timeout_s, body, key)


def _await_end(link: Link, ask: Json, deadline: float) -> Json | None:
    lost_at = None
    while ask["state"] == "open":
        left_s = deadline - time.monotonic()
        if left_s <= 0:
            return None
        # After a failure, first see that the gateway is back: a long poll cannot tell a hung one from a patient one.
        wait_s = POLL_S if lost_at is None else 0
        try:
            ask = link.call("GET", f"/v1/asks/{ask['id']}?wait={wait_s}", min(wait_s + REPLY_TIMEOUT_S, left_s))
            lost_at = None
        except Unreachable:
            lost_at = lost_at or time.monotonic()
            if time.monotonic() - lost_at > RESTART_PATIENCE_S:
                raise
            time.sleep(RETRY_PAUSE_S)
    return ask
