"""A note of Andon's in front of a limited session's detail. The detail stays, since it tells which limit was met."""

EARLIER = " Earlier: "


def with_note(detail: str, note: str) -> str:
    """In place of any that it had."""
    return f"{note}{EARLIER}{without_note(detail) or 'limited'}"


def without_note(detail: str) -> str:
    return detail.rpartition(EARLIER)[2]
