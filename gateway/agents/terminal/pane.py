"""One look at a tmux pane, and keys that reach it only if it is still as it was seen."""

import asyncio
import os
import secrets
import select
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from gateway.agents.terminal.input_box import Row, rows_of
from gateway.system.programs import TMUX, locate
from host.base.errors import Unavailable

TIMEOUT_S = 10
# Set with each paste, so that of two processes that saw one empty box, only one pastes into it.
PASTED_AT = "@andon_pasted_at"
# What tmux compares again in the same step in which it passes keys on. A dialog moves the cursor, and a shell that
# has taken the terminal back is another command.
_GUARDED = ("pane_id", "pane_tty", "pane_dead", "pane_in_mode", "pane_input_off", "pane_synchronized", PASTED_AT)
_CURSOR = ("cursor_x", "cursor_y", "cursor_flag")
_COMMAND = "s/[^A-Za-z0-9]/_/:pane_current_command"


@dataclass(frozen=True)
class View:
    facts: dict[str, str]
    rows: list[Row]
    keys_ago_s: float  # since a person who has this pane in front last pressed a key

    @property
    def tty(self) -> str:
        return self.facts["pane_tty"]

    @property
    def cursor(self) -> tuple[int, int]:
        return int(self.facts["cursor_x"]), int(self.facts["cursor_y"])

    @property
    def pasted_ago_s(self) -> float:
        return abs(time.time() - float(self.facts[PASTED_AT] or 0))

    def has(self, flag: str) -> bool:
        return self.facts[flag] == "1"


@dataclass(frozen=True)
class AgentPane:
    socket: str
    id: str

    async def look(self) -> View | None:
        """Nothing if the pane or its server is gone. Raises Unavailable if tmux cannot be asked."""
        names = (*_GUARDED, *_CURSOR, _COMMAND)
        ended = await self._tmux(
            *("display-message", "-p", "-t", self.id, _format(names), ";"),
            *("list-clients", "-F", "client #{pane_id} #{client_activity}", ";"),
            *("display-message", "-p", "screen", ";"),
            *("capture-pane", "-p", "-e", "-t", self.id),
        )
        said, _, screen = ended.stdout.partition("\nscreen\n")
        values, *clients = said.split("\n")
        if "version" in ended.stderr or "exited unexpectedly" in ended.stderr:
            raise Unavailable("the tmux on the gateway's PATH is not the version that runs the session's pane")
        # For a pane that is gone, tmux may describe another.
        if ended.returncode or not values.startswith(f"{self.id} "):
            return None
        pressed_at = max((int(at) for _, pane, at in map(str.split, clients) if pane == self.id), default=0)
        facts = dict(zip(names, values.split(" "), strict=True))
        return View(facts, rows_of(screen.removesuffix("\n").split("\n")), time.time() - pressed_at)

    async def paste(self, text: str, seen: View) -> bool:
        """As a bracketed paste, in which a line feed is no Enter. The text goes by stdin, where `ps` cannot see it."""
        buffer = f"andon-{secrets.token_hex(8)}"
        paste = (
            f"set-option -p -t {self.id} {PASTED_AT} {time.time():.3f} ; paste-buffer -p -r -b {buffer} -t {self.id}"
        )
        ended = await self._tmux(
            *("load-buffer", "-b", buffer, "-", ";"),
            *(*self._if_unchanged(seen, paste), ";"),
            *("delete-buffer", "-b", buffer),
            text=text,
        )
        return "sent" in ended.stdout

    async def press(self, key: str, seen: View) -> bool:
        # A time long past, for a paste that is over. It is new, so that an earlier look still counts as out of date.
        press = f"set-option -p -t {self.id} {PASTED_AT} {secrets.randbelow(10**6)} ; send-keys -t {self.id} {key}"
        return "sent" in (await self._tmux(*self._if_unchanged(seen, press))).stdout

    def _if_unchanged(self, seen: View, commands: str) -> tuple[str, ...]:
        names = [name for name in seen.facts if name != "cursor_flag"]
        condition = f"#{{==:{_format(names)},{' '.join(seen.facts[name] for name in names)}}}"
        return "if-shell", "-F", "-t", self.id, condition, f"{commands} ; display-message -p sent"

    async def _tmux(self, *arguments: str, text: str = "") -> subprocess.CompletedProcess[str]:
        """libtmux has neither a time limit nor stdin."""

        def run() -> subprocess.CompletedProcess[str]:
            command = [str(locate(TMUX)), "-u", "-S", self.socket, *arguments]
            return subprocess.run(
                command, input=text, capture_output=True, encoding="utf-8", errors="replace", timeout=TIMEOUT_S
            )

        try:
            return await asyncio.to_thread(run)
        except subprocess.TimeoutExpired:
            raise TimeoutError from None


def _format(names: Sequence[str]) -> str:
    return " ".join(f"#{{{name}}}" for name in names)


def has_unread_input(tty: str) -> bool:
    with _opened(tty) as device:
        return bool(select.select([device], [], [], 0)[0])


def drop_unread_input(tty: str) -> None:
    """What a program has not read by the time that it ends goes to the shell."""
    import termios  # which Windows lacks, as it does tmux

    with _opened(tty) as device:
        termios.tcflush(device, termios.TCIFLUSH)


@contextmanager
def _opened(tty: str) -> Iterator[int]:
    device = os.open(tty, os.O_RDONLY | os.O_NOCTTY | os.O_NONBLOCK)
    try:
        yield device
    finally:
        os.close(device)
