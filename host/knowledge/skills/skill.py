"""One skill: a folder with a SKILL.md, as agentskills.io specifies it."""

import os
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

from host.base.errors import Invalid
from host.base.user_files import decode, read_bytes
from host.replies import reply_from
from host.replies.skills import Origin, SkillFacts

FILE_NAME = "SKILL.md"
MAX_FILE_BYTES = 256 * 1024
MAX_FRONT_MATTER_CHARS = 16 * 1024
MAX_NAME_CHARS = 64
MAX_DESCRIPTION_CHARS = 1024
MAX_COMPATIBILITY_CHARS = 500
# What tools leave in a working folder, and can make again.
LITTER = frozenset({".git", ".venv", "__pycache__", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".DS_Store"})

_PARTS = re.compile(r"\s*---[ \t]*\n(?P<front>.*?)^---[ \t]*$(?P<body>.*)", re.DOTALL | re.MULTILINE)
_NAME = re.compile(r"[^\W_]+(-[^\W_]+)*")
_BARE_DESCRIPTION = re.compile(r"^description:[ \t]+(?=[^\s\"'|>])", re.MULTILINE)


@dataclass(frozen=True)
class Skill:
    """`warnings` lists departures from the specification that do not keep it from working."""

    name: str
    description: str
    folder: Path
    # `installed` is the gateway's folder, and `configured` one that gateway.toml names. Any agent can write `project`.
    origin: Origin = "installed"
    instructions: str = field(default="", repr=False)
    license: str | None = None
    compatibility: str | None = None
    allowed_tools: str | None = None
    metadata: dict[str, str] = field(default_factory=dict, hash=False)
    on_request_only: bool = False
    warnings: tuple[str, ...] = ()

    @property
    def file(self) -> Path:
        return self.folder / FILE_NAME

    @property
    def module(self) -> str:
        return self.name.replace("-", "_")

    @property
    def package(self) -> Path | None:
        """The folder of its Python package, if it is one."""
        places = (self.folder / "src" / self.module, self.folder / self.module)
        return next((place for place in places if (place / "__init__.py").is_file()), None)

    def public(self) -> SkillFacts:
        return reply_from(SkillFacts, self, path=str(self.file), python=bool(self.package))


def walk(folder: Path) -> Iterator[Path]:
    """Every file and link below a folder, relative to it. Links are not followed."""
    for parent, folders, files in os.walk(folder):
        links = [name for name in folders if os.path.islink(os.path.join(parent, name))]
        folders[:] = sorted(set(folders) - LITTER)
        yield from (Path(parent, name).relative_to(folder) for name in sorted({*files, *links} - LITTER))


def bundled_files(folder: Path, limit: int) -> list[Path]:
    shown = (path for path in walk(folder) if str(path).isprintable() and not any(p[0] == "." for p in path.parts))
    return list(islice(shown, limit))


def read_text(file: Path) -> str:
    """Exactly what the file holds, with its byte order mark and line ends."""
    if not os.path.isfile(file):  # reading a pipe would never end
        raise Invalid(f"there is no file {file} that can be read; a skill is a folder with a {FILE_NAME}")
    return decode(read_bytes(file, MAX_FILE_BYTES, "split it into smaller files"), file, "utf-8")


def plain(text: str) -> str:
    return re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))


def load(folder: Path, origin: Origin = "installed") -> Skill:
    return parse(read_text(folder / FILE_NAME), folder, origin)


def parse(text: str, folder: Path, origin: Origin = "installed") -> Skill:
    try:
        return _parse(plain(text), folder, origin)
    except Invalid as error:
        raise Invalid(f"{folder / FILE_NAME}: {error}") from None


def _parse(text: str, folder: Path, origin: Origin) -> Skill:
    parts = _PARTS.match(text)
    if not parts:
        raise Invalid("it has no front matter; begin it with a line ---, a name, a description and another line ---")
    warnings: list[str] = []
    fields = _front_matter(parts["front"], text.count("\n", 0, parts.start("front")), warnings)
    name = unicodedata.normalize("NFKC", _text(fields, "name") or "")
    if len(name) > MAX_NAME_CHARS or name != name.lower() or not _NAME.fullmatch(name):
        raise Invalid(f"name: give up to {MAX_NAME_CHARS} lowercase letters and digits, with single hyphens between")
    description = " ".join((_text(fields, "description") or "").split())
    if not description:
        raise Invalid("description: it is missing; say what the skill does and when to use it")
    compatibility, metadata = _text(fields, "compatibility"), fields.get("metadata") or {}
    pairs = {k: v for k, v in metadata.items() if isinstance(v, str)} if isinstance(metadata, dict) else {}
    if name != unicodedata.normalize("NFKC", folder.name):
        warnings.append(f"its folder should be named {name}")
    if len(description) > MAX_DESCRIPTION_CHARS:
        warnings.append(f"description: only the first {MAX_DESCRIPTION_CHARS} characters count; shorten it")
    if len(compatibility or "") > MAX_COMPATIBILITY_CHARS:
        warnings.append(f"compatibility: it is over {MAX_COMPATIBILITY_CHARS} characters; shorten it")
    if len(pairs) != len(metadata):
        warnings.append("metadata: only keys with plain text values count")
    return Skill(
        name,
        description[:MAX_DESCRIPTION_CHARS],
        folder,
        origin,
        instructions=parts["body"].strip(),
        license=_text(fields, "license"),
        compatibility=compatibility,
        allowed_tools=_text(fields, "allowed-tools"),
        metadata=pairs,
        on_request_only=(_text(fields, "disable-model-invocation") or "").lower() == "true",
        warnings=tuple(warnings),
    )


def _front_matter(source: str, lines_before: int, warnings: list[str]) -> dict[str, Any]:
    import yaml  # a home without skills never needs it

    if len(source) > MAX_FRONT_MATTER_CHARS:
        raise Invalid(f"its front matter is over {MAX_FRONT_MATTER_CHARS} characters; move the bulk below it")
    # The base loader builds only text, lists and mappings, so `version: 1.10` and `name: no` stay as written.
    try:
        fields = yaml.load(source, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        # Published skills often have "description: Use when: ...", unquoted, which is no YAML. Half of a
        # well-known collection, ComposioHQ/awesome-claude-skills, once did. Such a skill loads, with a warning.
        try:
            fields = yaml.load(_BARE_DESCRIPTION.sub("description: >-\n ", source), yaml.BaseLoader)
        except (yaml.YAMLError, RecursionError):
            mark = getattr(error, "problem_mark", None)
            where = f"line {lines_before + mark.line + 1}" if mark else "its front matter"
            cause = getattr(error, "problem", None) or "an odd character, or too deep"
            raise Invalid(f"{where} is not valid YAML ({cause}); correct it, or put the value in quotes") from None
        warnings.append("description: put it in quotes, or stricter readers will refuse it")
    if not isinstance(fields, dict):
        raise Invalid("its front matter holds no fields; write lines such as `name: my-skill`")
    return fields


def _text(fields: dict[str, Any], key: str) -> str | None:
    value = fields.get(key, "")
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        value = " ".join(value)
    if not isinstance(value, str):
        raise Invalid(f"{key}: it must be text; put it in quotes")
    # JSON-style escapes arrive as halves of surrogate pairs, which no door could send on.
    return value.encode("utf-16", "surrogatepass").decode("utf-16", "replace").strip() or None
