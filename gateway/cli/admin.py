"""Commands about tokens, switches, settings and the broker."""

from typing import Annotated, Literal

import typer

from gateway.cli.output import AsJson, Cursor, Limit, add_group, connect, show, show_table
from host.base.times import local_time

commands = typer.Typer()
token = add_group(commands, "token", "Tokens for the API, which are also MQTT logins.")
Position = Annotated[Literal["on", "off"], typer.Argument(metavar="on|off")]


@token.command("create")
def create_token(
    name: str, scope: Annotated[Literal["owner", "agent", "read"], typer.Option()] = "agent", as_json: AsJson = False
) -> None:
    """Make a token and print it, this once."""
    reply = connect().create_token(name, scope)
    advice = f"Keep it: it is not shown again. Over MQTT, log in as {name} with it as the password."
    show(reply, as_json, reply["token"], advice)


@token.command("list")
def list_tokens(as_json: AsJson = False, limit: Limit = 1000, cursor: Cursor = None) -> None:
    """List the tokens that were created."""
    page = connect().tokens(limit=limit, cursor=cursor).page()
    rows = ((item["name"], item["scope"], local_time(item["created_at"])) for item in page["items"])
    show_table(page, as_json, ("NAME", "SCOPE", "CREATED"), rows, "No tokens. `gateway token create NAME` makes one.")


@token.command("revoke")
def revoke_token(name: str, as_json: AsJson = False) -> None:
    """End a token at once."""
    show(connect().revoke_token(name), as_json, f"Revoked {name}.")


@commands.command()
def dnd(position: Position, as_json: AsJson = False) -> None:
    """Do not disturb: dim lights, no buzzer, no notifications."""
    show(connect().turn_switch("do_not_disturb", position == "on"), as_json, f"Do not disturb is {position}.")


@commands.command()
def pause(position: Position, as_json: AsJson = False) -> None:
    """Keep new jobs from starting. Running ones go on."""
    switches = connect().turn_switch("dispatch_paused", position == "on")
    show(switches, as_json, "Jobs are paused." if position == "on" else "Jobs may start.")


@commands.command()
def reload(as_json: AsJson = False) -> None:
    """Put gateway.toml into force now, or say why not. The gateway also does so by itself after each edit."""
    reply = connect().reload()
    waiting = ", ".join(reply["needs_restart"])
    exception = f", except for {waiting}; restart `gateway serve` for that" if waiting else ""
    show(reply, as_json, f"gateway.toml is in force{exception}.")


@commands.command()
def broker(as_json: AsJson = False) -> None:
    """Print the logins and the ACL to install on a broker of your own."""
    reply = connect().broker()
    show(reply, as_json, f"# password_file\n{reply['password_file']}\n# acl_file\n{reply['acl_file']}".rstrip())
