"""Adding, showing, listing and forgetting entries."""

import getpass
from typing import Annotated, Final

import typer

from gateway.cli.memory import access
from gateway.cli.memory.access import Kind, Label, Position, Project, Superseded, Time, described, open_memory
from gateway.cli.output import AsJson, Limit, note, show
from gateway.text.arguments import read_text
from gateway.text.written import SafeText, joined, phrase

DETAILS: Final = (
    *("project_id", "topic", "thread", "ref", "subject", "predicate", "object", "strategy", "evidence"),
    *("repeats", "repeated_by"),
)


def add(
    text: Annotated[str, typer.Argument(help="What to remember, or - to read it from standard input.")] = "",
    kind: Annotated[access.Kinds | None, typer.Option(help="Else a note, or with --subject a fact.")] = None,
    author: Annotated[str | None, typer.Option(help="Else your login name.")] = None,
    project: Annotated[str | None, typer.Option(help="A name, a path, or . for here. Else it holds for all.")] = None,
    topic: Label = None,
    thread: Annotated[str | None, typer.Option(help="The conversation that it is a turn of.")] = None,
    tags: Annotated[list[str] | None, typer.Option("--tag", help="May be given several times.")] = None,
    ref: Annotated[str | None, typer.Option(help="Where it came from.")] = None,
    evidence: Annotated[str | None, typer.Option(help="What showed it to be so.")] = None,
    strategy: Annotated[str | None, typer.Option(help="What to do about it.")] = None,
    subject: Annotated[str | None, typer.Option(help="With --predicate and --object, states a fact.")] = None,
    predicate: Label = None,
    value: Annotated[str | None, typer.Option("--object", help="Supersedes the fact's earlier one.")] = None,
    untrusted: Annotated[bool, typer.Option("--untrusted", help="Its words came from outside.")] = False,
    as_json: AsJson = False,
) -> None:
    """Remember something, and print its id."""
    from host.knowledge import views
    from memory import NewEntry

    fields = {"text": read_text(text, "text"), "kind": kind, "author": author or getpass.getuser(), "tags": tags}
    fields |= {**access.project_fields(project), "topic": topic, "thread": thread, "ref": ref}
    fields |= {"evidence": evidence, "strategy": strategy, "subject": subject, "predicate": predicate, "object": value}
    with open_memory() as memory:
        given = {name: field for name, field in fields.items() if field is not None}
        new = NewEntry.model_validate(given | {"untrusted": untrusted})
        entry = access.user().add(memory, new)
    if new.redacted().wording != new.wording:
        note("A secret in it was redacted.")
    show(views.public(entry), as_json, entry.id)


def show_entry(entry_id: Annotated[str, typer.Argument(metavar="ID")], as_json: AsJson = False) -> None:
    """Print one entry in full, and a fact's history."""
    from host.knowledge import views

    with open_memory() as memory:
        entry = views.with_history(memory.get(entry_id), memory.history(entry_id))
    history = entry["history"]
    access.user().will_read(each["untrusted"] for each in (entry, *history))
    details = [_detail(name, entry[name]) for name in DETAILS if entry[name]]
    if len(history) > 1:
        details += ["history:", *(f"    {fact['id']}  {fact['created_at'][:10]}  {fact['object']}" for fact in history)]
    show(entry, as_json, joined([described(entry), *details]))


def _detail(name: str, value: object) -> str:
    if name in ("object", "strategy", "evidence"):
        return SafeText(f"{name}: {phrase(str(value))}")
    return f"{name}: {', '.join(value) if isinstance(value, list) else value}"


def list_entries(
    kind: Kind = None,
    author: Label = None,
    project: Project = None,
    topic: Label = None,
    thread: Label = None,
    tag: Label = None,
    since: Time = None,
    until: Time = None,
    superseded: Superseded = False,
    as_json: AsJson = False,
    limit: Limit = 20,
    cursor: Position = None,
) -> None:
    """List entries, the last added first."""
    labels = {"kind": kind, "author": author, "topic": topic, "thread": thread, "tag": tag}
    with open_memory() as memory:
        where = access.filter_of(memory, project, since=since, until=until, superseded=superseded, **labels)
        access.show_page(memory.entries(where, limit=limit, cursor=cursor), as_json, "No entries.")


def forget(entry_ids: Annotated[list[str], typer.Argument(metavar="ID...")], as_json: AsJson = False) -> None:
    """Remove entries for good, from the indexes too."""
    with open_memory() as memory:
        entry_ids = [*dict.fromkeys(memory.get(start).id for start in entry_ids)]
        memory.forget(*entry_ids)
    show({"forgotten": entry_ids}, as_json, f"Forgot {', '.join(entry_ids)}.")
