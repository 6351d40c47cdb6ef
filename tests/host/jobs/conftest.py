import json
import os
import sys
from pathlib import Path

import psutil
import pytest

from hil.bench.waiting import until
from tests import repositories


def is_alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


class Gate:
    """Shell lines that note each run of a job and hold it until the test lets it go."""

    def __init__(self, folder):
        self.runs, self._open = folder / "runs", folder / "open"
        self.hold = f"echo $$ >> {self.runs}; until [ -e {self._open} ]; do sleep 0.05; done"

    def pids(self):
        return [int(line) for line in self.runs.read_text().split()] if self.runs.exists() else []

    def reached(self, count=1):
        until(lambda: len(self.pids()) >= count, f"{count} processes at the gate")
        return self.pids()

    def alive(self):
        return [pid for pid in self.pids() if is_alive(pid)]

    def open(self):
        self._open.touch()


@pytest.fixture
def gate(tmp_path):
    gate = Gate(tmp_path)
    yield gate
    gate.open()
    until(lambda: not gate.alive(), "the held processes to end")


@pytest.fixture
def shell(start_gateway):
    """A gateway whose one agent runs each prompt as a shell script."""
    return start_gateway('[agents.sh]\ndriver = "command"\ncommand = ["sh"]\nconcurrency = 2')


@pytest.fixture
def impatient_runners(monkeypatch):
    """The gateway's runners give up on an idle task within seconds, where they would wait for minutes."""
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).with_name("impatient_site")), prepend=os.pathsep)


class Scripted:
    """An agent of the `claude` driver whose turns the test writes. Its last turn repeats."""

    def __init__(self, folder, name, turns, settings):
        self._folder = folder
        folder.mkdir()
        (folder / "turns").write_text(json.dumps(turns))
        command = [sys.executable, "-S", str(Path(__file__).with_name("scripted_cli.py")), str(folder)]
        lines = {"driver": "claude", "command": command, **settings}
        self.config = f"[agents.{name}]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in lines.items())

    @property
    def calls(self):
        calls = self._folder / "calls"
        return [json.loads(line) for line in calls.read_text().split("\n")[:-1]] if calls.exists() else []


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "project"
    folder.mkdir()
    return folder


@pytest.fixture
def repository(project):
    return repositories.with_a_file(project)


@pytest.fixture
def scripted(tmp_path, project):
    def make(name, *turns, **settings):
        return Scripted(tmp_path / f"agent-{name}", name, turns or [{}], {"cwd": str(project), **settings})

    return make
