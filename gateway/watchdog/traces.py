"""The files by which a gateway and its watchdog, which share nothing else, tell each other things."""

import faulthandler
import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from gateway.home import Home


def watchdog_lock(home: Home) -> Path:
    return home.root / "watchdog.lock"


def fallen(home: Home) -> Path:
    """The runtime.json of a gateway that failed, until one is up again. A start that fails removes the original."""
    return home.root / "fallen.json"


def stacks(home: Home) -> Path:
    return home.root / "stacks.txt"


def output(home: Home) -> Path:
    """What the last revived gateway has printed."""
    return home.logs / "revived.txt"


@contextmanager
def watchable(home: Home) -> Iterator[None]:
    """For a gateway that is up. It writes its threads' stacks at SIGUSR1, even with its loop stuck, and at a crash."""
    with ExitStack() as stack:
        with suppress(OSError):  # a full disk costs only the stacks
            stacks(home).write_bytes(b"")
            file = stack.enter_context(stacks(home).open("ab"))
            faulthandler.enable(file)
            stack.callback(faulthandler.disable)
            if sys.platform != "win32":  # where a worker may run
                faulthandler.register(signal.SIGUSR1, file)
                stack.callback(faulthandler.unregister, signal.SIGUSR1)
        yield
