"""Commands that give a live session its next prompt, or stop its turn."""

import math
import os
import sys
import time
from functools import partial
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

from gateway.cli.output import EXIT_TIMEOUT, AsJson, Slot, add_group, connect, note, show
from gateway.cli.work import across_restarts
from gateway.client import Client
from gateway.text import session_text
from gateway.text.arguments import read_text
from gateway.text.written import SafeText, joined, written
from host.base.errors import Invalid
from host.base.limits import MAX_PROMPT_CHARS

if TYPE_CHECKING:
    from host.replies.desk import Prompt

commands = typer.Typer()
group = add_group(commands, "prompts", "What you said to live sessions. `gateway session` lists those of one.")
PromptId = Annotated[str, typer.Argument(metavar="ID")]
Wait = Annotated[bool, typer.Option("--wait", help="Wait while it is queued, and exit 0 only once it is delivered.")]
Timeout = Annotated[
    float | None, typer.Option(min=0, help="Wait this many seconds at most; then exit 124, and leave it queued.")
]
LOOK_S = 5
EXIT_INTERRUPTED = 130


@commands.command()
def say(
    slot: Slot,
    text: Annotated[
        list[str] | None, typer.Argument(metavar="[TEXT]...", help="Without it, or with -, standard input is read.")
    ] = None,
    wait: Wait = False,
    timeout: Timeout = None,
    key: Annotated[str | None, typer.Option(help="An Idempotency-Key: a repeat with it sends nothing more.")] = None,
    as_json: AsJson = False,
) -> None:
    """Give a live session its next prompt. Exits 0 if it is delivered or queued, and 1 if it cannot be."""
    if not text and sys.stdin.isatty():
        raise typer.BadParameter("give the prompt, or - to type it and end with Ctrl-D", param_hint="TEXT")
    words = read_text(" ".join(text or ["-"]), "prompt").strip()
    if not words:
        raise Invalid("the prompt is empty, so nothing was sent; give its text")
    if len(words) > MAX_PROMPT_CHARS:
        raise Invalid(f"the prompt is over {MAX_PROMPT_CHARS:,} characters; put the bulk in a file, and name that file")
    # By its id and with one key, so that a repeat after a lost reply reaches no other session, and this one once.
    session, key = connect().get_session(slot)["session"], key or os.urandom(16).hex()
    advice = f"`gateway session {slot}` will show whether it was taken"
    prompt = across_restarts(lambda gateway: gateway.say(session["id"], words, idempotency_key=key), advice)
    _finish(prompt, wait, timeout, as_json, f"    to {session_text.name(session)}")


@commands.command()
def interrupt(slot: Slot, wait: Wait = False, timeout: Timeout = None, as_json: AsJson = False) -> None:
    """Stop a live session's turn, where its CLI allows. Exits as `gateway say` does."""
    gateway = connect()
    session = gateway.get_session(slot)["session"]
    _finish(gateway.interrupt(session["id"]), wait, timeout, as_json, f"    to {session_text.name(session)}")


@group.command("show")
def show_prompt(prompt_id: PromptId, wait: Wait = False, timeout: Timeout = None, as_json: AsJson = False) -> None:
    """Print how a prompt stands, and its text. Exits as `gateway say` does."""
    prompt = connect().get_prompt(prompt_id)
    _finish(prompt, wait, timeout, as_json, written(prompt.get("text", ""), "    "))


@group.command()
def cancel(prompt_id: PromptId, as_json: AsJson = False) -> None:
    """Take back a prompt that is still queued."""
    prompt = connect().cancel_prompt(prompt_id)
    show(prompt, as_json, _told(prompt, written(prompt.get("text", ""), "    ")))


def _finish(prompt: "Prompt", wait: bool, timeout_s: float | None, as_json: bool, about: str) -> NoReturn:
    code = 0
    if wait or timeout_s is not None:
        try:
            prompt, code = _awaited(prompt, math.inf if timeout_s is None else timeout_s), EXIT_TIMEOUT
        except KeyboardInterrupt:
            prompt, code = connect().get_prompt(prompt["id"]), EXIT_INTERRUPTED
    waits = f"`gateway prompts show {prompt['id']} --wait` waits for it"
    advice = {"queued": f"{waits}; `gateway prompts cancel {prompt['id']}` takes it back.", "sending": f"{waits}."}
    show(prompt, as_json, _told(prompt, about), advice.get(prompt["state"]))
    raise typer.Exit({"delivered": 0, "failed": 1, "cancelled": 1}.get(prompt["state"], code))


def _awaited(prompt: "Prompt", timeout_s: float) -> "Prompt":
    def look(prompt_id: str, wait_s: float, gateway: Client) -> "Prompt":
        return gateway.get_prompt(prompt_id, wait_s)

    deadline, told = time.monotonic() + timeout_s, ""
    while not prompt["closed_at"] and (left_s := deadline - time.monotonic()) > 0:
        if told != (standing := session_text.standing(prompt)):
            note(SafeText(f"{standing} Waiting; Ctrl-C leaves it queued."))
            told = standing
        advice = f"The prompt is kept: see `gateway prompts show {prompt['id']}`"
        prompt = across_restarts(partial(look, prompt["id"], round(min(left_s, LOOK_S), 3)), advice)
    return prompt


def _told(prompt: "Prompt", about: str) -> SafeText:
    return joined(filter(None, (session_text.standing(prompt), about)))
