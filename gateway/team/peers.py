"""Opens a CLI in tmux as the holder of a role, and closes it again."""

import os
import shutil
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import psutil

from gateway.agents.registry import CLIS
from gateway.agents.setup import installers, settings_file
from gateway.agents.translator import digest
from gateway.home import Home
from gateway.team.caller import MARK_VARIABLE
from gateway.team.panes import Pane
from host.base.errors import Conflict, Invalid, NotFound, Unavailable
from host.base.files import write_private
from host.base.marker import MARKER
from host.jobs.spool import HOLD_VARIABLE, SESSION_VARIABLE
from host.team import processes, quoting, roster
from host.team.backend import MailBackend
from host.team.database import poll
from host.team.records import GATEWAY_NAME, Address, Delivery, Holder, Member, check_names, check_text

ANY_PROGRAM = "command"
# tmux takes commands of up to 16 KiB.
MAX_PROMPT_ARGUMENT_BYTES = 8000
EXIT_PATIENCE_S = 5
# A peer is a session of its own, even if an agent or a job opened it.
NOT_INHERITED = (
    *(name for cli in CLIS.values() for name in (cli.sign_variable, cli.session_variable) if name),
    *(name for cli in CLIS.values() for name in cli.other_variables),
    SESSION_VARIABLE,
    HOLD_VARIABLE,
)


@dataclass(frozen=True)
class PeerLaunch:
    cli: str
    folder: Path
    arguments: Sequence[str] = ()
    boot_prompt: str | None = None
    delivery: Delivery = "both"
    socket: str | None = None
    split: Literal["h", "v"] | None = None


def spawn(mail: MailBackend, address: Address, launch: PeerLaunch) -> Member:
    check_names(*address)
    home, mark = Home.locate(), roster.new_mark()
    program = _program(launch, home)
    if not launch.folder.is_dir():
        raise Invalid(f"{launch.folder} is not a folder; give --project one that exists")
    if any(member.name == address.name and member.holder for member in mail.members(address.team)):
        raise Conflict(f"{address} is held by a live session; choose another name, or `gateway team despawn` it")
    if launch.cli != ANY_PROGRAM:
        program += filter(None, [CLIS[launch.cli].prompt_flag, _first_prompt(address, launch.boot_prompt, home)])
    # Last on the path, this Python's folder supplies `gateway` and hides none of the project's tools.
    path = os.pathsep.join([os.environ.get("PATH", os.defpath), os.path.dirname(sys.executable)])
    environment = [f"PATH={path}", f"GATEWAY_HOME={home.root}", f"{MARK_VARIABLE}={mark}"]
    command = ["env", *(f"-u{variable}" for variable in NOT_INHERITED), *environment, *program]
    pane = Pane.open(command, str(launch.folder), address.name, launch.socket, launch.split)
    try:
        process = (pid := pane.pid) and processes.describe(pid)
        if not process:
            raise _ended_at_once(launch.cli)
        agent = "" if launch.cli == ANY_PROGRAM else launch.cli
        mail.join(*address, delivery=launch.delivery)
        member = mail.claim(*address, Holder(time.time(), agent, "", process, mark, pane.socket, pane.id))
        if launch.cli == ANY_PROGRAM and launch.boot_prompt:
            mail.send(address.team, GATEWAY_NAME, address.name, launch.boot_prompt, force=True, new_chain=True)
        pane.start(mark)
    except BaseException:
        pane.close()
        raise
    return member


def await_ready(mail: MailBackend, member: Member, timeout_s: float) -> bool:
    """Whether one of its hooks has been heard, without which no message could reach it."""
    assert member.holder
    cli = member.holder.agent

    def is_ready() -> bool:
        holder = mail.member(*member.address).holder
        if not holder:
            raise _ended_at_once(cli or ANY_PROGRAM)
        return bool(holder.session or not holder.agent)

    return poll(is_ready, timeout_s)


def despawn(mail: MailBackend, address: Address, force: bool) -> None:
    holder = mail.member(*address).holder
    if not holder:
        raise NotFound(f"no live session holds {address}; `gateway team list` shows those that are open")
    pane = Pane(holder.tmux_socket, holder.tmux_pane)
    if not (holder.tmux_pane and holder.mark) or pane.mark != holder.mark or not (pid := pane.pid):
        raise Conflict(f"{address} was not opened by `gateway team spawn`; end that session, or have it drop the role")
    if not force and (tasks := mail.open_jobs(*address)):
        raise Conflict(f"{address} has yet to report on job {tasks[0].job}; wait for that, or give --force")
    family = []
    with suppress(psutil.Error):
        family = [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)]
    pane.close()
    poll(lambda: not any(processes.describe(process.pid) for process in family), EXIT_PATIENCE_S)
    for process in family:  # whatever ignored the hang-up
        with suppress(psutil.Error):
            process.kill()
    mail.drop(*address)
    _prompt_file(Home.locate(), address).unlink(missing_ok=True)


def _program(launch: PeerLaunch, home: Home) -> list[str]:
    if launch.cli not in (*CLIS, ANY_PROGRAM):
        raise Invalid(f"there is no CLI {launch.cli!r}; use one of {', '.join(CLIS)}, or {ANY_PROGRAM}")
    name, *arguments = [launch.cli] * (launch.cli != ANY_PROGRAM) + list(launch.arguments) or [""]
    if not name:
        raise Invalid(f"name the program to run: `gateway team spawn {ANY_PROGRAM} NAME -- PROGRAM ...`")
    if launch.boot_prompt is not None and launch.cli == ANY_PROGRAM:
        check_text(launch.boot_prompt, "boot prompt")
    if not (program := shutil.which(name)):
        raise Unavailable(f"{name} is not on PATH; install it, or add its folder to PATH")
    if cli := CLIS.get(launch.cli):
        if not installers.commands(cli, path := cli.hooks_path(Path.home()), settings_file.read(path)):
            raise Unavailable(f"{cli.title} lacks Andon's hooks, so no message would reach it; run `gateway setup`")
        arguments = [*cli.peer_arguments(str(home.commons)), *arguments]
    return [os.path.abspath(program), *arguments]


def _first_prompt(address: Address, boot_prompt: str | None, home: Home) -> str:
    send, members = quoting.command('msg send NAME "TEXT"'), quoting.command("team list")
    greeting = (
        f"{MARKER} You are {address.name} in team {address.team}. Messages and jobs from the team are handed to"
        f" you between turns, so never wait or poll for them. Write to a teammate with {send}; {members} shows who"
        " there is."
    )
    task = (boot_prompt or "").strip() or "There is nothing to do yet: end your turn."
    if quoting.size(task) > MAX_PROMPT_ARGUMENT_BYTES or "\0" in task:
        write_private(path := _prompt_file(home, address), task)
        task = f"Your first task is in the file {path}. Read it, and do what it says."
    return f"{greeting}\n\n{task}"


def _prompt_file(home: Home, address: Address) -> Path:
    """Outside commons/, so that no sandboxed agent can rewrite what a peer takes for its owner's word."""
    folder = home.root / "boot-prompts"
    folder.mkdir(mode=0o700, exist_ok=True)
    return folder / f"{digest(*address)}.txt"


def _ended_at_once(cli: str) -> Unavailable:
    what = "the program" if cli == ANY_PROGRAM else cli
    return Unavailable(f"{what} ended as soon as it had started; run it yourself with the same arguments to see why")
