"""A team `shop` whose ada, bob and cy each have a project, and the commands and hooks that run in those."""

import json
import os
import subprocess
import tempfile
from contextlib import suppress
from functools import partial
from pathlib import Path

import psutil

from gateway.system.programs import TMUX, locate
from host.team.local_mail import LocalMail
from host.team.records import Seat
from tests.gateway.hook.payloads import recorded, run_hook
from tests.support.commands import run_command
from tests.support.forks import start_command

PATIENCE_S = 120


class ScratchTeam:
    def __init__(self, home, folder):
        self.home, self.folder = home, folder.resolve()
        # Sockets go here, and their paths must be short.
        self.scratch = tempfile.TemporaryDirectory()
        self.socket = str(Path(self.scratch.name, "tmux"))
        # Little is inherited, because the tests may themselves run inside an agent.
        self.env = {name: os.environ[name] for name in ("PATH", "GATEWAY_CACHE")}
        self.env |= {"GATEWAY_HOME": str(home), "HOME": str(folder)}
        self.mail = LocalMail(home / "commons/team.db")
        self.started = []
        for name in ("ada", "bob", "cy"):
            (self.folder / name / ".git").mkdir(parents=True)
            self.mail.join("shop", name, Seat(str(self.folder / name)))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self.started:
            with suppress(psutil.NoSuchProcess):
                for child in psutil.Process(process.pid).children(recursive=True) if process.poll() is None else ():
                    child.kill()
            with process:
                process.kill()
        if os.path.exists(self.socket):
            self.tmux("kill-server")
        self.mail.close()
        self.scratch.cleanup()

    def launch(self, command, **options):
        return self._keep(partial(subprocess.Popen, command), **options)

    def start(self, *arguments, **options):
        return self._keep(partial(start_command, *arguments), **options)

    def _keep(self, start, at=".", env=None, **streams):
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE) | streams
        options = {"cwd": self.folder / at, "env": self.env | (env or {}), "encoding": "utf-8"}
        self.started.append(start(**options, **streams))
        return self.started[-1]

    def run(self, *arguments, text="", code=0, at=".", env=None):
        """A `gateway` command's output or, if it is meant to fail, its complaint."""
        ended = run_command(*arguments, env=self.env | (env or {}), stdin=text, cwd=self.folder / at)
        assert ended.returncode == code and "Traceback" not in ended.stderr, (ended.stdout, ended.stderr)
        return ended.stderr if code else ended.stdout

    def json(self, *arguments, **options):
        return json.loads(self.run(*arguments, "--json", **options))

    def hook(self, event, at="bob", agent="claude", case="hook_approve", env=None, **changes):
        """The reply to a recorded event, moved to one of the projects."""
        payload = recorded(agent, event, case, cwd=str(self.folder / at), **changes)
        return json.loads(run_hook(self.home, agent, payload, env=self.env | (env or {})) or "null")

    def tmux(self, *arguments):
        return subprocess.run([locate(TMUX), "-S", self.socket, *arguments], capture_output=True, text=True).stdout

    def tell(self, to, text):
        return self.mail.send("shop", "ada", to, text, new_chain=True)

    def unread(self, name):
        return self.mail.member("shop", name).unread


def texts(page):
    return [item["text"] for item in page["items"]]
