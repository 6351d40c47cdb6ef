"""Holds a settings file to its CLI's dialect. Given anything else a CLI stops, or ignores Andon's entries too."""

import re

from gateway.agents.declaration import Dialect
from gateway.agents.setup.document import Document
from gateway.agents.setup.formats.json_text import repeated_keys
from gateway.agents.setup.formats.text import line_number
from host.base.errors import Invalid
from host.base.jsonc import Extra, scan

STRAY_BYTE = re.compile("[\udc80-\udcff]")
FIXES = {Extra.ODD_SPACE: "type a plain space instead", Extra.VARIABLE: "write its value instead"}


def fit(document: Document, dialect: Dialect) -> None:
    """Refuse what only the owner can correct. An encoding is their editor's choice, and is simply changed."""

    def refuse(line: int, what: str, fix: str) -> None:
        raise document.fault(line, f"its CLI does not load a file with {what}", fix)

    text = document.text
    if dialect.if_empty and document.exists and not text.strip():
        raise Invalid(f"{document.path} is empty; {dialect.if_empty}")
    if document.mark not in (b"", *dialect.marks):
        document.use_plain_utf8()
    if not dialect.stray_bytes and (stray := STRAY_BYTE.search(text)):
        refuse(line_number(text, stray.start()), "a character that is not UTF-8", "save it as UTF-8")
    for extra, start, _ in scan(text).extras if document.path.suffix.startswith(".json") else ():
        if extra.name.lower() not in dialect.extras:
            refuse(line_number(text, start), extra.value, FIXES.get(extra, "remove it"))
    if not dialect.exact_keys:
        return
    for key, line in repeated_keys(text):
        refuse(line, f"a second {key!r} in one object", "merge the two")
    for key in document.settings:
        if key not in dialect.exact_keys:
            refuse(document.line_of([key]), f"the key {key!r}", "remove it")
    hooks = document.settings.get("hooks")
    for event, groups in hooks.items() if isinstance(hooks, dict) else ():
        if not isinstance(groups, list):
            refuse(document.line_of(["hooks", event]), f"{event!r} set to no list", "remove it")
