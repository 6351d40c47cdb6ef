"""Commands that show the desk live: in a browser, or in this terminal."""

import re
import sys
from typing import Annotated

import typer

from gateway.cli.output import AsJson, connect, note, show
from gateway.home import Home
from host.base.errors import Invalid

commands = typer.Typer()


@commands.command("open")
def open_dashboard(
    only_print: Annotated[bool, typer.Option("--print", help="Print the link, and start no browser.")] = False,
    qr: Annotated[bool, typer.Option("--qr", help="Draw the link as a QR code, and start no browser.")] = False,
    at: Annotated[
        str | None, typer.Option(metavar="URL", help="Where the browser reaches the gateway, if not where this does.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Open the dashboard in a browser, through a link that works once."""
    from gateway.web.links import new_link, open_in_browser

    if at is not None and not re.fullmatch(r"https?://[A-Za-z0-9_.:\[\]-]{1,260}/?", at):
        raise Invalid("--at: give an address with no path, such as http://192.168.1.20:9500")
    link = new_link(connect(), at)
    show(vars(link), as_json, link.url)
    if as_json:
        return
    if qr:
        import segno

        segno.make(link.url).terminal(compact=True)
    advice = f"The link works once, within {link.expires_in_s // 60} minutes."
    if not (only_print or qr or open_in_browser(link)):
        advice = f"No browser was found here; open the link in one that reaches this address. {advice}"
    note(advice)


@commands.command("sign-out")
def sign_out(as_json: AsJson = False) -> None:
    """Sign every browser out of the dashboard."""
    reply = connect().end_sign_ins()
    show(reply, as_json, f"Browsers signed out: {reply['signed_out']}")


@commands.command()
def tui() -> None:
    """Show the board, asks and jobs live in this terminal, with a prompt line. Closing it stops nothing."""
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise Invalid("`gateway tui` needs a terminal; over ssh add -t, and in a script use `gateway status --json`")
    from gateway.tui.app import AndonApp

    app = AndonApp(Home.locate())
    app.run()
    raise typer.Exit(app.return_code or 0)
