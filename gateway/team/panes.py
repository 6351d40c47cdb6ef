"""The tmux panes that peers run in."""

import os
import shlex
from dataclasses import dataclass
from typing import Literal

import libtmux

from gateway.agents.context import terminal_fields
from gateway.system.programs import TMUX, locate
from host.base.errors import Invalid, Unavailable

SESSION = "andon"
MARK_OPTION = "@andon_peer"
DETACHED_SIZE = ("-x", "160", "-y", "50")
# Waits for `Pane.start`, and then becomes the command, under the same pid.
GATE = ("/bin/sh", "-c", '"$0" wait-for "andon-start$TMUX_PANE" && exec "$@"')


@dataclass(frozen=True)
class Pane:
    socket: str
    id: str

    @classmethod
    def open(
        cls, command: list[str], folder: str, title: str, socket: str | None, split: Literal["h", "v"] | None
    ) -> "Pane":
        """Inside tmux, a new window or a split of this pane. Outside, a window of the session `andon`.

        The command runs only after `start`, so that its role can be recorded before it asks who it is.
        """
        here = terminal_fields()
        is_inside = "tmux_pane" in here and socket in (None, here["tmux_socket"])
        socket = here["tmux_socket"] if is_inside else socket
        name = ("-n", _unsplit(_unexpanded(title)))
        if split and not is_inside:
            raise Invalid("--split divides the tmux pane that this command runs in; run it in one, or leave that out")
        if split:
            opening = ["split-window", f"-{split}", "-t", here["tmux_pane"]]
        elif is_inside:
            opening = ["new-window", *name]
        elif not _server(socket).cmd("has-session", "-t", f"={SESSION}").returncode:
            opening = ["new-window", "-t", f"={SESSION}:", *name]
        else:
            opening = ["new-session", "-s", SESSION, *DETACHED_SIZE, *name]
        # Given several words, tmux passes each on as it is.
        gated = [*GATE, str(locate(TMUX).absolute()), *command]
        arguments = ["-d", "-c", _unexpanded(folder), "-P", "-F", "#{pane_id} #{socket_path}", "--", *gated]
        opened = _server(socket).cmd(*opening, *map(_unsplit, arguments))
        if opened.returncode or not opened.stdout:
            raise Unavailable(f"tmux could not open a pane ({' '.join(opened.stderr)}); check that `tmux new` works")
        pane, _, socket = opened.stdout[0].partition(" ")
        return cls(socket, pane)

    @property
    def pid(self) -> int | None:
        return int(pid) if (pid := self._show("#{?pane_dead,,#{pane_pid}}")) else None

    @property
    def mark(self) -> str:
        """Pane ids start again with each server, so only a mark proves that this is still the peer's."""
        return self._show(f"#{{{MARK_OPTION}}}")

    @property
    def attach_command(self) -> str:
        return shlex.join([str(locate(TMUX)), "-S", self.socket, "attach", "-t", self.id])

    def start(self, mark: str) -> None:
        self._run("set-option", "-p", MARK_OPTION, mark)
        _server(self.socket).cmd("wait-for", "-S", f"andon-start{self.id}")

    def close(self) -> None:
        self._run("kill-pane")

    def _show(self, template: str) -> str:
        # For a pane that is gone, tmux may describe another.
        pane, _, value = "".join(self._run("display-message", "-p", f"#{{pane_id}} {template}")).partition(" ")
        return value if pane == self.id else ""

    def _run(self, command: str, *arguments: str) -> list[str]:
        return _server(self.socket).cmd(command, "-t", self.id, *arguments).stdout


def _server(socket: str | None) -> libtmux.Server:
    return libtmux.Server(socket_path=socket and os.path.abspath(socket), tmux_bin=locate(TMUX))


def _unexpanded(text: str) -> str:
    """tmux would run a #(command) in a name or a folder."""
    return text.replace("#", "##")


def _unsplit(word: str) -> str:
    """tmux would end its command at a word's final semicolon."""
    return f"{word[:-1]}\\;" if word.endswith(";") else word
