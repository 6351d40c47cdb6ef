"""Searching, previewing a job's context, and the index that both use."""

import os
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from gateway.cli.memory import access
from gateway.cli.memory.access import Kind, Label, Position, Project, Superseded, Time, open_memory
from gateway.cli.output import AsJson, Limit, note, show
from gateway.text.arguments import read_text
from gateway.text.written import written

# With no gateway running nobody else would index them, and this many take a few seconds.
MAX_INDEXED_IN_PASSING = 500


def search(
    query: Annotated[str, typer.Argument(help="Any text. Put -- before one that starts with a dash.")],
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
    limit: Limit = 10,
    cursor: Position = None,
) -> None:
    """Find entries by their words, tags and meaning, best first."""
    labels = {"kind": kind, "author": author, "topic": topic, "thread": thread, "tag": tag}
    config, user = access.settings(), access.user()
    with open_memory(config) as memory:
        where = access.filter_of(memory, project, since=since, until=until, superseded=superseded, **labels)
        if user.job:  # it finds what it could have been told
            user.meet(memory, here := user.project_in(os.getcwd()))
            untrusted = None if config.memory.context_untrusted else False
            where = where.model_copy(update={"within": None if project else here.id, "untrusted": untrusted})
        access.index_if_quick(memory, MAX_INDEXED_IN_PASSING)
        hits = memory.search(query, where, limit=limit, offset=cursor or 0)
    access.show_page(hits, as_json, "Nothing matches.", notice=hits.notice)
    if hits.notice and not as_json:
        note(f"gateway: {hits.notice}")


def context(
    prompt: Annotated[str, typer.Argument(help="A job's prompt, or - to read it from standard input.")],
    cwd: Annotated[Path, typer.Option(exists=True, file_okay=False, help="The job's folder.")] = Path(),
    as_json: AsJson = False,
) -> None:
    """Print what a job with this prompt would be told."""
    from memory import Memory

    config, task, folder = access.settings(), read_text(prompt, "prompt"), os.path.abspath(cwd)
    user = access.user()
    with open_memory(config) as memory:
        if isinstance(memory, Memory):
            access.index_if_quick(memory, MAX_INDEXED_IN_PASSING)
            told = user.context_from_file(memory, config, task, folder, user.project_in(folder))
        else:
            told = user.context_from_gateway(memory, task, folder, user.project_in(folder))
    if told.text or as_json:
        show(asdict(told), as_json, written(told.text))
    else:
        note("Nothing is relevant, so nothing would be added.")


def index(as_json: AsJson = False) -> None:
    """Fetch the embedding model, index all that waits, and drop the vectors of other models."""
    config = access.settings()
    with access.open_own_file("the memory is indexed", config) as memory:
        access.index_all(memory)
        memory.drop_other_vectors()
        count, model = memory.count(), config.memory.model
    show({"entries": count, "model": model}, as_json, f"{count} entries are indexed with {model}.")
