"""One conversation in two processes, as its team sees it."""

import subprocess
from functools import partial

from host.team import processes
from host.team.listener import Listener
from host.team.local_mail import LocalMail
from host.team.records import TeamCaller


def test_the_later_process_is_a_copy_for_as_long_as_the_first_lives(tmp_path):
    start = partial(subprocess.Popen, ["cat"], stdin=subprocess.PIPE)
    with LocalMail(tmp_path / "team.db") as mail, start() as one, start() as other:
        first, second = (
            Listener(mail, TeamCaller(str(tmp_path), "claude", "s", pid=pid), partial(processes.describe, pid))
            for pid in (one.pid, other.pid)
        )
        assert first.process().pid == one.pid
        assert (first.is_copy(), second.is_copy()) == (False, True)
        one.communicate()
        assert not second.is_copy()
        assert second.process().pid == other.pid
