"""The process of one role: `python -m gateway.pipeline.process ROLE SCRATCH SETTINGS`.

It lives until its standard input closes, which also happens when the coordinator is killed.
"""

import json
import os
import shutil
import signal
import sys
import threading
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

from gateway.pipeline.agents import Agent
from gateway.pipeline.carriers import open_carrier
from gateway.pipeline.journal import Journal
from gateway.pipeline.roles import Player
from gateway.pipeline.settings import Settings, open_mailroom
from host.errors import AndonError
from memory import UnusableDatabase

IDLE_S = 60


def serve(role: str, scratch: Path, settings: Settings) -> None:
    note = partial(Journal(scratch).write, role)
    with open_mailroom(scratch) as room, open_carrier(settings.mode, room, role) as carrier:
        player = Player(settings, Agent(role, settings, carrier.show, note) if role in settings.agents else None, note)
        note(ready=True)
        while True:
            try:
                if work := carrier.receive(IDLE_S):
                    note(pid=os.getpid())
                    started = time.perf_counter()
                    result = player.play(work)
                    # Before the send, so that the journal is complete when the summary arrives.
                    note(seconds=round(time.perf_counter() - started, 4))
                    carrier.send(result)
            except (AndonError, UnusableDatabase) as error:
                with suppress(FileNotFoundError):  # a role that was told to end first has removed the scratch folder
                    note(error=str(error))


def _end_with_input(main_thread: int, is_over: threading.Event) -> None:
    os.read(sys.stdin.fileno(), 1)
    is_over.set()
    signal.pthread_kill(main_thread, signal.SIGTERM)


def main(role: str, scratch: str, settings: str) -> None:
    is_over = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(128 + signal.SIGTERM))
    try:
        threading.Thread(target=_end_with_input, args=[threading.get_ident(), is_over], daemon=True).start()
        serve(role, Path(scratch), Settings(**json.loads(settings)))
    finally:
        if is_over.is_set():  # a coordinator that was killed cannot do it
            shutil.rmtree(scratch, ignore_errors=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
