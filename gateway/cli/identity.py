"""Commands about keys and signatures. None needs a running gateway."""

import json
import sys
import time
from collections import Counter
from pathlib import Path
from typing import Annotated, Any

import typer

from gateway.cli.output import AsJson, add_group, show, show_table
from gateway.home import Home
from host.base.errors import Invalid
from host.base.times import local_time

# A job's prompt and result are 1 MiB each, and JSON may spell a byte in six.
MAX_FILE_BYTES = 32 * 1024 * 1024

commands = typer.Typer()
identity = add_group(commands, "identity", "The agents' keys, and signing with one.")


@identity.command("list")
def list_identities(as_json: AsJson = False) -> None:
    """List each agent's did:key and the file that holds its private key."""
    from gateway import config
    from host.auth.identity.keys import Keys

    home = Home.locate().create()
    keys = Keys(home.keys)
    for agent in config.load(home.config).agents:
        keys.of(agent)
    items = keys.listed()
    rows = ((item["agent"], item["did"], item["key"]) for item in items)
    empty = "No agents. `gateway setup` adds those that are installed."
    show_table({"items": items, "next": None}, as_json, ("AGENT", "DID", "KEY"), rows, empty)


@identity.command()
def sign(
    file: Annotated[str, typer.Argument(help="The request as JSON, or - for standard input.")],
    key: Annotated[Path, typer.Option(metavar="FILE", help="An Ed25519 private key in PEM.")],
    nonce: Annotated[str | None, typer.Option(help="Requests with the same one start one job; else random.")] = None,
    _: AsJson = False,
) -> None:
    """Print a job request with an `auth` added, good for five minutes."""
    from host.auth.identity import requests
    from host.auth.identity.keys import read_key

    private_key = read_key(key.expanduser())
    try:
        show(requests.sign(_read_object(file), private_key, time.time(), nonce), True)
    except Invalid as error:
        raise Invalid(f"{_named(file)}: {error}") from None


@commands.command()
def verify(
    file: Annotated[str, typer.Argument(help="A job or its receipt as JSON, or - for standard input.")],
    did: Annotated[str | None, typer.Option("--did", help="Fail unless this did:key signed it.")] = None,
    as_json: AsJson = False,
) -> None:
    """Check a job's signed receipt offline, and tell who signed it. Exits 1 if anything was changed."""
    from host.auth.identity import proofs, receipts

    if did is not None:
        proofs.public_key(did)
    try:
        finding = receipts.verify(_read_object(file), did)
    except Invalid as error:
        if as_json:
            show({"valid": False, "error": str(error)}, as_json)
        raise Invalid(f"{_named(file)}: {error}") from None
    job, texts = finding.job, " and ".join(finding.texts_checked)
    ending = ", ".join(filter(None, (job["state"], job["reason"], job["verified"] and "verified by its gates")))
    lines = [
        f"Signed by {finding.did}",
        f"Job {job['id']} on {job['agent']} ended at {local_time(job['ended_at'])}: {ending}",
        job["signer"] and f"Its request was signed by {job['signer']}",
        f"Unchanged: its {texts}" if texts else "Give the whole job to check its prompt and result.",
        f"Not signed: {', '.join(finding.unsigned)}" if finding.unsigned else None,
        None if did else "Anyone can make a key; add --did to require the one that you trust.",
    ]
    show({"valid": True} | vars(finding), as_json, "\n".join(filter(None, lines)))


def _named(file: str) -> str:
    return "standard input" if file == "-" else file


def _read_object(file: str) -> dict[str, Any]:
    try:
        with sys.stdin.buffer if file == "-" else Path(file).expanduser().open("rb") as stream:
            data = stream.read(MAX_FILE_BYTES + 1)
        if len(data) > MAX_FILE_BYTES:
            raise Invalid("it is over 32 MiB; give one job")
        document = json.loads(data, object_pairs_hook=_without_repeats)
    except OSError as error:
        raise Invalid(f"it cannot be read ({error.strerror}); check the path") from None
    except json.JSONDecodeError as error:
        raise Invalid(f"it is not valid JSON ({error.msg}); look at line {error.lineno}") from None
    except (ValueError, RecursionError):
        raise Invalid("it cannot be read as JSON; save it as UTF-8, just as it was printed") from None
    if not isinstance(document, dict):
        raise Invalid("it holds no JSON object; give one")
    return document


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Readers differ in which of two values they take, so one could be checked and the other believed."""
    if len(members := dict(pairs)) < len(pairs):
        [(name, _)] = Counter(name for name, _ in pairs).most_common(1)
        raise Invalid(f"it has the field {name[:80]!r} twice; keep one")
    return members
