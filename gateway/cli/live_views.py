"""`gateway open` and `gateway sign-out`."""

import re
from typing import Annotated

import typer

from gateway.cli.output import AsJson, connect, note, show
from host.errors import Invalid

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
    with connect() as gateway:
        link = new_link(gateway, at)
    show(vars(link), as_json, link.url)
    if as_json:
        return
    if qr:
        import segno

        segno.make(link.url).terminal(compact=True)
    advice = f"The link works once, within {link.expires_in_s // 60} minutes."
    if only_print or qr or open_in_browser(link):
        note(advice)
    else:
        note(f"No browser was found here; open the link in one that reaches this address. {advice}")


@commands.command("sign-out")
def sign_out(as_json: AsJson = False) -> None:
    """Sign every browser out of the dashboard."""
    with connect() as gateway:
        reply = gateway.request("DELETE", "/v1/sign-ins")
    show(reply, as_json, f"Browsers signed out: {reply['signed_out']}")
