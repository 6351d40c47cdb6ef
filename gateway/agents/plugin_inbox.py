"""Gives prompts and interrupts to a plugin of Andon's, through files. `scripts/inbox.js` is the other end.

A plugin makes `inboxes/PID/` in the home, with an `offer` that lists the kinds that it takes. The gateway writes
`ID.request` there; the plugin claims it by a rename, hands it to its CLI, and writes `ID.reply` once it has seen the
effect. No token opens this way in, and a sandboxed agent cannot write there. Unlike bytes in a socket, a request that
a suspended CLI has not claimed can be taken back, so it cannot arrive hours after it was reported as failed.
"""

import asyncio
import json
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import psutil

from gateway.agents.declaration import Cli
from gateway.agents.live import Desk, Live
from host.base.files import PRIVATE, write_whole
from host.desk.prompts.records import Prompt
from host.desk.prompts.senders import Delivery
from host.desk.sessions.records import Session
from host.store.sql import new_id

POLL_S = 0.05
OFFER_TIMEOUT_S = 3  # a plugin makes its offer anew after it is reloaded, and when a new home appears
START_TIMEOUT_S = 30
CLAIM_TIMEOUT_S = 15
REPLY_TIMEOUT_S = 30
SWEEP_EVERY_S = 600
MAX_FILE_BYTES = 4096

UNCONFIRMED = Delivery(
    "failed",
    "{cli} did not confirm it, so it is not known whether it arrived. It will not be sent again; look at the session.",
)
NOT_CLAIMED = Delivery("failed", "{cli} did not respond, and nothing was sent; look at its terminal.")
OUTCOMES = {
    "taken": Delivery("delivered", "{cli} took it as your own message."),
    "continued": Delivery("delivered", "{cli} took it as your own message, in the mode of its last prompt."),
    "opened": Delivery("delivered", "{cli} took it in a new conversation, in the mode that it was started in."),
    "stopped": Delivery("delivered", "{cli} has stopped its turn."),
    "busy": Delivery("queued", "{cli} is still at work; it is sent when this turn ends."),
    "resting": Delivery("failed", "{cli} has no turn to stop."),
    "gone": Delivery("failed", "{cli} has left that conversation, and nothing was sent; see `gateway status`."),
    "unbegun": Delivery("failed", "{cli} has no conversation yet, and nothing was sent; begin one in its terminal."),
    "no_model": Delivery("failed", "{cli} has no model to answer with, and nothing was sent; choose one there."),
    "refused": Delivery("failed", "{cli} refused it; its terminal says why."),
    "late": NOT_CLAIMED,
    "fault": UNCONFIRMED,
}


def live(desk: Desk, cli: Cli) -> Live:
    return Live([PluginSender(desk, cli)], {f"inboxes of {cli.name}": partial(_sweep_forever, desk.home.inboxes)})


@dataclass
class PluginSender:
    desk: Desk
    cli: Cli

    async def reaches(self, session: Session, prompt: Prompt) -> bool:
        return True  # where it does not, `obstacle` knows the fix

    async def obstacle(self, session: Session, prompt: Prompt) -> Delivery | None:
        title = self.cli.title
        if not (process := self._process(session)):
            return Delivery("failed", f"Andon sees no process of this session of {title}; use its terminal.")
        offer = self._folder(session) / "offer"
        if _is_suspended(process):
            return Delivery(
                "queued" if prompt.kind == "prompt" else "failed", f"{title} is suspended; `fg` resumes it."
            )
        if not await _comes_true(offer.exists, OFFER_TIMEOUT_S):
            if not session.reported_at and time.time() - process.create_time() < START_TIMEOUT_S:
                return Delivery("queued", f"{title} is still starting.")
            fix = f"run `gateway setup`, and start `{self.cli.name}` again"
            return Delivery("failed", f"This {title} runs without Andon's plugin, or with an older one; {fix}.")
        if prompt.kind not in (_read(offer) or [prompt.kind]):
            return Delivery("failed", f"This {title} exits after its one turn, so it takes no further prompt.")
        return None

    async def send(self, session: Session, prompt: Prompt) -> Delivery:
        outcome = await self._exchange(session, prompt)
        return Delivery(outcome.state, outcome.note.format(cli=self.cli.title))

    async def _exchange(self, session: Session, prompt: Prompt) -> Delivery:
        stem = self._folder(session) / new_id()
        request, reply = stem.with_suffix(".request"), stem.with_suffix(".reply")
        until = time.time() + CLAIM_TIMEOUT_S  # for a request that outlives a gateway which was killed
        asked = {"kind": prompt.kind, "session": session.own_id, "text": prompt.text, "until": until}
        try:
            write_whole(request, json.dumps(asked), mode=PRIVATE, synced=False)
        except FileNotFoundError:
            return OUTCOMES["gone"]
        try:
            await _comes_true(lambda: not (request.exists() and self._process(session)), CLAIM_TIMEOUT_S)
        finally:
            is_taken_back = _delete(request)
        if is_taken_back:
            return NOT_CLAIMED
        await _comes_true(lambda: reply.exists() or not self._process(session), REPLY_TIMEOUT_S)
        outcome = str(_read(reply))
        _delete(reply)
        return OUTCOMES.get(outcome, UNCONFIRMED)

    def _folder(self, session: Session) -> Path:
        return self.desk.home.inboxes / str(session.pid)

    def _process(self, session: Session) -> psutil.Process | None:
        with suppress(psutil.Error):
            if session.has_live_process(self.desk.probe.birth_of):
                return psutil.Process(session.pid)
        return None


def sweep(inboxes: Path) -> None:
    """Delete what the plugins of processes that were killed have left."""
    for folder in inboxes.glob("*"):
        if folder.name.isdecimal() and not psutil.pid_exists(int(folder.name)):
            shutil.rmtree(folder, ignore_errors=True)


async def _sweep_forever(inboxes: Path) -> None:
    while True:
        sweep(inboxes)
        await asyncio.sleep(SWEEP_EVERY_S)


async def _comes_true(condition: Callable[[], bool], timeout_s: float) -> bool:
    deadline = time.monotonic() + timeout_s
    while not condition():
        if time.monotonic() > deadline:
            return False
        await asyncio.sleep(POLL_S)
    return True


def _is_suspended(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return bool(process.status() == psutil.STATUS_STOPPED)
    return False


def _read(path: Path) -> Any:
    with suppress(OSError, ValueError), path.open("rb") as file:
        return json.loads(file.read(MAX_FILE_BYTES))
    return None


def _delete(path: Path) -> bool:
    try:
        path.unlink()
    except FileNotFoundError:
        return False
    return True
