"""What a CLI takes in a settings file. Given anything else it stops, or ignores the file and so Andon's entries too."""

import codecs
import re
from dataclasses import dataclass

from gateway.agents.document import Document
from gateway.agents.formats.json_text import repeated_keys
from gateway.agents.formats.text import line_number
from host.errors import Invalid
from host.jsonc import Extra, scan

STRAY_BYTE = re.compile("[\udc80-\udcff]")
FIXES = {Extra.ODD_SPACE: "type a plain space instead", Extra.VARIABLE: "write its value instead"}


@dataclass(frozen=True)
class Dialect:
    marks: tuple[bytes, ...] = (codecs.BOM_UTF8,)  # byte order marks
    extras: tuple[Extra, ...] = ()  # of JSON
    stray_bytes: bool = True  # those that are not UTF-8
    # The only keys of a hooks file whose reader also refuses a repeated key and an event that is no list.
    exact_keys: tuple[str, ...] = ()
    if_empty: str = ""  # what the owner should do where filling an empty file would do harm

    def fit(self, document: Document) -> None:
        """Refuse what only the owner can correct. An encoding is their editor's choice, and is simply changed."""

        def refuse(line: int, what: str, fix: str) -> None:
            raise document.fault(line, f"its CLI does not load a file with {what}", fix)

        text = document.text
        if self.if_empty and document.exists and not text.strip():
            raise Invalid(f"{document.path} is empty; {self.if_empty}")
        if document.mark not in (b"", *self.marks):
            document.use_plain_utf8()
        if not self.stray_bytes and (stray := STRAY_BYTE.search(text)):
            refuse(line_number(text, stray.start()), "a character that is not UTF-8", "save it as UTF-8")
        for extra, start, _ in scan(text).extras if document.path.suffix.startswith(".json") else ():
            if extra not in self.extras:
                refuse(line_number(text, start), extra.value, FIXES.get(extra, "remove it"))
        if not self.exact_keys:
            return
        for key, line in repeated_keys(text):
            refuse(line, f"a second {key!r} in one object", "merge the two")
        for key in document.settings:
            if key not in self.exact_keys:
                refuse(document.line_of([key]), f"the key {key!r}", "remove it")
        hooks = document.settings.get("hooks")
        for event, groups in hooks.items() if isinstance(hooks, dict) else ():
            if not isinstance(groups, list):
                refuse(document.line_of(["hooks", event]), f"{event!r} set to no list", "remove it")


# As the real CLIs behave; tests/real_agents/test_settings_files.py holds them to it.
PLAIN = Dialect()
ONLY_UTF8 = Dialect(stray_bytes=False)
CLAUDE_SETTINGS = Dialect(marks=(codecs.BOM_UTF8, codecs.BOM_UTF16_LE))
CLAUDE_STATE = Dialect(if_empty="start `claude` once, which restores it from its own backup")
CODEX_HOOKS = Dialect(marks=(), stray_bytes=False, exact_keys=("description", "hooks"))
GEMINI = Dialect(marks=(), extras=(Extra.COMMENT,))
OPENCODE = Dialect(extras=(Extra.COMMENT, Extra.TRAILING_COMMA, Extra.VARIABLE))
COPILOT = Dialect(extras=(Extra.COMMENT, Extra.TRAILING_COMMA, Extra.ODD_SPACE))
