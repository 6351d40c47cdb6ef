"""How the gateway has a hook stop a turn, for a session that takes no keys: a file that the hook looks for."""

import os
import time

from gateway.agents.translator import digest

# The gateway touches it for as long as it means it, so one that a crash has left stops no later turn.
MEANT_FOR_S = 3


def path_of(home: str, agent: str, session: str, pid: int | None = None) -> str:
    """With a pid it is for one of the processes that have this conversation open."""
    return os.path.join(home, "stops", digest(agent, session, pid))


def take(home: str, agent: str, session: str, pid: int | None = None) -> bool:
    """Whether to stop. The file stays for the calls that run beside this one, and its size says that it was seen."""
    path = path_of(home, agent, session, pid)
    try:
        if abs(time.time() - os.stat(path).st_mtime) > MEANT_FOR_S:
            return False
        os.truncate(path, 1)
    except OSError:
        return False
    return True
