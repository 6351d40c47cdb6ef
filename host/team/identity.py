"""Works out which member names a session has, so that it need not give one."""

import os

from host.base import repositories
from host.base.errors import Invalid
from host.team import processes
from host.team.records import Address, Member, TeamCaller


def project_of(folder: str) -> str:
    """Where a name is remembered: the top of the working tree, so that each can have its own, or else the folder."""
    folder = os.path.realpath(folder)
    return _top(folder) or folder


def candidates(members: list[Member], caller: TeamCaller) -> list[Member]:
    """In each team: the role that the session holds, or else the free names that are remembered for its project."""
    if caller.in_job:
        return []  # a job shares its folder, and maybe its environment, with a session of the owner's
    found = [member for member in members if holds(caller, member)]
    return found + seated(members, caller, except_teams={role.team for role in found})


def seated(members: list[Member], caller: TeamCaller, except_teams: set[str]) -> list[Member]:
    found = []
    folders = _within_repository(os.path.realpath(caller.cwd))
    for name in dict.fromkeys(member.team for member in members):
        if name not in except_teams:
            found += _seated([member for member in members if member.team == name], folders, caller.agent)
    return found


def resolve(members: list[Member], caller: TeamCaller, name: str | None, to: str | None) -> Address:
    """Fill in what `--team` and `--as` left out. A recipient can tell which team is meant."""
    found = candidates(members, caller)
    if name:
        found = [member for member in found if member.name == name] or [each for each in members if each.name == name]
    if to:
        teams = {member.team for member in members if member.name == to}
        found = [member for member in found if member.team in teams] or found
        found = [member for member in found if member.name != to] or found
    found = [member for member in found if holds(caller, member)] or found
    if len(found) == 1:
        return found[0].address
    if found:
        options = ", ".join(str(member.address) for member in found)
        raise Invalid(f"you could be any of {options}; give --team and --as, or take one with `gateway team actas`")
    if name:
        raise Invalid(f"{name} is in no team; run `gateway team join TEAM NAME` first")
    if caller.in_job:
        raise Invalid("a job has no name of its own in a team; give --team and --as")
    raise Invalid(
        f"no free name is remembered for {caller.cwd}; run `gateway team join TEAM NAME` here, or give --team and --as"
    )


def holds(caller: TeamCaller, member: Member) -> bool:
    holder = member.holder
    if not holder or (caller.agent and holder.agent and caller.agent != holder.agent):
        return False
    if (holder.session and holder.session == caller.session) or (holder.mark and holder.mark == caller.mark):
        return True
    return bool(holder.process and processes.descends_from(holder.process, caller.pid))


def _seated(members: list[Member], folders: list[str], agent: str) -> list[Member]:
    """The nearest folder wins, and there a name for this CLI before a name for any."""
    free = [(member, seat) for member in members if not member.holder for seat in member.seats]
    for folder in folders:
        here = [(member, seat) for member, seat in free if seat.project == folder]
        exact = [member for member, seat in here if seat.agent == agent]
        loose = [member for member, seat in here if not (seat.agent and agent)]
        if exact or loose:
            return list(dict.fromkeys(exact or loose))
    return []


def _within_repository(folder: str) -> list[str]:
    """A name remembered for the home folder must not follow its owner into every repository below it.

    A worktree that has no name of its own goes by its repository's.
    """
    folders, top = repositories.upwards(folder), _top(folder)
    if not top:
        return folders
    main = [repositories.main_folder(top)] if repositories.is_linked_worktree(top) else []
    return folders[: folders.index(top) + 1] + main


def _top(folder: str) -> str | None:
    return next((each for each in repositories.upwards(folder) if repositories.status(each, ".git")), None)
