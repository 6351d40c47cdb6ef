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

from gateway.agents import carried_on
from gateway.agents.context import terminal_fields
from gateway.agents.declaration import InputBox
from gateway.agents.registry import CLIS
from gateway.team.caller import open_mail
from host.base.errors import Unavailable
from host.team import processes
from host.team.listener import Listener
from host.team.quoting import WAKE_NOTE
from host.team.records import Member, Process, TeamCaller

LOOKS_PER_ROSTER = 25
TIMEOUT_S = 30
# A terminal drops keys while it draws the end of a turn.
SETTLE_S = 1.0
KEYBOARD_QUIET_S = 15


def can_wake(caller: TeamCaller) -> bool:
    cli = CLIS[caller.agent]
    return cli.can_wake(caller.session) or bool(cli.input_box and "tmux_pane" in terminal_fields())


def start(home: str, caller: TeamCaller, rest: str) -> None:
    command = [sys.executable, "-EP", "-m", __name__, home, json.dumps(caller), rest]
    silent = subprocess.DEVNULL  # a CLI waits until its hook's pipes are closed
    subprocess.Popen(command, stdin=silent, stdout=silent, stderr=silent, start_new_session=True)


def await_reason(
    home: str, caller: TeamCaller, listener: Listener, rest: str, is_alive: Callable[[], bool]
) -> int | None:
    """The id of a message to wake the session for, or None once the rest or the session is over."""
    members: list[Member] = []
    looks = count()
    while is_alive() and listener.progress().rest == rest:
        with suppress(Unavailable):  # a worker that is cut off hears of its messages when it is back
            if next(looks) % LOOKS_PER_ROSTER == 0:
                members = listener.members()
            reason = listener.reason_to_wake(members)
            if reason and not carried_on.is_under_way(home, caller.agent, caller.session):
                return reason
        time.sleep(listener.look_s)
    return None


def main(home: str, caller: TeamCaller, rest: str) -> None:
    listener = Listener(open_mail(home), caller, lambda: None)
    cli, process = CLIS[caller.agent], listener.progress().process
    has_own_way = cli.can_wake(caller.session)

    def is_resting() -> bool:
        return bool(process and processes.describe(process.pid) == process and listener.progress().rest == rest)

    if not process:
        return
    while reason := await_reason(home, caller, listener, rest, is_resting):
        if has_own_way:
            listener.waking(reason)
            is_over = cli.wake(caller.session, WAKE_NOTE, TIMEOUT_S)
        else:
            is_over = not cli.input_box or _type_in_tmux(cli.input_box, process, listener, reason, is_resting)
        if is_over:
            return


def _type_in_tmux(
    box: InputBox, process: Process, listener: Listener, reason: int, is_resting: Callable[[], bool]
) -> bool:
    """False if it has to wait. Another reader may be quicker meanwhile, so the reason is then looked for again."""
    import asyncio

    from gateway.agents.terminal.pane import AgentPane
    from gateway.agents.terminal.typist import Typist

    place = terminal_fields()
    pane = AgentPane(place["tmux_socket"], place["tmux_pane"])
    typist = Typist(pane, box, process.pid, lambda: processes.describe(process.pid) == process, KEYBOARD_QUIET_S)
    time.sleep(SETTLE_S)
    if obstacle := asyncio.run(typist.obstacle(WAKE_NOTE)):
        return obstacle.state == "failed"
    listener.waking(reason)
    while is_resting() and asyncio.run(typist.enter(WAKE_NOTE, is_resting, lambda: not is_resting())).state == "queued":
        time.sleep(SETTLE_S)
    return True


if __name__ == "__main__":
    main(sys.argv[1], TeamCaller(*json.loads(sys.argv[2])), sys.argv[3])
