"""The headers in which Anthropic and OpenAI tell a subscriber's quotas, by the names that their own CLIs read."""

from tests.real_agents.profiles import RESETS_AT

WEEK_RESETS_AT = RESETS_AT + 3 * 86400


def anthropic(five_hour, seven_day, resets_at=RESETS_AT):
    headers = {
        "status": "rejected" if five_hour >= 100 else "allowed",
        "reset": resets_at,
        "representative-claim": "five_hour",
        "5h-utilization": five_hour / 100,
        "5h-reset": resets_at,
        "7d-utilization": seven_day / 100,
        "7d-reset": WEEK_RESETS_AT,
    }
    return {f"anthropic-ratelimit-unified-{name}": value for name, value in headers.items()}


def openai(five_hour, seven_day, resets_at=RESETS_AT):
    windows = {"primary": (five_hour, 300, resets_at), "secondary": (seven_day, 7 * 24 * 60, WEEK_RESETS_AT)}
    return {
        f"x-codex-{window}-{name}": value
        for window, values in windows.items()
        for name, value in zip(("used-percent", "window-minutes", "reset-at"), values, strict=True)
    }


def anthropic_refusal(resets_at=RESETS_AT):
    """For the model server's `failure`, or as a step of its script."""
    error = {"type": "rate_limit_error", "message": "This request would exceed your account's rate limit."}
    return 429, error, anthropic(100, 17, resets_at)
