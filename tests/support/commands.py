"""Runs a `gateway` command through its real entry point, without paying for an interpreter and its imports."""

import asyncio
import gc
import os
import signal
import subprocess
import sys
import tempfile
import threading
from contextlib import ExitStack, chdir, contextmanager

from gateway.demo.scratch import GATEWAY
from tests.support import entry_point, forks

TIMEOUT_S = 150
# These end their process, or take it over.
NEED_A_PROCESS = ("hook", "serve", "mcp", "demo", "watchdog")
SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def run_command(*arguments, env=None, stdin="", cwd=None):
    """What `subprocess.run` would return, from a command that runs in this process if it can borrow it."""
    return _run(_borrow_process if _can_borrow(arguments, env) else _fork, arguments, env, stdin, cwd)


def run_command_process(*arguments, env=None, stdin="", cwd=None):
    """For a test of what a command does with its own pid, its signals or its end."""
    return _run(_fork, arguments, env, stdin, cwd)


def _can_borrow(arguments, env):
    if arguments[:1] and arguments[0] in NEED_A_PROCESS:
        return False
    if threading.current_thread() is not threading.main_thread() or forks.needs_new_interpreter(env or os.environ):
        return False
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return True
    return False


def _run(how, arguments, env, stdin, cwd):
    arguments = [os.fspath(argument) for argument in arguments]
    with ExitStack() as stack:
        given, *written = files = [stack.enter_context(tempfile.TemporaryFile("w+")) for _ in range(3)]
        (given.buffer if isinstance(stdin, bytes) else given).write(stdin)
        given.seek(0)
        status = how(arguments, dict(os.environ if env is None else env), files, cwd or os.getcwd())
        for file in written:
            file.seek(0)
        return subprocess.CompletedProcess([*GATEWAY, *arguments], status, *(file.read() for file in written))


def _fork(arguments, env, files, cwd):
    stdin, stdout, stderr = files
    process = forks.start_command(*arguments, env=env, cwd=cwd, stdin=stdin, stdout=stdout, stderr=stderr)
    try:
        return process.wait(TIMEOUT_S)
    finally:
        process.kill()
        process.wait()


def _borrow_process(arguments, env, files, cwd):
    with entry_point.environment(env), chdir(cwd), entry_point.standard_streams(files), _process_settings_kept():
        return entry_point.call(arguments)


@contextmanager
def _process_settings_kept():
    handlers, arguments, collecting = [signal.getsignal(number) for number in SIGNALS], sys.argv, gc.isenabled()
    try:
        yield
    finally:
        for number, handler in zip(SIGNALS, handlers, strict=True):
            signal.signal(number, handler)
        sys.argv = arguments
        if collecting:
            gc.enable()
