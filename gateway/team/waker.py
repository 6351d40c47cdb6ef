"""A process that waits for mail to an idle session, and starts a turn in it when a message should not wait.

It says only that messages are waiting. The session's hooks then hand them over, so a waking that fails loses nothing.
Its way in comes from the environment that the session gave its hook, never from commons/.
"""

import json
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from itertools import count

from gateway.agents.context import terminal_fields
from gateway.agents.registry import CLIS
from gateway.team.caller import open_mail
from host.base.errors import Unavailable
from host.team import processes
from host.team.listener import Listener
from host.team.quoting import WAKE_NOTE
from host.team.records import Member, Process, TeamCaller

LOOKS_PER_ROSTER = 25
TIMEOUT_S = 30
# A terminal drops keys while it draws the end of a turn, and takes an Enter right after text as part of a paste.
SETTLE_S = 1.0
KEYBOARD_QUIET_S = 15


def can_wake(caller: TeamCaller) -> bool:
    return CLIS[caller.agent].can_wake(caller.session) or "tmux_pane" in terminal_fields()


def start(home: str, caller: TeamCaller, rest: str) -> None:
    command = [sys.executable, "-EP", "-m", __name__, home, json.dumps(caller), rest]
    silent = subprocess.DEVNULL  # a CLI waits until its hook's pipes are closed
    subprocess.Popen(command, stdin=silent, stdout=silent, stderr=silent, start_new_session=True)


def await_reason(listener: Listener, rest: str, is_alive: Callable[[], bool]) -> int | None:
    """The id of a message to wake the session for, or None once the rest or the session is over."""
    members: list[Member] = []
    looks = count()
    while is_alive() and listener.progress().rest == rest:
        with suppress(Unavailable):  # a worker that is cut off hears of its messages when it is back
            if next(looks) % LOOKS_PER_ROSTER == 0:
                members = listener.members()
            if reason := listener.reason_to_wake(members):
                return reason
        time.sleep(listener.look_s)
    return None


def main(home: str, caller: TeamCaller, rest: str) -> None:
    listener = Listener(open_mail(home), caller, lambda: None)
    cli, process = CLIS[caller.agent], listener.progress().process
    has_own_way = cli.can_wake(caller.session)

    def is_resting() -> bool:
        return bool(process and processes.describe(process.pid) == process and listener.progress().rest == rest)

    # Another reader may have been quicker, so a reason can be gone by the time that a way in is clear.
    while process and (reason := await_reason(listener, rest, is_resting)):
        listener.waking(reason)
        if cli.wake(caller.session, WAKE_NOTE, TIMEOUT_S) if has_own_way else _type_in_tmux(process, is_resting):
            return


def _type_in_tmux(process: Process, is_resting: Callable[[], bool]) -> bool:
    from gateway.team.panes import Pane

    place = terminal_fields()
    pane = Pane(place["tmux_socket"], place["tmux_pane"])
    time.sleep(SETTLE_S)
    while is_resting() and pane.was_typed_in(KEYBOARD_QUIET_S):
        time.sleep(SETTLE_S)
    if not (is_resting() and pane.has_in_front(process.pid)):
        return False
    pane.type(WAKE_NOTE)
    time.sleep(SETTLE_S / 2)
    # In a turn, Enter could answer a permission prompt.
    if is_resting():
        pane.press("Enter")
    return True


if __name__ == "__main__":
    main(sys.argv[1], TeamCaller(*json.loads(sys.argv[2])), sys.argv[3])
