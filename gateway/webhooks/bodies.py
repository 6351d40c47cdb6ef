"""From the bytes of a webhook to its payload."""

import codecs
import json
from collections.abc import Mapping
from email.message import Message
from urllib.parse import parse_qsl, unquote_to_bytes

from host.base.errors import Invalid

MAX_FORM_FIELDS = 1000
# Such a form is decoded before its sender is known, so it must be cheap.
MAX_GITEA_FORM_BYTES = 1024 * 1024
FORM = "application/x-www-form-urlencoded"
PAYLOAD_FIELD = b"payload="
# No signature covers Content-Type. In other charsets, such as UTF-7, a signed text could become JSON's own quotes.
CHARSETS = ("utf-8", "utf-16", "iso8859-", "cp125")


def as_signed(body: bytes, headers: Mapping[str, str]) -> bytes:
    """Gitea and Forgejo sign the JSON in a form, where all others sign the form."""
    if "x-gitea-event" in headers and body.startswith(PAYLOAD_FIELD) and len(body) <= MAX_GITEA_FORM_BYTES:
        return unquote_to_bytes(body.removeprefix(PAYLOAD_FIELD).replace(b"+", b" "))
    return body


def parse(body: bytes, content_type: str) -> object:
    declared = Message()
    declared["Content-Type"] = content_type
    try:
        charset = _codec(declared.get_content_charset() or "utf-8")
        text = body.decode(charset).removeprefix("\ufeff")
        # `curl -d` calls everything a form, JSON included.
        if declared.get_content_type() != FORM or text.lstrip().startswith(("{", "[")):
            return json.loads(text)
        fields = parse_qsl(
            text, keep_blank_values=True, encoding=charset, errors="strict", max_num_fields=MAX_FORM_FIELDS
        )
        form = dict(fields)
        # GitHub's forms hold their JSON in this one field.
        return json.loads(form["payload"]) if list(form) == ["payload"] else form
    except (ValueError, LookupError, RecursionError) as error:
        raise Invalid(f"body: cannot read it ({str(error)[:200]}); send JSON or a URL-encoded form, in UTF-8") from None


def _codec(charset: str) -> str:
    name = codecs.lookup(charset).name.replace("ascii", "utf-8")
    if not name.startswith(CHARSETS):
        raise LookupError(f"the charset {charset} is not taken")
    return name
