"""Commands about teams. They open team.db themselves, so they need no running gateway."""

import os
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from gateway.agents.registry import CLIS
from gateway.cli.messages import Name, Team, mail_and_caller, messages
from gateway.cli.output import AsJson, Limit, add_group, note, show, show_table
from gateway.team.caller import agent_process, open_mail
from gateway.text.arguments import read_text
from host.base.errors import Conflict, Invalid, NotFound
from host.replies import team as replies
from host.team.backend import MailBackend
from host.team.identity import holds, project_of
from host.team.processes import describe
from host.team.records import Address, Holder, Member, Seat, TeamCaller, check_names

commands = typer.Typer()
team = add_group(commands, "team", "Who works together, and under which names.")
commands.add_typer(messages, name="msg")

Mode = Literal["monitor", "turn", "both", "off"]
if TYPE_CHECKING:
    Cli = str
else:
    Cli = Literal[*CLIS, "any"]
TeamName = Annotated[str, typer.Argument(metavar="TEAM")]
MaybeTeamName = Annotated[str | None, typer.Argument(metavar="[TEAM]")]
Project = Annotated[Path | None, typer.Option(exists=True, file_okay=False, help="Else the project that you are in.")]
EXIT_NOT_READY = 3


@team.command()
def join(
    team_name: TeamName,
    name: str,
    project: Project = None,
    agent: Annotated[Cli | None, typer.Option(help="The CLI that goes by this name; else the one that asks.")] = None,
    delivery: Annotated[Mode | None, typer.Option(help="How messages reach it; at first, turn.")] = None,
    as_json: AsJson = False,
) -> None:
    """Join a team, making it if need be, and remember the name for this project."""
    with mail_and_caller() as (mail, caller):
        folder = os.path.realpath(project) if project else project_of(caller.cwd)
        cli = "" if agent == "any" else agent or caller.agent
        # A job's name must not be taken for that of the owner's own session in the same folder.
        seat = None if caller.in_job and not project else Seat(folder, cli)
        member = mail.join(team_name, name, seat, delivery)
    place = f", for {cli or 'any agent'} in {folder}" if seat else ""
    show(member.public(), as_json, f"{name} is in team {team_name}{place}.")


@team.command()
def leave(team_name: MaybeTeamName = None, name: Annotated[str | None, typer.Argument()] = None) -> None:
    """Leave a team. The history stays, and unread messages wait for the name's return."""
    with mail_and_caller() as (mail, caller):
        address = mail.resolve(caller, team_name, name)
        mail.leave(*address)
    note(f"{address.name} has left team {address.team}.")


@team.command("list")
def list_members(
    team_name: MaybeTeamName = None,
    as_json: AsJson = False,
    limit: Limit = 100,
    cursor: Annotated[int, typer.Option(min=0, help="Go on from a list's `next`.")] = 0,
) -> None:
    """List the members of every team, or of one."""
    with open_mail() as mail:
        members = mail.members(team_name)
    following = str(cursor + limit) if len(members) > cursor + limit else None
    _show_members(members[cursor : cursor + limit], following, as_json, "Nobody has joined; try `gateway team join`.")


@team.command()
def whoami(as_json: AsJson = False) -> None:
    """Show the names that this session goes by. Exits 1 if it has none."""
    with mail_and_caller() as (mail, caller):
        members = mail.whoami(caller)
    _show_members(members, None, as_json, "No name is remembered here; try `gateway team join TEAM NAME`.")
    if len({member.team for member in members}) < len(members):
        note("With several names in one team, none gets its messages here; take one with `gateway team actas NAME`.")
    raise typer.Exit(0 if members else 1)


@team.command()
def delivery(
    mode: Annotated[Mode | None, typer.Argument(metavar="MODE", help="Without one, the present mode is shown.")] = None,
    team_name: Team = None,
    name: Name = None,
    as_json: AsJson = False,
) -> None:
    """Choose how messages reach a name: turn (as a turn ends), monitor (by waking it), both or off."""
    with mail_and_caller() as (mail, caller):
        member = mail.member(*mail.resolve(caller, team_name, name))
        if mode:
            member = mail.join(*member.address, delivery=mode)
    show(member.public(), as_json, member.delivery)


@team.command()
def actas(
    name: str,
    team_name: Team = None,
    pid: Annotated[int | None, typer.Option(min=1, max=2**31 - 1, help="Else your agent, or your shell.")] = None,
    as_json: AsJson = False,
) -> None:
    """Take a name as an exclusive role, until `drop` or the holder's end. A new name joins the team."""
    with mail_and_caller() as (mail, caller):
        address = _address(mail, caller, team_name, name)
        holder = _holder(mail, caller, pid)
        mail.join(*address)
        member = mail.claim(*address, holder)
    show(member.public(), as_json, f"This session is {name} in team {address.team}.")


@team.command()
def drop(
    name: Annotated[str | None, typer.Argument(help="Else every role of this session.")] = None,
    team_name: Team = None,
    force: Annotated[bool, typer.Option("--force", help="Free the role even if another session holds it.")] = False,
) -> None:
    """Give up a role. The name stays in its team."""
    with mail_and_caller() as (mail, caller):
        held = [member for member in mail.members(team_name) if member.holder and name in (None, member.name)]
        own = [member for member in held if holds(caller, member)]
        if name and held and not own:
            if not force:
                raise Conflict(f"another session holds {name}; drop it there, or give --force")
            own = [mail.member(*_address(mail, caller, team_name, name))]
        if not own:
            raise NotFound(
                f"this session holds no role{f' {name}' if name else ''}; `gateway team list` shows who does"
            )
        for member in own:
            mail.drop(*member.address)
            note(f"{member.address} is free.")


@team.command()
def spawn(
    cli: Annotated[str, typer.Argument(help=f"{', '.join(CLIS)}, or command for any program.")],
    name: str,
    arguments: Annotated[list[str] | None, typer.Argument(help="After --, arguments for the CLI.")] = None,
    team_name: Team = None,
    boot_prompt: Annotated[str | None, typer.Option(help="Its first task, or - to read that from stdin.")] = None,
    project: Project = None,
    delivery: Annotated[Mode, typer.Option(help="How messages reach it.")] = "both",
    split: Annotated[Literal["h", "v"] | None, typer.Option(help="Divide this pane; else open a window.")] = None,
    socket: Annotated[str | None, typer.Option(help="The path of a tmux server's socket.")] = None,
    wait: Annotated[bool, typer.Option(help="Wait until its hooks are heard.")] = True,
    ready_timeout: Annotated[float, typer.Option(min=0, max=3600, help="Seconds to wait for that.")] = 90,
    as_json: AsJson = False,
) -> None:
    """Open a CLI in tmux as a peer that holds a role. Exits 3 if it is open, but not ready in time."""
    from gateway.team import peers
    from gateway.team.panes import Pane

    prompt = None if boot_prompt is None else read_text(boot_prompt, "boot prompt")
    with mail_and_caller() as (mail, caller):
        folder = project.absolute() if project else Path(project_of(caller.cwd))
        launch = peers.PeerLaunch(cli, folder, arguments or (), prompt, delivery, socket, split)
        member = peers.spawn(mail, _address(mail, caller, team_name, name), launch)
        assert member.holder
        attach = Pane(member.holder.tmux_socket, member.holder.tmux_pane).attach_command
        note(f"Opened {member.address}. To see it: {attach}")
        status = ("ready" if peers.await_ready(mail, member, ready_timeout) else "timeout") if wait else "started"
    show(member.public() | {"status": status}, as_json, f"{member.address}: {status}")
    if status == "timeout":
        note("None of its hooks was heard. Look at its pane: it may be asking you to log in or to trust something.")
        raise typer.Exit(EXIT_NOT_READY)


@team.command()
def despawn(
    name: str,
    team_name: Team = None,
    force: Annotated[bool, typer.Option("--force", help="Even in the middle of a job, which then fails.")] = False,
) -> None:
    """Close a peer that `spawn` opened. Its name and its messages stay."""
    from gateway.team import peers

    with mail_and_caller() as (mail, caller):
        address = mail.resolve(caller, team_name, name)
        peers.despawn(mail, address, force)
    note(f"Closed {address}.")


def _address(mail: MailBackend, caller: TeamCaller, team_name: str | None, name: str) -> Address:
    """Of a name that may be new, in which case it goes to the caller's own team."""
    check_names(name)
    if team_name is not None:
        return Address(team_name, name)
    everyone = mail.members()
    own = {member.team for member in mail.whoami(caller)}
    named = {member.team for member in everyone if member.name == name}
    teams = sorted(own & named or own or named or {member.team for member in everyone})
    if len(teams) != 1:
        raise Invalid(f"say which team {name} is in: give --team{' with one of ' if teams else ''}{', '.join(teams)}")
    return Address(teams[0], name)


def _holder(mail: MailBackend, caller: TeamCaller, pid: int | None) -> Holder:
    if not pid and caller.agent:
        for member in mail.members():
            if member.holder and member.holder.agent and holds(caller, member):
                return member.holder  # only its hooks or `spawn` may have been able to see its process
        if (process := agent_process(caller)) or caller.session:
            return Holder(time.time(), caller.agent, caller.session, process)
    if not (process := describe(pid or os.getppid())):
        raise Invalid(f"there is no process {pid}; give --pid a live one")
    return Holder(time.time(), process=process)


def _show_members(members: list[Member], following: str | None, as_json: bool, empty: str) -> None:
    items = [member.public() for member in members]
    rows = [
        (item["team"], item["name"], item["delivery"], item["unread"], _held_by(item), _places(item)) for item in items
    ]
    headings = ("TEAM", "NAME", "DELIVERY", "UNREAD", "HELD BY", "REMEMBERED FOR")
    show_table({"items": items, "next": following}, as_json, headings, rows, empty)


def _held_by(member: replies.Member) -> str:
    facts = (holder["agent"], holder["pid"], holder["tmux_pane"]) if (holder := member["holder"]) else ()
    return " ".join(str(fact) for fact in facts if fact)


def _places(member: replies.Member) -> str:
    return ", ".join(seat["project"] + (f" ({seat['agent']})" if seat["agent"] else "") for seat in member["seats"])
