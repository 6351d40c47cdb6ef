"""Importing and exporting entries."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gateway.cli.memory import access
from gateway.cli.memory.access import Kind, Label, Project, Time, open_memory
from gateway.cli.output import AsJson, note, show
from host.base.errors import Invalid

if TYPE_CHECKING:
    from memory import Entry


def import_entries(
    file: Annotated[str, typer.Argument(help="JSON Lines, or - for standard input.")],
    skip_bad: Annotated[bool, typer.Option("--skip-bad", help="Store the good lines even if some are bad.")] = False,
    as_json: AsJson = False,
) -> None:
    """Add a file of entries, and return once all are searchable."""
    from host.knowledge.service import import_report, read_import
    from memory import Memory, UnusableModel

    try:
        with nullcontext(sys.stdin.buffer) if file == "-" else open(file, "rb") as opened:
            reading = read_import(opened, skip_bad)
    except OSError as error:
        raise Invalid(f"cannot read {file} ({error.strerror}); check its path and permissions") from None
    for line in reading.bad:
        note(f"skipped {line}")
    report, total = access.progress(), len(reading.entries)
    with open_memory(access.settings()) as memory:
        entries = access.user().prepared(memory, reading.entries)
        added = memory.add_all(entries, lambda done: report(f"{done} of {total} entries stored"))
        try:
            if isinstance(memory, Memory) and memory.model and total:
                access.index_all(memory)
        except UnusableModel as error:
            note(f"gateway: they are found by keywords only: {error}")
    summary = f"{added} added, {total - added} merged as repeats, {len(reading.bad)} skipped."
    show(import_report(reading, added), as_json, summary)


def export_entries(
    file: Annotated[str, typer.Argument(help="A new file for JSON Lines, or - for standard output.")] = "-",
    obsidian: Annotated[
        Path | None, typer.Option(exists=True, file_okay=False, metavar="VAULT", help="Write Markdown notes instead.")
    ] = None,
    kind: Kind = None,
    author: Label = None,
    project: Project = None,
    topic: Label = None,
    thread: Label = None,
    tag: Label = None,
    since: Time = None,
    until: Time = None,
    as_json: AsJson = False,
) -> None:
    """Write entries as JSON Lines that `import` reads, or into an Obsidian vault."""
    if obsidian and file != "-":
        raise Invalid("give a file or --obsidian, not both")
    labels = {"kind": kind, "author": author, "topic": topic, "thread": thread, "tag": tag}
    with open_memory() as memory:
        entries = _counted(
            memory.batches(access.filter_of(memory, project, since=since, until=until, superseded=True, **labels))
        )
        try:
            if obsidian:
                _to_vault(entries, obsidian, as_json)
            else:
                _to_lines(entries, file, as_json)
        except BrokenPipeError:
            raise  # whoever read it has had enough
        except FileExistsError as error:
            raise Invalid(f"{error.filename} exists already; remove it, or name another") from None
        except OSError as error:
            raise Invalid(f"cannot write {error.filename or file} ({error.strerror}); check it and its disk") from None


def _counted(batches: Iterable[list["Entry"]]) -> Iterator["Entry"]:
    report, count, user = access.progress(), 0, access.user()
    for batch in batches:
        user.will_read(entry.untrusted for entry in batch)
        yield from batch
        count += len(batch)
        report(f"{count} entries read")


def _to_lines(entries: Iterable["Entry"], file: str, as_json: bool) -> None:
    from memory import to_line

    lines = (f"{to_line(entry)}\n".encode() for entry in entries)
    if file == "-":
        sys.stdout.buffer.writelines(lines)
        return
    with open(file, "xb", opener=lambda path, flags: os.open(path, flags, 0o600)) as opened:
        try:
            count = sum(bool(opened.write(line)) for line in lines)
            opened.flush()
        except BaseException:
            os.unlink(file)  # half an export would pass for a whole one
            raise
    show({"exported": count}, as_json, f"Exported {count} entries to {file}.")


def _to_vault(entries: Iterable["Entry"], vault: Path, as_json: bool) -> None:
    from host.knowledge.vault import export_vault

    try:
        done = export_vault(entries, vault)
    except ValueError as error:
        raise Invalid(str(error)) from None
    lines = [f"{done.folder}: {done.written} notes written, {done.unchanged} unchanged, {done.removed} removed."]
    lines += [f"Left alone, since it is yours or you edited it: {name}" for name in done.kept]
    show(asdict(done) | {"folder": str(done.folder)}, as_json, "\n".join(lines))
