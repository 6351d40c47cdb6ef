"""The `gateway` command."""

import io
import sys
from importlib import import_module
from typing import Annotated

import typer

from gateway.cli.output import note
from host.base.errors import AndonError

# The modules of this package that have `commands`, in the order of the help. These hold the command of their name.
SINGLE = ("serve", "demo", "setup", "doctor", "hook", "mcp")
# These are loaded in turn until one has the command, so they import what is slow inside their functions.
SEVERAL = (
    *("sessions", "asks", "prompts", "live_views", "chat", "jobs", "goals", "agents", "routing", "routes", "memory"),
    *("skills", "refinement", "team", "imports", "handoffs", "pipeline", "identity", "wechat", "workers", "backup"),
    *("service", "watchdog", "admin", "nodes", "usage", "recap", "carry_on", "status_line"),
)


def build_app(command: str | None = None) -> typer.Typer:
    """With just the module that has this command, for a quick start, or else with every command."""
    app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
    app.callback(invoke_without_command=True)(_options)
    own = command if command in SINGLE else next((name for name in SEVERAL if command in _names(name)), None)
    for module in [own] if own else (*SINGLE, *SEVERAL):
        app.add_typer(_commands(module))
    return app


def _commands(module: str) -> typer.Typer:
    commands: typer.Typer = import_module(f"gateway.cli.{module}").commands
    return commands


def _names(module: str) -> list[str]:
    commands = _commands(module)
    own = [each.name or each.callback.__name__ for each in commands.registered_commands if each.callback]
    return [name.replace("_", "-") for name in own] + [str(group.name) for group in commands.registered_groups]


def _options(show_version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False) -> None:
    """Andon: desk lights and buttons for your AI coding agents."""
    if show_version:
        from importlib.metadata import version

        print(f"andon {version('andon')}")
        raise typer.Exit


def run() -> None:
    """Ends a failure with one line."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a locale may lack a script that an ask uses
    if "--help" in sys.argv:
        from gateway.cli.examples import with_examples

        app = with_examples(build_app())
    else:
        app = build_app(sys.argv[1] if sys.argv[1:] else None)
    try:
        app(prog_name="gateway")
    except AndonError as error:
        note(f"gateway: {error}")
        sys.exit(1)
