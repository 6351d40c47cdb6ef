"""How fast messages are sent, seen and drained, with no gateway running: `python -m benchmarks.messages`."""

import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from gateway.home import Home
from host.team.local_mail import LocalMail
from host.team.records import Seat

GATEWAY = str(Path(sys.executable).with_name("gateway"))
SENDS = 100
WATCHED = 50
# Long enough for a watcher to fall back to its slowest rate of looking.
GAP_S = (0.2, 0.5)
DRAINS = 5
BACKLOG = 1000
BACKLOG_TEXT = "x" * 3000

MAX_SEND_RATIO = 6
MAX_WATCH_MS = 50
MAX_DRAIN_MS = 2000


class Project:
    """A folder that remembers the name ada, as an agent's project would, in a home of its own."""

    def __init__(self, folder: Path) -> None:
        home = Home(folder / "home")
        self.folder, self.mail = folder, LocalMail(home.team_db)
        self.environment = {"GATEWAY_HOME": str(home.root), "PATH": os.environ["PATH"]}
        self.mail.join("bench", "ada", Seat(str(folder)))
        self.mail.join("bench", "bob")

    def timed(self, *command: str) -> tuple[float, bytes]:
        started = time.perf_counter()
        output = subprocess.check_output(command, cwd=self.folder, env=self.environment, stdin=subprocess.DEVNULL)
        return (time.perf_counter() - started) * 1000, output

    def bare_ms(self) -> float:
        return self.timed(sys.executable, "-c", "pass")[0]

    def expect_unread(self, name: str, count: int) -> None:
        if (unread := self.mail.member("bench", name).unread) != count:
            raise RuntimeError(f"{name} has {unread} unread messages, not {count}")


def send_ms(project: Project) -> tuple[float, float]:
    """Each send answers a message, which is the dearer case: it reads the hop budget and extends a chain."""
    project.mail.send("bench", "bob", "ada", "question", new_chain=True)
    project.mail.take("bench", "ada").acknowledge()
    # Interleaved, so that a change in the machine's load falls on both alike.
    rounds = [(project.bare_ms(), project.timed(GATEWAY, "msg", "send", "bob", "answer")[0]) for _ in range(SENDS)]
    project.expect_unread("bob", SENDS)
    bare, send = map(statistics.median, zip(*rounds, strict=True))
    return bare, send


def watch_ms(project: Project) -> list[float]:
    """From just before a message is written until its line has come out of `gateway msg watch`."""
    command, delays = [GATEWAY, "msg", "watch", "--json"], []
    with subprocess.Popen(command, cwd=project.folder, env=project.environment, stdout=subprocess.PIPE) as watcher:
        assert watcher.stdout
        try:
            for _ in range(WATCHED + 1):
                time.sleep(random.uniform(*GAP_S))
                started = time.perf_counter()
                sent = project.mail.send("bench", "bob", "ada", "news", new_chain=True)
                line = watcher.stdout.readline()
                delays.append((time.perf_counter() - started) * 1000)
                if json.loads(line)["id"] != sent.id:
                    raise RuntimeError(f"the watcher printed {line!r} for message {sent.id}")
        finally:
            watcher.kill()
    return delays[1:]  # the first includes the watcher's start


def drain_ms(project: Project) -> tuple[float, float]:
    """One `gateway msg inbox`, from its start until all is printed and marked read."""
    rounds = []
    for _ in range(DRAINS):
        for _ in range(BACKLOG):
            project.mail.send("bench", "bob", "ada", BACKLOG_TEXT, new_chain=True)
        bare = project.bare_ms()
        elapsed, output = project.timed(GATEWAY, "msg", "inbox")
        if output.count(BACKLOG_TEXT.encode()) != BACKLOG:
            raise RuntimeError("the inbox did not print every message")
        project.expect_unread("ada", 0)
        rounds.append((bare, elapsed))
    bare, drain = map(statistics.median, zip(*rounds, strict=True))
    return bare, drain


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        project = Project(Path(folder).resolve())
        with project.mail:
            print(f"Timing {SENDS} sends ...", file=sys.stderr)
            bare, send = send_ms(project)
            print(f"Draining {BACKLOG} messages of 3 KB, {DRAINS} times ...", file=sys.stderr)
            bare_then, drain = drain_ms(project)
            print(f"Watching for {WATCHED} messages ...", file=sys.stderr)
            delays = watch_ms(project)
    watch = statistics.median(delays)
    print(f"python -c pass  {bare:5.0f} ms (median)")
    print(f"msg send        {send:5.0f} ms, {send / bare:.1f} times that; at most {MAX_SEND_RATIO}")
    print(f"msg inbox       {drain:5.0f} ms, {drain / bare_then:.0f} times that; at most {MAX_DRAIN_MS} ms")
    print(f"msg watch       {watch:5.0f} ms, slowest {max(delays):.0f}; a median of at most {MAX_WATCH_MS} ms")
    return int(send / bare > MAX_SEND_RATIO or drain > MAX_DRAIN_MS or watch > MAX_WATCH_MS)


if __name__ == "__main__":
    sys.exit(main())
