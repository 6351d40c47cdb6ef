"""Which projects have entries, and moving entries between them."""

import os
from typing import Annotated

import typer

from gateway.cli.memory import access
from gateway.cli.output import AsJson, show, show_table
from host.base.errors import Invalid, NotFound


def list_projects(as_json: AsJson = False) -> None:
    """List the projects that have entries. Those with no folder reach no job yet."""
    with access.open_own_file("projects are listed") as memory:
        access.user().projects(memory).upgrade()
        items = memory.project_counts()
    rows = ((item["project"], item["entries"], item["project_id"] or "none yet") for item in items)
    show_table({"items": items, "next": None}, as_json, ("PROJECT", "ENTRIES", "FOLDER"), rows, "No project has any.")


def move(
    to: Annotated[str, typer.Option(help="A project's name or path; . is this folder's.")],
    entry_ids: Annotated[list[str] | None, typer.Argument(metavar="[ID]...")] = None,
    source: Annotated[
        str | None, typer.Option("--from", help="All of a folder in `gateway memory projects`, or of a name with none.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Give entries to another project."""
    if not (entry_ids or source):
        raise Invalid("give the ids of some entries, or --from with a folder or a name")
    user = access.user()
    with access.open_own_file("entries are moved") as memory:
        project = user.project_at(to, os.getcwd()) or user.projects(memory).find(to)
        if not (project and project.exists):
            raise NotFound(f"there is no project {to[:200]!r}; give the path of its folder")
        user.meet(memory, project)
        moved = memory.move(project, entry_ids or (), source and (source.rstrip("/") or source))
    if not moved:
        raise NotFound(f"no entry is under {source!r}; `gateway memory projects` shows the folders and names")
    show({"moved": moved, **project.fields()}, as_json, f"Moved {moved} entries to {project.id}.")
