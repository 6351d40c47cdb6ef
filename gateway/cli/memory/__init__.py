"""Commands about memory. They open its file themselves, so they need no running gateway."""

import typer

from gateway.cli.memory import entries, files, projects, recall
from gateway.cli.output import add_group

commands = typer.Typer()
group = add_group(commands, "memory", "What the team knows.")
group.command()(entries.add)
group.command()(recall.search)
group.command()(recall.context)
group.command("show")(entries.show_entry)
group.command("list")(entries.list_entries)
group.command()(entries.forget)
group.command("projects")(projects.list_projects)
group.command()(projects.move)
group.command("import")(files.import_entries)
group.command("export")(files.export_entries)
group.command()(recall.index)
