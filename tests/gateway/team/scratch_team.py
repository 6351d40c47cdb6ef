"""A team `shop` whose ada, bob and cy each have a project, and the commands and hooks that run in those."""

import json
import os
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import psutil

from gateway.programs import TMUX, locate
from gateway.scratch import GATEWAY
from host.team.mailroom import Mailroom
from host.team.records import Seat
from tests.gateway.hooks.payloads import recorded, run_hook

PATIENCE_S = 120


class Office:
    def __init__(self, home, folder):
        self.home, self.folder = home, folder.resolve()
        # Sockets go here, and their paths must be short.
        self.scratch = tempfile.TemporaryDirectory()
        self.socket = str(Path(self.scratch.name, "tmux"))
        # Little is inherited, because the tests may themselves run inside an agent.
        self.env = {name: os.environ[name] for name in ("PATH", "GATEWAY_CACHE")}
        self.env |= {"GATEWAY_HOME": str(home), "HOME": str(folder), "LANG": "C.UTF-8"}
        self.room = Mailroom(home / "commons/team.db")
        self.started = []
        for name in ("ada", "bob", "cy"):
            (self.folder / name / ".git").mkdir(parents=True)
            self.room.join("shop", name, Seat(str(self.folder / name)))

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
        self.room.close()
        self.scratch.cleanup()

    def launch(self, command, at=".", env=None, **streams):
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE) | streams
        options = {"cwd": self.folder / at, "env": self.env | (env or {}), "encoding": "utf-8"}
        self.started.append(subprocess.Popen(command, **options, **streams))
        return self.started[-1]

    def start(self, *arguments, **options):
        return self.launch([*GATEWAY, *arguments], **options)

    def run(self, *arguments, text="", code=0, **options):
        """A `gateway` command's output or, if it is meant to fail, its complaint."""
        process = self.start(*arguments, **options)
        output, complaint = process.communicate(text, PATIENCE_S)
        assert process.returncode == code and "Traceback" not in complaint, (output, complaint)
        return complaint if code else output

    def json(self, *arguments, **options):
        return json.loads(self.run(*arguments, "--json", **options))

    def hook(self, event, at="bob", agent="claude", case="hook_approve", env=None, **changes):
        """The reply to a recorded event, moved to one of the projects."""
        payload = recorded(agent, event, case, cwd=str(self.folder / at), **changes)
        return json.loads(run_hook(self.home, agent, payload, env=self.env | (env or {})) or "null")

    def tmux(self, *arguments):
        return subprocess.run([locate(TMUX), "-S", self.socket, *arguments], capture_output=True, text=True).stdout

    def tell(self, to, text):
        return self.room.send("shop", "ada", to, text, new_chain=True)

    def unread(self, name):
        return self.room.member("shop", name).unread


def texts(page):
    return [item["text"] for item in page["items"]]
