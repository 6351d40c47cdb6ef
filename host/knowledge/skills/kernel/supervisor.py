"""Runs an interpreter for as long as the gateway holds this process's standard input, then removes all it left.

The system closes that pipe however the gateway ends. The interpreter cannot watch it itself: a skill that is stuck in
C code stops every thread there, and its child processes would outlive it anyway.
"""

import ctypes
import os
import shutil
import signal
import subprocess
import sys
import threading
from contextlib import suppress

import psutil

PR_SET_CHILD_SUBREAPER = 36


def keep(connection_file: str, *folders: str) -> int:
    """Return the interpreter's exit status as a shell would give it."""
    if sys.platform == "linux":  # a daemon that a skill starts becomes this process's child, not init's
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    interpreter = subprocess.Popen(
        [sys.executable, "-P", "-m", "host.knowledge.skills.kernel.interpreter", connection_file],
        env=os.environ | {"JPY_PARENT_PID": str(os.getpid())},
        stdin=subprocess.DEVNULL,
        start_new_session=True,
    )
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: _kill_group(interpreter.pid))
    threading.Thread(target=_await_hang_up, args=(interpreter.pid,), daemon=True).start()
    while (ended := os.wait())[0] != interpreter.pid:
        pass
    _kill_group(interpreter.pid)
    _end_descendants()
    for folder in folders:
        shutil.rmtree(folder, ignore_errors=True)
    status = os.waitstatus_to_exitcode(ended[1])
    return status if status >= 0 else 128 - status


def _await_hang_up(pid: int) -> None:
    os.read(0, 1)
    _kill_group(pid)


def _kill_group(pid: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(pid, signal.SIGKILL)


def _end_descendants() -> None:
    """Each look also finds what was forked since the last one."""
    while True:
        killed = []
        for process in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                process.kill()
                killed.append(process)
        if not killed:
            return
        psutil.wait_procs(killed, timeout=0.2)


if __name__ == "__main__":
    sys.exit(keep(*sys.argv[1:]))
