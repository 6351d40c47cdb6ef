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

from gateway.pipeline.agents import AgentRole
from gateway.pipeline.carriers import open_carrier
from gateway.pipeline.journal import Journal
from gateway.pipeline.roles import RolePlayer
from gateway.pipeline.settings import PipelineSettings, open_mail
from host.base.errors import AndonError
from memory import UnusableDatabase

IDLE_S = 60


def serve(role: str, scratch: Path, settings: PipelineSettings, is_told_to_end: threading.Event) -> None:
    note = partial(Journal(scratch).write, role)
    with open_mail(scratch) as mail, open_carrier(settings.mode, mail, role) as carrier:
        agent = AgentRole(role, settings, carrier.show, note) if role in settings.agents else None
        player = RolePlayer(settings, agent, note)
        note(ready=True)
        while not is_told_to_end.is_set():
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
    is_over, is_told_to_end = threading.Event(), threading.Event()

    def end(*_: object) -> None:
        is_told_to_end.set()  # the exit is lost if it is raised in a finalizer, or a failing clean-up replaces it
        sys.exit(128 + signal.SIGTERM)

    signal.signal(signal.SIGTERM, end)
    try:
        threading.Thread(target=_end_with_input, args=[threading.get_ident(), is_over], daemon=True).start()
        serve(role, Path(scratch), PipelineSettings(**json.loads(settings)), is_told_to_end)
    finally:
        if is_over.is_set():  # a coordinator that was killed cannot do it
            shutil.rmtree(scratch, ignore_errors=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
