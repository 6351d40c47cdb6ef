"""Takes figures out of a status line's payload. A redraw waits for this, so it imports nothing slow."""

from gateway.agents.translator import Json


def figure(payload: object, *keys: str, most: float) -> float | None:
    """None if it is missing, null, no number, or outside 0 to `most`."""
    for key in keys:
        payload = payload.get(key) if isinstance(payload, dict) else None
    return (
        payload if isinstance(payload, int | float) and not isinstance(payload, bool) and 0 <= payload <= most else None
    )


def context(payload: Json, field: str) -> Json:
    percent = figure(payload, "context_window", field, most=100)
    return {} if percent is None else {"context_percent": percent, "context_cleared": False}
