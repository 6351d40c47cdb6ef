"""Runs an attempt to its end on this machine, whether it is new or an earlier gateway began it."""

import asyncio
import os
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Collection, Mapping
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path

from host.base.errors import Unavailable
from host.base.faults import is_passing
from host.jobs.spool import SESSION_VARIABLE, Ending, Launch, Spool, tail
from host.jobs.tree import end_tree

# A shorter secret could be part of any innocent value.
MIN_SECRET_CHARS = 12
# A runner that died before it began has run nothing, so another can do no harm.
MAX_RUNNERS = 3

# Gives what to run and its standard input, or the ending of an attempt that cannot start.
Prepare = Callable[[], tuple[Launch, str] | Ending]


def owner_environment(secret_names: Collection[str], secrets: Collection[str]) -> dict[str, str]:
    """This process's environment, less the named variables and any other that holds one of the secrets."""
    telling = [secret for secret in secrets if len(secret) >= MIN_SECRET_CHARS]
    return {
        name: value
        for name, value in os.environ.items()
        if name not in (*secret_names, SESSION_VARIABLE) and not any(secret in value for secret in telling)
    }


class Executor:
    def __init__(self, folder: Path, environment: Mapping[str, str]) -> None:
        self._folder, self.environment = folder, environment
        self._standby: subprocess.Popen[bytes] | None = None
        self._taking = threading.RLock()

    def configure(self, environment: Mapping[str, str]) -> None:
        """The runner that stands by has the old environment, so it goes."""
        with self._taking:
            if environment != self.environment:
                self.dismiss_standby()
            self.environment = environment

    def dismiss_standby(self) -> None:
        with self._taking:
            if self._standby:
                with self._standby as runner:
                    runner.kill()
                self._standby = None

    def spool(self, job_id: str, attempt: int) -> Spool:
        return Spool(self._folder / job_id / str(attempt))

    def reserve(self, spool: Spool) -> None:
        try:
            spool.create()
        except OSError as error:
            raise Unavailable(f"cannot write in {self._folder} ({error.strerror}); check its disk") from error

    def discard(self, job_id: str) -> bool:
        """Return whether the job's spools are gone."""
        shutil.rmtree(self._folder / job_id, ignore_errors=True)
        return not os.path.lexists(self._folder / job_id)

    def keep_runner_ready(self) -> None:
        """Have a runner ready for the next attempt. It leaves when this process does, however that ends."""
        with self._taking, suppress(OSError):  # the attempt that needs one will say why there is none
            self._standby = self._standby or self._spawn()

    async def run_to_end(self, spool: Spool, prepare: Prepare, session: str) -> Ending:
        """Return how a reserved attempt ended. `prepare` is called only if it has not begun.

        A fault that passes raises Unavailable, and a later call goes on from there. Cancelling leaves the runner alone.
        """
        ending: Future[Ending] = Future()
        ending.set_running_or_notify_cancel()

        def follow() -> None:
            try:
                ending.set_result(self._ending_of(spool, prepare, session))
            except Exception as error:  # noqa: BLE001 - else the caller would wait for ever
                ending.set_exception(Unavailable(str(error) or repr(error)) if is_passing(error) else error)

        # A pool's thread would hold up the gateway's exit until the job had ended.
        threading.Thread(target=follow, daemon=True).start()
        return await asyncio.wrap_future(ending)

    def _ending_of(self, spool: Spool, prepare: Prepare, session: str) -> Ending:
        try:
            found = self._follow(spool, prepare)
        except (OSError, ValueError) as error:
            is_lost = isinstance(error, ValueError) or not spool.folder.is_dir()
            if is_passing(error) or (spool.has_begun() and not is_lost):
                raise
            never_began = spool.folder.is_dir() and not spool.has_begun()
            found = Ending("no_start", time.time(), error=str(error)) if never_began else None
        if not found:
            end_tree(session)  # nothing else would hold them to their deadline
        return found or spool.vanished()

    def _follow(self, spool: Spool, prepare: Prepare) -> Ending | None:
        """None if the attempt began and left no ending."""
        with spool.locked():  # waits out a live runner
            if spool.has_begun():
                return spool.ending()
            if isinstance(prepared := prepare(), Ending):
                return prepared
            spool.prepare(*prepared)
        for _ in range(MAX_RUNNERS):
            exit_code = self._run(spool)
            with spool.locked():  # a runner that a killed gateway had just spawned may have come first
                if spool.has_begun():
                    return spool.ending()
                if exit_code == os.EX_TEMPFAIL:
                    raise Unavailable(f"its runner found no room in {self._folder}, or no file or process to be had")
        complaint = tail(spool.runner_log, 500)[0].strip()
        return Ending("no_start", time.time(), error=complaint or "the gateway's log may have the cause")

    def _run(self, spool: Spool) -> int:
        with self._taking:
            runner, self._standby = self._standby, None
        if not runner or runner.poll() is not None:
            runner = self._spawn()
        assert runner.stdin
        with suppress(BrokenPipeError), runner.stdin:
            runner.stdin.write(os.fsencode(spool.folder) + b"\0")
        self.keep_runner_ready()
        return runner.wait()

    def _spawn(self) -> "subprocess.Popen[bytes]":
        return subprocess.Popen(
            [sys.executable, "-P", "-X", f"utf8={sys.flags.utf8_mode}", "-m", "host.jobs.runner"],
            env=self.environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            start_new_session=True,
        )
