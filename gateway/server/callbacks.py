"""Posts a job's callback, signed as a Standard Webhook."""

import asyncio
from datetime import UTC, datetime

from gateway.home import Home
from host.base.errors import Invalid, Unavailable

TIMEOUT_S = 15


async def send(home: Home, url: str, message_id: str, body: str) -> None:
    # Most gateways never call back, and can do without these.
    import httpx
    from standardwebhooks import Webhook

    now = datetime.now(UTC)
    try:
        signature = Webhook(home.secret(home.callback_secret)).sign(message_id, now, body)
    except (Invalid, ValueError) as error:
        raise Unavailable(f"{home.callback_secret} must hold a secret in base64; delete it to get a new one") from error
    headers = {
        "Content-Type": "application/json",
        "webhook-id": message_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": signature,
    }
    try:
        # The reply's body is never read, since it may have no end.
        async with (
            asyncio.timeout(TIMEOUT_S),
            httpx.AsyncClient(verify=url.startswith("https"), trust_env=url.startswith("https"), timeout=None) as http,
            http.stream("POST", url, content=body, headers=headers) as reply,
        ):
            status = reply.status_code
    except (httpx.HTTPError, httpx.InvalidURL, TimeoutError) as error:
        raise Unavailable(f"the receiver could not be reached ({type(error).__name__})") from error
    if not 200 <= status < 300:
        raise Unavailable(f"the receiver answered {status}")
