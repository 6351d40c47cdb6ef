"""A real runner on a spool, with no gateway."""

import subprocess
import sys
import uuid
from contextlib import contextmanager

from host.jobs.spool import SESSION_VARIABLE, Launch, Spool
from host.jobs.tree import end_tree


class Attempt:
    def __init__(self, folder, cwd, script, timeout_s=120):
        self.spool, self._script = Spool(folder), script
        self._session = f"sh/{uuid.uuid4()}"
        self._launch = Launch(["sh"], str(cwd), {SESSION_VARIABLE: self._session}, timeout_s)
        self.spool.create()
        self.prepare()

    def prepare(self, script=None):
        self.spool.prepare(self._launch, script or self._script)

    @contextmanager
    def runner(self, before=lambda pid: None):
        """`before` is called once the runner has loaded, and before it is given the spool."""
        start = "from host.jobs.runner import main; print(flush=True); main()"
        with subprocess.Popen([sys.executable, "-c", start], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as runner:
            try:
                runner.stdout.readline()
                before(runner.pid)
                with runner.stdin:
                    runner.stdin.write(bytes(self.spool.folder) + b"\0")
                yield runner
            finally:
                runner.kill()
                end_tree(self._session)
