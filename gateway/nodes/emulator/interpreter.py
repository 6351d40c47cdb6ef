"""One run of the MicroPython interpreter, from a reset to the next, and the pipes that lead to it."""

import asyncio
import json
import os
import signal
import socket
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

import firmware

PIPE_BYTES = 65536
QUIET_MOMENT_WAIT_S = 0.05
DEADLOCK_SILENCE_S = 3.0


class TiedProcessGroup:
    """A process group that is killed when this program ends in any way, even with its members stopped."""

    def __init__(self) -> None:
        # The read returns only when the pipe's other end, which we hold, is closed.
        self._watcher = subprocess.Popen(
            ["/bin/sh", "-c", "trap '' HUP; read _; kill -9 0"], stdin=subprocess.PIPE, process_group=0
        )
        self.group = self._watcher.pid

    def close(self) -> None:
        self._watcher.communicate()


class Interpreter:
    """Belongs to the supervisor's event loop. No callback comes after `kill`."""

    def __init__(
        self,
        program: Path,
        *,
        heap_kib: int,
        signals_fd: int,
        lifeline: TiedProcessGroup,
        on_request: Callable[[int, str, list[Any]], None],
        on_output: Callable[[bytes], None],
        on_exit: Callable[[], None],
    ) -> None:
        self._loop = asyncio.get_running_loop()
        self._on_request, self._on_output, self._on_exit = on_request, on_output, on_exit
        self._partial_request = b""
        self._unsent = b""
        self._alive = True
        self._frozen = False
        self._deadlock: asyncio.TimerHandle | None = None
        # We keep the reading end of stdin too, to take back what a program leaves unread. It is a socket, because
        # that can be read without waiting while it still blocks for the interpreter.
        self._unread, self._stdin = socket.socketpair()
        self._stdin.setblocking(False)
        self._stdout, their_stdout = os.pipe()
        self._requests, their_requests = os.pipe()
        their_replies, self._replies = os.pipe()
        shared = (their_requests, their_replies, signals_fd)
        # -O3 keeps the stand-ins small by dropping their line numbers. They set it back before any firmware loads.
        options = ("-O3", "-X", f"heapsize={heap_kib}K")
        self._process = subprocess.Popen(
            [program, *options, "-c", "from sim.boot import run; run()", *map(str, shared)],
            env={"MICROPYPATH": f".frozen:{Path(firmware.__file__).parent}", "TZ": "UTC"},
            cwd="/",
            stdin=self._unread.fileno(),
            stdout=their_stdout,
            stderr=their_stdout,
            pass_fds=shared,
            process_group=lifeline.group,
        )
        for descriptor in (their_stdout, their_requests, their_replies):
            os.close(descriptor)
        for descriptor in (self._stdout, self._replies):
            os.set_blocking(descriptor, False)
        self._loop.add_reader(self._stdout, self.drain_output)
        self._loop.add_reader(self._requests, self._read_requests)

    def reply(self, number: int, value: object, *, error: str | None = None, attachment: bytes | None = None) -> None:
        if self._alive:
            header = [number, error, value, None if attachment is None else len(attachment)]
            self._unsent += json.dumps(header, ensure_ascii=False).encode() + b"\n" + (attachment or b"")
            self._send_replies()

    def write_input(self, data: bytes) -> None:
        """What does not fit is lost, as when a board's receive buffer overflows."""
        with suppress(BlockingIOError):
            self._stdin.send(data)

    def take_back_input(self) -> bytes:
        try:
            return self._unread.recv(PIPE_BYTES, socket.MSG_DONTWAIT)
        except BlockingIOError:
            return b""

    def drain_output(self) -> None:
        with suppress(BlockingIOError):
            if data := os.read(self._stdout, PIPE_BYTES):
                self._on_output(data)

    @property
    def interrupted(self) -> bool:
        return self._deadlock is not None

    def interrupt(self) -> None:
        """Send Ctrl-C. Until `settle` is called, a long silence counts as an exit.

        The unix port raises KeyboardInterrupt from inside its signal handler, which can crash or deadlock a garbage
        collection. While it sleeps that is harmless, so it gets a moment to get there.
        """
        if self._frozen:
            return
        deadline = time.monotonic() + QUIET_MOMENT_WAIT_S
        while psutil.Process(self._process.pid).status() == psutil.STATUS_RUNNING and time.monotonic() < deadline:
            time.sleep(0.001)
        self.take_back_input()  # a board empties its receive buffer on Ctrl-C
        os.kill(self._process.pid, signal.SIGINT)
        self._expect_life()

    def settle(self) -> None:
        if self._deadlock is not None:
            self._deadlock.cancel()
            self._deadlock = None

    def freeze(self) -> None:
        self._frozen = True
        self.settle()
        os.kill(self._process.pid, signal.SIGSTOP)

    def kill(self) -> None:
        self._alive = False
        self.settle()
        self._process.kill()
        self._process.wait()
        self.drain_output()
        self._loop.remove_reader(self._stdout)
        self._loop.remove_reader(self._requests)
        self._loop.remove_writer(self._replies)
        self._unread.close()
        self._stdin.close()
        for descriptor in (self._stdout, self._requests, self._replies):
            os.close(descriptor)

    def _expect_life(self) -> None:
        self.settle()
        self._deadlock = self._loop.call_later(DEADLOCK_SILENCE_S, self._on_exit)

    def _send_replies(self) -> None:
        try:
            self._unsent = self._unsent[os.write(self._replies, self._unsent) :]
        except BlockingIOError:
            pass
        except BrokenPipeError:
            self._unsent = b""
        if self._unsent:
            self._loop.add_writer(self._replies, self._send_replies)
        else:
            self._loop.remove_writer(self._replies)

    def _read_requests(self) -> None:
        data = os.read(self._requests, PIPE_BYTES)
        if not data:
            self._on_exit()
            return
        if self.interrupted:
            self._expect_life()
        *lines, self._partial_request = (self._partial_request + data).split(b"\n")
        for line in lines:
            if self._alive:
                self._on_request(*json.loads(line))
