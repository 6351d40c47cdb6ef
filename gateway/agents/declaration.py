"""What a package in `clis/` declares of its CLI. docs/architecture.md has the steps for adding one.

Its `declaration.py` holds `CLI`, a `Cli` or a `Program`. Beside it, a `Cli` has `hook.py` with its `TRANSLATOR`, which
a hook loads and nothing else of the package, and `driver.py`, which the entry point `andon.drivers` names.

`gateway msg send` may read every declaration, so each is data with few imports. `setup/` has the code that acts on it.
"""

import codecs
import os
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from gateway.agents.command_lines import Grammar
from host.base.limits import MAX_WAIT_S

if TYPE_CHECKING:
    from pathlib import Path

    from gateway.agents.live import Desk, Live
    from host.desk.sessions.agent_files import AgentFiles

# An MCP call ends its own wait. The client's limit, which is often a minute by default, only has to outlast that.
CALL_TIMEOUT_S = MAX_WAIT_S + 60
STATUS_TIMEOUT_S = 10


class Folder(NamedTuple):
    """`$variable/below`, or `~/default/below` when the variable is not set."""

    variable: str
    default: str
    below: str = ""

    def locate(self, user_home: "Path") -> "Path":
        moved = os.environ.get(self.variable)
        return user_home / (os.path.abspath(moved) if moved else self.default) / self.below


class Dialect(NamedTuple):
    """What a CLI takes in a settings file. tests/real_agents/test_settings_files.py holds the real ones to it."""

    marks: tuple[bytes, ...] = (codecs.BOM_UTF8,)  # byte order marks
    extras: tuple[Literal["comment", "trailing_comma", "odd_space", "variable"], ...] = ()  # of JSON
    stray_bytes: bool = True  # those that are not UTF-8
    # The only keys of a hooks file whose reader also refuses a repeated key and an event that is no list.
    exact_keys: tuple[str, ...] = ()
    if_empty: str = ""  # what the owner should do where filling an empty file would do harm


class ServerList(NamedTuple):
    """MCP servers: the table `key` of a file. `defaults` go into a new entry, and are then the owner's to change."""

    file: str
    key: str
    defaults: Mapping[str, Any]
    dialect: Dialect = Dialect()
    command_has_arguments: bool = False
    folder: Folder | None = None  # if not the CLI's own
    other_files: tuple[str, ...] = ()  # beside `file`, which the CLI reads as well


class SettingsHooks(NamedTuple):
    """Entries merged into `{"hooks": {EVENT: [{"hooks": [ENTRY]}]}}` in a file of the owner's."""

    file: str
    timeouts: Mapping[str, int]  # by event, in the CLI's own unit
    dialect: Dialect


class HookFile(NamedTuple):
    """A JSON file of Andon's own, in a folder where the CLI loads whatever it finds."""

    file: str
    settings: Callable[[str, list[str]], object]  # from the hook's command, as a POSIX shell's line and as words


class Script(NamedTuple):
    """An extension or a plugin, in such a folder: the command, `scripts/*.js`, and `sources` from the package."""

    file: str
    sources: tuple[str, ...]


class StatusLine(NamedTuple):
    """`statusLine.command` in a file of the owner's, which a POSIX shell runs with the session's figures on stdin."""

    file: str
    dialect: Dialect
    tells: str  # what Andon learns in no other way
    project_files: tuple[str, ...] = ()  # in which a project may set a line that is run instead; the first counts
    old_key: str = ""  # which it reads where there is no `statusLine`
    off_switch: str = ""  # a dotted key of that file; if it is false, the command is not run
    runs_paths: bool = False  # whether a command that names a file is run without the shell


class InputBox(NamedTuple):
    """How its input box looks in a terminal, as regular expressions. A screen that does not fit gets no key."""

    start: str  # its first row, up to where the text begins. Shell mode and dialogs must not fit
    edge: str  # how the rows above and below it begin
    busy: str  # in a row near it while a turn runs
    folded: str  # what stands for a long paste; without groups that capture
    placeholder: str = ""  # what an empty one says, unless that is dim
    scrolled: str = ""  # its upper edge, when its first row has scrolled out of it
    shows_cursor: bool = True  # the terminal's own, while the box has the keys
    commands: str = "exit|quit"  # whole texts that it would not pass to the model
    stop_key: str = "Escape"  # in tmux's words; pressed once to stop a turn
    clear_key: str = ""  # empties the box, if a stopped turn puts its prompt back there


class LiveCheck(NamedTuple):
    """A line of `gateway doctor`. With a fix it is a warning."""

    subject: str
    detail: str
    fix: str | None = None


class Program:
    """Anything that `gateway setup` gives the MCP server and the skill. Files are relative to `home`."""

    title: str
    home: Folder
    servers: ServerList
    rank = 100  # its place in lists, among equals by name

    # Writing these is L4, like writing the files that setup edits, which need no mention. "." is the whole folder.
    guarded: tuple[str, ...] = ()
    guarded_in_projects: tuple[str, ...] = ()
    credentials: tuple[str, ...] = ()  # reading these is L4 too

    def __init__(self) -> None:
        self.name = type(self).__module__.split(".")[-2]  # its package's, and its command's


class Cli(Program):
    """An agent that also reports its sessions, takes jobs and joins teams."""

    # How its processes are told from others.
    npm_package = ""
    grammar: Grammar
    shared_server: tuple[str, ...] = ()  # arguments that mark a server which runs the sessions of all its terminals
    spare: tuple[str, ...] = ()  # arguments of a process, or of its parent, that is started ahead of any session

    hooks: SettingsHooks | HookFile | Script
    if_silent: str  # what to try when it is set up and has never reported
    off_switches: tuple[tuple[str, str, bool], ...] = ()  # a file, a dotted key, and the value with which no hook runs
    status_line: StatusLine | None = None  # its translator has `status_figures`

    # What it sets for the commands that it runs: a sign of itself, its session's id if it tells, and whatever else
    # would make a CLI that is started from there part of that session.
    sign_variable: str
    session_variable = ""
    other_variables: tuple[str, ...] = ()

    # Patterns for the variables that give it a login or a provider, whatever its folder says. Only names are compared.
    login_variables: tuple[str, ...] = ("HOME", "*_KEY", "*_TOKEN", "*_BASE_URL")
    limits_per_model = False  # it has an allowance for each model or provider, and none for all

    input_box: InputBox | None = None  # if prompts and wakings may be typed into its tmux pane
    prompt_flag: str  # comes just before a first prompt, after which it stays open
    agmsg_type = ""  # its name in agmsg's rosters, if that is another

    def hooks_path(self, user_home: "Path") -> "Path":
        return self.home.locate(user_home) / self.hooks.file

    def peer_arguments(self, commons: str) -> list[str]:
        """What it needs when `gateway team spawn` opens it."""
        return []

    def can_wake(self, session: str) -> bool:
        """Whether `wake` reaches the session from its hook's environment. If not, the note is typed into tmux."""
        return False

    def wake(self, session: str, note: str, timeout_s: float) -> bool:
        """Start a turn in a resting session with this note, and say whether that worked."""
        raise NotImplementedError

    def session_files(self) -> "AgentFiles | None":
        """Reads from its own files what no hook tells of."""
        return None

    def live(self, desk: "Desk") -> "Live | None":
        """Its ways into a live session, which go before typing into `input_box`, and its loops in the gateway."""
        return None

    def live_checks(self, gateway_home: str) -> list[LiveCheck]:
        """How that stands in the gateway, or the worker, that runs in this home."""
        return []


def timeouts(events: str, timeout: int = STATUS_TIMEOUT_S) -> dict[str, int]:
    return dict.fromkeys(events.split(), timeout)
