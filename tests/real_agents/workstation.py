"""A scratch home in which one real CLI runs against the scripted model and a real gateway."""

import os
import shlex
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import psutil

from gateway.system.programs import fetch
from hil.bench.waiting import until
from tests.real_agents.install import BIN, NODE, SHARED_CACHES
from tests.real_agents.profiles import PROFILES
from tests.support.commands import run_command

PATIENCE_S = 150


class Workstation:
    def __init__(self, cli, home, gateway, model, hooks=True):
        self.cli, self.gateway, self.model, self.hooks = cli, gateway, model, hooks
        self.project = home / "project"
        self.project.mkdir()
        self.log = home / "output.txt"
        self.profile = PROFILES[cli](model.url, self.project)
        for name, text in self.profile.files.items():
            (home / name).parent.mkdir(parents=True, exist_ok=True)
            (home / name).write_text(text)
        # Sockets go here, and their paths must be short.
        self.scratch = tempfile.TemporaryDirectory()
        self.env = {
            **self.profile.env,
            **SHARED_CACHES,
            "HOME": str(home),
            "TMPDIR": self.scratch.name,
            "PATH": os.pathsep.join([str(BIN), str(fetch(NODE).parent), os.defpath, "/usr/local/bin"]),
            "LANG": "C.UTF-8",
            "TERM": "xterm-256color",
        }
        self.processes = []

    def __enter__(self):
        if self.hooks:
            self._set_up("--no-mcp")
        return self

    def add_mcp(self):
        """Only the tests that need the server pay for its start."""
        self._set_up()

    def subscribe(self):
        """Claude Code tells its quotas only to a subscriber, whose token it takes from this variable."""
        self.env["CLAUDE_CODE_OAUTH_TOKEN"] = self.env.pop("ANTHROPIC_API_KEY")

    def _set_up(self, *options):
        env = self.env | {"GATEWAY_HOME": str(self.gateway.home.root)}
        ended = run_command("setup", "--yes", "--only", self.cli, *options, env=env)
        assert ended.returncode == 0, ended.stdout + ended.stderr

    def __exit__(self, *_):
        self.kill()
        while detached := self._detached():
            self.processes = detached
            self.kill()
        self.scratch.cleanup()

    def _detached(self):
        """A daemon leaves the tree that `kill` follows, as does a child forked meanwhile. Both keep this TMPDIR."""
        found, run_began = [], psutil.Process().create_time()
        for pid in psutil.pids():
            with suppress(psutil.Error):
                process = psutil.Process(pid)
                if process.create_time() > run_began and self.scratch.name in process.environ().get("TMPDIR", ""):
                    found.append(process)
        return found

    def start(self, *options):
        """Run the CLI without a terminal."""
        with self.log.open("ab") as log:
            process = psutil.Popen(
                [*self.profile.headless, *options],
                env=self.env,
                cwd=self.project,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        self.processes.append(process)
        return process

    def run(self, *options):
        return self.start(*options).wait(PATIENCE_S)

    def open_terminal(self, command=None):
        self.tmux(
            "new-session", "-d", "-x", "120", "-y", "40", "exec " + shlex.join(command or self.profile.interactive)
        )
        self.processes.append(psutil.Process(int(self.tmux("display-message", "-p", "#{pid}"))))

    def tmux(self, *arguments):
        command = ["tmux", "-f", os.devnull, "-S", Path(self.scratch.name, "tmux"), *arguments]
        return subprocess.check_output(command, env=self.env, cwd=self.project, text=True)

    def shows(self, text):
        return text in self.tmux("capture-pane", "-p")

    def answer_dialog(self, text, key, comment=None):
        """Wait for the text, then type the comment and press the key until the text is gone.

        A dialog drops an answer that comes just after it opens, and Claude Code's forgets the comment too.
        """
        self.until(lambda: self.shows(text), repr(text))
        for _ in range(10):
            if comment and not self.shows(comment):
                self.tmux("send-keys", "-l", comment)
                self.until(lambda: self.shows(comment), "the comment")
            self.tmux("send-keys", key)
            with suppress(TimeoutError):
                return until(lambda: not self.shows(text), timeout_s=3)
        raise AssertionError(f"{key} had no effect: {self.describe()}")

    def kill(self):
        """End what this workstation started, as kill -9 would."""
        family = []
        for process in self.processes:
            with suppress(psutil.NoSuchProcess):
                family += [process, *process.children(recursive=True)]
        for process in family:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        until(lambda: not any(map(_is_alive, family)), "the agent's processes to end")
        self.processes = []

    def session(self, **fields):
        """Wait for the one session to have these values."""

        def matching():
            sessions = self.gateway.client.sessions()
            return len(sessions) == 1 and fields.items() <= sessions[0].items() and sessions[0]

        return self.until(matching, f"a session with {fields}")

    def ask(self):
        return self.until(self.gateway.client.asks, "an ask")[0]

    def until(self, condition, what):
        return until(condition, what, PATIENCE_S, seen=self.describe)

    def describe(self):
        output = self.log.read_text() if self.log.exists() else ""
        with suppress(subprocess.CalledProcessError):
            output += self.tmux("capture-pane", "-p")
        return f"{self.gateway.client.sessions()}\n{output}"


def _is_alive(process):
    if isinstance(process, psutil.Popen):
        return process.poll() is None
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
