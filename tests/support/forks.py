"""Real `gateway` processes that start at once, as copies of one that has imported Andon and done nothing else."""

import multiprocessing
import os
import subprocess
import sys
import threading
from multiprocessing.connection import Connection, wait

from gateway.demo.scratch import GATEWAY
from tests.support import entry_point

# What an interpreter reads as it starts, or Andon as it is imported.
READ_AT_START = ("PYTHON", "LC_", "LANG", "LD_", "NOTIFY_SOCKET", "WATCHDOG_")
# Slow to import, so they are loaded ahead only for tests that have themselves imported the library.
LOADED_WITH = {"mcp": "gateway.mcp.stdio", "telegram": "gateway.chat.telegram"}

_context = multiprocessing.get_context("forkserver")
_first_environment = set(os.environ.items())
# A copy's exit status can be read only once, and starting one looks for the status of all the others.
_status_lock = threading.Lock()


def needs_new_interpreter(env):
    return any(name.startswith(READ_AT_START) for name, _ in env.items() - _first_environment)


def start_command(*arguments, env=None, **options):
    """Start a `gateway` command, with the streams, `cwd` and `start_new_session` of `subprocess.Popen`."""
    env = dict(os.environ if env is None else env)
    # A hook is found by its parent, which for a copy is not the test.
    is_new = arguments[:1] == ("hook",) or needs_new_interpreter(env) or needs_new_interpreter(os.environ)
    return (subprocess.Popen if is_new else _Fork)([*GATEWAY, *map(os.fspath, arguments)], env=env, **options)


class _Fork(subprocess.Popen):
    """Popen's pipes and signals, around a child of the fork server."""

    def __init__(self, command, *, env, cwd=None, start_new_session=False, **streams):
        self._settings = (command[len(GATEWAY) :], env, os.path.abspath(cwd or "."), start_new_session)
        super().__init__(command, **streams)

    def _execute_child(self, *parameters):
        """Popen has no public step between making the pipes and starting the program."""
        pipe_ends = parameters[10:16]
        child_ends = (pipe_ends[0], pipe_ends[3], pipe_ends[5])
        # A Connection is how multiprocessing hands a descriptor over.
        streams = [Connection(os.dup(number if end == -1 else end)) for number, end in enumerate(child_ends)]
        self._process = _context.Process(target=_main, args=(streams, *self._settings), daemon=True)
        wanted = [module for library, module in LOADED_WITH.items() if library in sys.modules]
        _context.set_forkserver_preload([*wanted, "tests.support.preloaded"])
        with _status_lock:
            self._process.start()
        self.pid = self._process.pid
        for stream in streams:
            stream.close()
        self._close_pipe_fds(*pipe_ends)

    def poll(self):
        with _status_lock:
            self.returncode = self._process.exitcode
        return self.returncode

    def wait(self, timeout=None):
        if self.poll() is None and not wait([self._process.sentinel], timeout):
            raise subprocess.TimeoutExpired(self.args, timeout)
        return self.poll()


def _main(streams, arguments, env, cwd, start_new_session):
    if start_new_session:
        os.setsid()
    os.chdir(cwd)
    with entry_point.environment(env), entry_point.standard_streams(streams):
        for stream in streams:
            stream.close()
        sys.exit(entry_point.call(arguments))
