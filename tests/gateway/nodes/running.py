"""Commands and emulated boards as a person meets them: on a terminal, through pipes, and on a cable."""

import json
import os
import subprocess
import termios
import threading
from contextlib import contextmanager, suppress

import psutil

from gateway.nodes.boards.hardware import resolve
from gateway.nodes.bundle import NodePlan, pair_and_write
from gateway.nodes.colours import light_of
from gateway.nodes.emulated import EMULATED_WIFI
from gateway.nodes.emulator.board import EmulatedBoard
from hil.bench.waiting import until
from tests.support.forks import start_command

PATIENCE_S = 120


def node_of(gateway, node_id="node01"):
    return gateway.client.request("GET", f"/v1/nodes/{node_id}")


def until_online(gateway, node_id="node01"):
    until(lambda: node_of(gateway, node_id)["state"] == "online", f"{node_id} online", PATIENCE_S)


@contextmanager
def online_board(gateway, folder, kind="node01"):
    """A node whose files were laid straight into its flash, which saves the cable's time."""
    node_id = pair_and_write(gateway.client, NodePlan(kind, resolve(kind), EMULATED_WIFI, "127.0.0.1"), folder)
    with EmulatedBoard(folder, resolve(kind)) as board:
        until_online(gateway, node_id)
        yield board


def succeeded(ended):
    assert ended.returncode == 0, ended.stderr
    return ended.stdout


def complaint(ended):
    assert ended.returncode == 1 and "Traceback" not in ended.stderr, ended.stderr
    return ended.stderr.splitlines()[-1]


def still_running(processes):
    alive = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                alive.append(process)
    return alive


class Running:
    """A `gateway` command that is ended with its block."""

    def __init__(self, environment, arguments, **streams):
        self.process = start_command(*arguments, env=environment, start_new_session=True, **streams)
        self._readers = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with self.process:
            self.process.terminate()
            try:
                self.exit_code()
            finally:
                self.process.kill()

    def follow(self, read):
        self._readers.append(threading.Thread(target=read, daemon=True))
        self._readers[-1].start()

    def children(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def exit_code(self):
        self.process.wait(PATIENCE_S)
        for reader in self._readers:
            reader.join(PATIENCE_S)
        return self.process.returncode


class OnTerminal(Running):
    def __init__(self, environment, *arguments):
        self.shown = b""
        self._near, far = os.openpty()
        termios.tcsetwinsize(far, (24, 80))
        super().__init__(environment | {"TERM": "xterm-256color"}, arguments, stdin=far, stdout=far, stderr=far)
        os.close(far)
        self.follow(self._read)

    def __exit__(self, *_):
        super().__exit__()
        os.close(self._near)

    def _read(self):
        with suppress(OSError):  # the command has ended
            while piece := os.read(self._near, 65536):
                self.shown += piece

    def shows(self, text):
        return text.encode() in self.shown

    def expect(self, text):
        until(lambda: self.shows(text), repr(text), PATIENCE_S, seen=lambda: self.shown[-1500:])

    def type(self, keys):
        os.write(self._near, keys.encode())

    def answer(self, question, line):
        self.expect(question)
        self.type(line + "\n")

    def echoes(self):
        return bool(termios.tcgetattr(self._near)[3] & termios.ECHO)


class Emulation(Running):
    """`gateway node emulate --json`."""

    def __init__(self, gateway, *arguments):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        super().__init__(gateway.environment, ["node", "emulate", *arguments, "--json"], **pipes)
        self.lines, self.notes = [], []
        self.follow(lambda: self.lines.extend(self.process.stdout))
        self.follow(lambda: self.notes.extend(map(bytes.decode, self.process.stderr)))

    @property
    def picture(self):
        return json.loads(self.lines[-1]) if self.lines else {"pixels": [[0, 0, 0]], "screen": []}

    def write(self, line):
        self.process.stdin.write(line + b"\n")
        self.process.stdin.flush()

    def expect(self, light=None, text=""):
        def is_shown():
            picture = self.picture
            return light in (None, light_of(picture["pixels"][0])) and text in "".join(picture["screen"])

        until(is_shown, f"{light} and {text!r}", PATIENCE_S, seen=lambda: (self.picture, self.notes))
