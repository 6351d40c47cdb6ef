"""What the desk is handed of the CLIs, since `host` names none: the files that risk guards, and their readers."""

import posixpath
from collections.abc import Iterator
from pathlib import Path

from gateway.agents.declaration import Cli, Folder, Program, SettingsHooks
from gateway.agents.registry import CLIS, PROGRAMS
from host.desk.asks.records import Ask
from host.desk.risk import AgentPaths
from host.desk.sessions.agent_files import AgentFiles, FileStatus
from host.desk.sessions.records import Session
from host.desk.usage.readings import Reading

NO_FILES = AgentFiles()
LIMITS_PER_MODEL = {name: cli.limits_per_model for name, cli in CLIS.items()}


def agent_paths(user_home: Path) -> AgentPaths:
    def places(folder: Folder, file: str) -> tuple[str, str]:
        """Under its usual name anywhere, as a project may have such a folder too, and where a variable has moved it."""
        return Path(folder.default, folder.below, file).as_posix(), (folder.locate(user_home) / file).as_posix()

    settings: set[str] = set()
    credentials: set[str] = set()
    for program in PROGRAMS.values():
        settings.update(program.guarded_in_projects, *(places(*each) for each in _settings_files(program)))
        credentials.update(*(places(program.home, file) for file in program.credentials))
    return AgentPaths(frozenset(settings), frozenset(credentials), frozenset(f".{name}" for name in PROGRAMS))


def _settings_files(program: Program) -> Iterator[tuple[Folder, str]]:
    servers = program.servers
    yield from ((servers.folder or program.home, file) for file in (servers.file, *servers.other_files))
    yield from ((program.home, file) for file in program.guarded)
    if isinstance(program, Cli):
        yield from ((program.home, file) for file, _, _ in program.off_switches)
        # Where Andon has a file of its own, the CLI loads any other beside it.
        hooks = program.hooks
        yield program.home, hooks.file if isinstance(hooks, SettingsHooks) else posixpath.dirname(hooks.file)


class SessionFiles(AgentFiles):
    """Hands each session to its own CLI's reader."""

    def __init__(self) -> None:
        self._readers = {name: reader for name, cli in CLIS.items() if (reader := cli.session_files())}

    def status(self, session: Session) -> FileStatus | None:
        return self._readers.get(session.agent, NO_FILES).status(session)

    def title(self, session: Session) -> str | None:
        return self._readers.get(session.agent, NO_FILES).title(session)

    def activity(self, session: Session) -> str | None:
        return self._readers.get(session.agent, NO_FILES).activity(session)

    def usage(self, session: Session, since: float) -> Reading | None:
        return self._readers.get(session.agent, NO_FILES).usage(session, since)

    def results(self, ask: Ask) -> list[float]:
        return self._readers.get(ask.agent, NO_FILES).results(ask)
