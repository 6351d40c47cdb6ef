"""`gateway backup`, `gateway restore` and `gateway start-anew`."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from gateway.cli.output import AsJson, show
from gateway.home import Home
from host.base.errors import Invalid
from host.base.escaping import visible

if TYPE_CHECKING:
    from gateway.ops.backup.keys import Passphrase

commands = typer.Typer()

Store = Literal["state.db", "memory.db", "team.db"]
PassphraseFile = Annotated[Path | None, typer.Option(help="A file whose first line is the passphrase.")]


@commands.command()
def backup(
    where: Annotated[Path, typer.Argument(help="A new file, or a folder to get a dated one.")] = Path(),
    recipient: Annotated[
        list[str] | None, typer.Option("--recipient", "-r", help="An age public key or a file of them; may repeat.")
    ] = None,
    passphrase_file: PassphraseFile = None,
    as_json: AsJson = False,
) -> None:
    """Save the gateway's home to one encrypted file, also while it runs. Given no key, it asks for a passphrase."""
    from gateway.ops.backup import keys, saving

    if recipient and passphrase_file:
        raise Invalid("age takes keys or a passphrase, not both; leave out --recipient or --passphrase-file")
    home = Home.locate()
    file = saving.destination(home, where)
    key = keys.Recipients.parse(recipient) if recipient else _passphrase(passphrase_file, is_new=True).checked()
    with _progress() as progress:
        saved = saving.save(home, file, key, progress)
    links = f"Saved as links, without what they lead to: {', '.join(saved['links'][:20])}" if saved["links"] else None
    show(saved, as_json, f"Saved {saved['files']} files to {file} ({saved['bytes'] / 2**20:.1f} MiB).", links)


@commands.command()
def restore(
    file: Annotated[Path, typer.Argument(help="A file that `gateway backup` wrote.")],
    identity: Annotated[Path | None, typer.Option("--identity", "-i", help="The file with the age secret key.")] = None,
    passphrase_file: PassphraseFile = None,
    replace: Annotated[bool, typer.Option("--replace", help="Move aside what the home holds now.")] = False,
    check: Annotated[bool, typer.Option("--check", help="Only verify the backup.")] = False,
    as_json: AsJson = False,
) -> None:
    """Verify a backup, and then make it the gateway's home."""
    from gateway.ops.backup import keys, restoring

    takes_passphrase = keys.takes_passphrase(file)
    if takes_passphrase and identity:
        raise Invalid(f"{file} was encrypted with a passphrase; leave out --identity")
    if not (takes_passphrase or identity):
        raise Invalid(f"{file} was encrypted to a key; name the file with its secret key in --identity")
    key = keys.Identities.read(identity) if identity else _passphrase(passphrase_file, is_new=False)
    home = Home.locate()
    with _progress() as progress:
        report = restoring.restore(home, file, key, progress, replace=replace, check_only=check)
    what = f"{report['files']} files from {report['created_at']}"
    lines = [f"The backup is sound: {what}." if check else f"Restored {what} into {home.root}."]
    if report["replaced"]:
        lines.append(f"What it held is in {report['replaced']}; delete that once you are content.")
    if report["paused"]:
        lines.append(
            "Jobs are paused, as some were unfinished then and may have been done since."
            " Start the gateway, look at `gateway jobs list`, and go on with `gateway pause off`."
        )
    show(report, as_json, "\n".join(lines))


@commands.command()
def start_anew(
    store: Annotated[Store, typer.Argument(metavar="state.db|memory.db|team.db", help="The store to do without.")],
    as_json: AsJson = False,
) -> None:
    """Go on with an empty store in place of one that is damaged or lost. What is left of it moves to `replaced/`."""
    from gateway.server import stores
    from gateway.server.running import sole_use_of

    home = Home.locate()
    if not home.root.is_dir():
        raise Invalid(f"there is no folder {home.root}; set GATEWAY_HOME to the home that you mean")
    (path,) = (path for path in stores.migrations(home) if path.name == store)
    # Whatever uses a store of the commons notices a new file.
    with sole_use_of(home) if path == home.state_db else nullcontext():
        aside = stores.start_anew(home, path)
    lines = [f"{path} is new and empty."]
    if aside:
        lines.append(f"What was left of the old one is in {aside}.")
    if path == home.state_db:
        lines.append("Jobs' folders and worktrees stay. Tokens that you named, nodes, workers and chats are gone.")
    show({"store": str(path), "replaced": aside and str(aside)}, as_json, "\n".join(lines))


def _passphrase(file: Path | None, is_new: bool) -> "Passphrase":
    from gateway.ops.backup.keys import Passphrase

    if file:
        return Passphrase.read(file)
    if not sys.stdin.isatty():
        options = "--passphrase-file or --recipient" if is_new else "--passphrase-file"
        raise Invalid(f"there is no terminal to ask for a passphrase; give {options}")
    return Passphrase(typer.prompt("Passphrase", hide_input=True, confirmation_prompt=is_new, err=True))


@contextmanager
def _progress() -> Iterator[Callable[[str, float], None]]:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

    columns = (TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()) as bar:
        task = bar.add_task("Starting", total=1)
        yield lambda step, share: bar.update(task, description=visible(step), completed=share)
