"""Commands about memory. They open its file themselves, so they need no running gateway."""

import typer

from gateway.cli.memory import entries, files, projects, recall

commands = typer.Typer()
group = typer.Typer(no_args_is_help=True, help="What the team knows.")
commands.add_typer(group, name="memory")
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
