"""A one-way export to an Obsidian vault: a Markdown note with front matter for each entry.

A list beside the notes has a digest of each as it was written. A file that is not on the list, or no longer has its
digest, is the owner's: it is never overwritten or removed, and nothing is ever read back from it into memory.
"""

import hashlib
import json
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

import yaml
from filelock import FileLock

from host.base.files import write_whole
from memory.entries import Entry

FOLDER = "Andon"
LIST_NAME = ".andon-export.json"
MAX_TITLE_CHARS = 40
_NOTE = re.compile(r"(?:lesson|fact|event|note)s/[^/\\.]+\.md")
_PROPERTIES = ("id", "kind", "author", "created_at", "project", "topic", "thread", "ref", "subject", "predicate")
_MORE_PROPERTIES = ("object", "untrusted", "repeats", "repeated_by", "superseded_by")
# Obsidian would fetch an embedded image, and its plugins run code: Templater's tags, and Dataview's spans and blocks.
_MARKUP = re.compile(r"[\\`<\[$]|%(?=%)|~(?=~~)|(?<=<)%")


@dataclass
class VaultExport:
    """`kept` names the notes that were left alone because they are the owner's."""

    folder: Path
    written: int = 0
    unchanged: int = 0
    removed: int = 0
    kept: list[str] = field(default_factory=list)


def export_vault(entries: Iterable[Entry], vault: Path) -> VaultExport:
    """Make the vault's folder `Andon` hold these entries and no others. Raises OSError, or ValueError."""
    report = VaultExport(vault / FOLDER)
    report.folder.mkdir(exist_ok=True)
    with FileLock(report.folder / ".andon-export.lock"):
        ours = _read_list(report.folder / LIST_NAME)
        notes = {_name(entry): _note(entry).encode() for entry in entries}
        digests = {name: _digest(note) for name, note in notes.items()}
        for name in sorted(ours.keys() | notes.keys()):
            path = report.folder / name
            present = _digest_of(path)
            if present is None and name not in notes:
                continue
            if present == digests.get(name):
                report.unchanged += 1
            elif present is not None and present != ours.get(name):
                report.kept.append(name)
                digests.pop(name, None)
                digests |= {name: ours[name]} if name in ours else {}
            elif name in notes:
                path.parent.mkdir(exist_ok=True)
                write_whole(path, notes[name], synced=False)
                report.written += 1
            else:
                path.unlink()
                report.removed += 1
        write_whole(report.folder / LIST_NAME, json.dumps(digests), synced=False)
    return report


def _read_list(path: Path) -> dict[str, str]:
    try:
        return {name: digest for name, digest in json.loads(path.read_bytes()).items() if _NOTE.fullmatch(name)}
    except FileNotFoundError:
        return {}
    except (ValueError, AttributeError):
        raise ValueError(f"{path} is damaged; delete it, and notes that are up to date are taken over again") from None


def _name(entry: Entry) -> str:
    title = " ".join(re.findall(r"[^\W_]+", entry.text[:1000]))[:MAX_TITLE_CHARS]
    return f"{entry.kind}s/{f'{title.strip()} {entry.id}'.strip()}.md"


def _note(entry: Entry) -> str:
    fields = entry.public()
    properties = {name: fields[name] for name in _PROPERTIES + _MORE_PROPERTIES if fields[name]}
    if entry.tags:
        properties["tags"] = [re.sub(r"[^\w/-]+", "-", tag) for tag in entry.tags]  # all that Obsidian allows in one
    dumper = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
    front = yaml.dump(properties, Dumper=dumper, allow_unicode=True, sort_keys=False, width=2**20)
    sections = {"": entry.text, "## Strategy\n\n": entry.strategy, "## Evidence\n\n": entry.evidence}
    body = "\n\n".join(
        heading + (_MARKUP.sub(r"\\\g<0>", text) if entry.untrusted or entry.kind == "event" else text).strip()
        for heading, text in sections.items()
        if text
    )
    return f"---\n{front}---\n{body}\n"


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def _digest_of(path: Path) -> str | None:
    """None if nothing has that name. What is no plain file matches no note."""
    if not os.path.lexists(path):
        return None
    return _digest(path.read_bytes()) if path.is_file() and not path.is_symlink() else ""
