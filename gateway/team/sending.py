"""`gateway msg send`, which also runs without the command line's imports when its arguments are plain."""

import json
import os
import sys

from gateway.team.caller import current_caller, open_mail, runs_in_an_agent
from gateway.text.arguments import read_text
from host.base.errors import AndonError
from host.base.escaping import visible

VALUED = ("--team", "--as")
SWITCHES = ("--force", "--json")


def send(
    to: str,
    text: str,
    team: str | None,
    name: str | None,
    *,
    force: bool,
    as_json: bool,
    reply_to: int | None = None,
    key: str | None = None,
) -> None:
    body = read_text(text, "message")
    if "/" in to and not team:
        team, _, to = to.partition("/")
    # Some agents give their commands a terminal, so having one does not prove a person.
    by_person = os.isatty(0) and os.isatty(1) and not runs_in_an_agent()
    with open_mail() as mail:
        if not (team and name):
            team, name = mail.resolve(current_caller(), team, name, to)
        if by_person:
            mail.attend(team, name)
        message = mail.send(team, name, to, body, force=force, reply_to=reply_to, key=key, new_chain=by_person)
    print(json.dumps(message.public()) if as_json else message.id)


def run_if_plain(arguments: list[str]) -> bool:
    """Return False, having done nothing, if the arguments need the full parser: for help, an error or a rare option."""
    words: list[str] = []
    options: dict[str, str] = {}
    remaining = iter(arguments)
    for argument in remaining:
        flag, equals, value = argument.partition("=")
        if argument in SWITCHES:
            options[argument] = ""
        elif flag in VALUED and (value := value if equals else next(remaining, "")):
            options[flag] = value
        elif argument == "--":
            words += remaining
        elif argument.startswith("-") and argument != "-":
            return False
        else:
            words.append(argument)
    if len(words) != 2:
        return False
    try:
        to, text = words
        send(
            to,
            text,
            options.get("--team"),
            options.get("--as"),
            force="--force" in options,
            as_json="--json" in options,
        )
    except AndonError as error:
        sys.exit(visible(f"gateway: {error}"))
    return True
