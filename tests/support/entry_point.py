"""Gives `gateway`'s entry point what a new interpreter would: arguments, an environment and standard streams."""

import os
import sys
import tempfile
import time
import traceback
from contextlib import ExitStack, contextmanager

from gateway.__main__ import main


def call(arguments):
    """Returns the exit status, having printed what Python prints as it exits."""
    sys.argv = ["gateway", *arguments]
    try:
        main()
    except SystemExit as end:
        if end.code is None or isinstance(end.code, int):
            return end.code or 0
        print(end.code, file=sys.stderr)
        return 1
    except Exception:  # noqa: BLE001 - as the interpreter does
        traceback.print_exc()
        return 1
    return 0


@contextmanager
def environment(variables):
    before = dict(os.environ)
    _set_environment(variables)
    try:
        yield
    finally:
        _set_environment(before)


def _set_environment(variables):
    """One variable at a time, since a gateway's thread may be reading the others."""
    for name in os.environ.keys() - variables.keys():
        del os.environ[name]
    os.environ.update(variables.items() - os.environ.items())
    time.tzset()
    tempfile.tempdir = None


@contextmanager
def standard_streams(files):
    """The descriptors too, which a command's children inherit."""
    with ExitStack() as stack:
        for number, (name, file) in enumerate(zip(("stdin", "stdout", "stderr"), files, strict=True)):
            saved = os.dup(number)
            stack.callback(os.close, saved)
            stack.callback(os.dup2, saved, number)
            os.dup2(file.fileno(), number)
            stack.callback(setattr, sys, name, getattr(sys, name))
            setattr(sys, name, stack.enter_context(_open_stream(number)))
        yield


def _open_stream(number):
    if number == 2:
        return open(number, "w", buffering=1, errors="backslashreplace", closefd=False)
    return open(number, "w" if number else "r", errors="surrogateescape", newline="\n", closefd=False)
