"""`gateway wechat login` and `logout`. Neither needs a running gateway."""

import io
import sys
from contextlib import suppress

import typer

from gateway.cli.output import AsJson, add_group, note, show
from gateway.home import Home
from host.base.errors import Invalid

MAX_DIGITS = 16

commands = typer.Typer()
wechat = add_group(commands, "wechat", "Connect a WeChat account.")


class TerminalPrompter:
    def show_code(self, url: str) -> None:
        import segno

        drawing = io.StringIO()
        segno.make_qr(url).terminal(drawing, compact=True)
        for line in drawing.getvalue().splitlines():
            # The blocks are the light squares, whatever the terminal's own colours.
            typer.secho(line, fg="bright_white", bg="black", err=True)
        note(f"Scan this with WeChat. It stands for {url}")

    def tell(self, progress: str) -> None:
        note(progress)

    def ask_digits(self) -> str:
        while True:
            print("Type the digits that the phone shows: ", end="", file=sys.stderr, flush=True)
            if not (line := sys.stdin.readline()):
                raise Invalid("WeChat asks for the digits on the phone; run `gateway wechat login` in a terminal")
            digits = "".join(line.split())
            if digits.isdecimal() and len(digits) <= MAX_DIGITS:
                return "".join(str(int(digit)) for digit in digits)  # a Chinese input method types full-width ones


@wechat.command()
def login(as_json: AsJson = False) -> None:
    """Show a QR code. Whoever scans it with WeChat becomes the owner of that channel."""
    from gateway import config
    from gateway.chat.wechat.credentials import read_credentials
    from gateway.chat.wechat.login import log_in
    from host.chat.channel import SignedOut

    home = Home.locate().create()
    settings = config.load(home.config).chat.wechat
    earlier = None
    with suppress(SignedOut):
        earlier = read_credentials(home.wechat_login)
    credentials = log_in(settings.api_url, earlier, TerminalPrompter())
    credentials.save(home.wechat_login)
    if not settings.enabled:
        config.save_setting(home.config, "chat.wechat.enabled", True)
        if home.runtime.exists():
            note("This switched WeChat on in gateway.toml; restart `gateway serve` for that to take effect.")
    text = f"Logged in as {credentials.owner}. Send the bot a message: WeChat lets it write only in reply."
    show({"bot": credentials.bot, "owner": credentials.owner}, as_json, text)


@wechat.command()
def logout(as_json: AsJson = False) -> None:
    """Delete the login from this machine, and switch the channel off."""
    from gateway import config

    home = Home.locate()
    found = home.wechat_login.exists()
    home.wechat_login.unlink(missing_ok=True)
    if config.read_if_present(home.config).chat.wechat.enabled:
        config.save_setting(home.config, "chat.wechat.enabled", False)
    text = "Logged out. To revoke the login too, remove the bot in WeChat." if found else "Not logged in to WeChat."
    show({"logged_out": found}, as_json, text)
