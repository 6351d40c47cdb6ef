"""A notice: words for the owner that ask for no answer. The desktop and chat follow its event."""

from host.store.catalogue import NOTICE_POSTED
from host.store.sql import Tx, new_id

MAX_TEXT_CHARS = 4000


def post(tx: Tx, text: str, *, route: str | None = None, untrusted: bool = False) -> str:
    """Return the notice's id. `untrusted` says that the text holds other people's words."""
    notice_id = new_id()
    shown = text if len(text) <= MAX_TEXT_CHARS else text[: MAX_TEXT_CHARS - 1] + "…"
    tx.emit(NOTICE_POSTED.about(notice_id, {"text": shown, "route": route, "untrusted": untrusted}))
    return notice_id
