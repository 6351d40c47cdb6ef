"""Whether each CLI is set up to report here. Only the gateway can tell whether one ever has."""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from gateway.agents.command import HookCommand
from gateway.agents.declaration import Cli, Program, StatusLine
from gateway.agents.registry import CLIS
from gateway.agents.setup import installers, settings_file, status_line
from gateway.agents.setup.document import ABSENT, Document
from host.base.errors import AndonError


@dataclass(frozen=True)
class SetupCheck:
    agent: str
    installed: bool
    configured: bool
    problem: str | None
    fix: str | None
    if_silent: str


def checks(user_home: Path, gateway_home: Path) -> list[SetupCheck]:
    return [_check(agent, user_home, gateway_home) for agent in CLIS.values()]


def is_installed(program: Program, user_home: Path) -> bool:
    # The folder counts too: an editor's extension or a shell alias runs a copy that is not on PATH.
    return bool(shutil.which(program.name)) or program.home.locate(user_home).is_dir()


def _check(agent: Cli, user_home: Path, gateway_home: Path) -> SetupCheck:
    path = agent.hooks_path(user_home)
    installed = is_installed(agent, user_home)
    run_setup = f"run `gateway setup --only {agent.name}`"

    def result(configured: bool, problem: str | None = None, fix: str = run_setup) -> SetupCheck:
        return SetupCheck(agent.name, installed, configured, problem, problem and fix, agent.if_silent)

    try:
        content = settings_file.read(path)
        commands = installers.commands(agent, path, content)
        command = commands[0] if commands else HookCommand.here(agent.name, gateway_home)
        wanted = installers.add(agent, path, content, command)
    except AndonError as error:
        problem, _, fix = str(error).rpartition("; ")
        return result(False, problem, f"{fix}, then {run_setup}")
    if not commands:
        return result(False, f"{path} has no hooks of Andon's" if installed else None)
    for command in commands:
        if not shutil.which(command.python):
            return result(True, f"the hooks in {path} run {command.python}, which is missing")
        if Path(command.home).resolve() != gateway_home.resolve():
            return result(True, f"the hooks in {path} report to another gateway, in {command.home}")
    if wanted != content:
        return result(True, f"the hooks in {path} are incomplete or out of date")
    return result(True, switched_off(agent, user_home), "remove that setting")


def status_line_obstacles(
    agent: Cli, user_home: Path, gateway_home: Path, projects: Iterable[Path]
) -> Iterator[tuple[str, str]]:
    """Each reason why no figures come from its status line, and the fix."""
    if not (line := agent.status_line):
        return
    path, loss = agent.home.locate(user_home) / line.file, f"so it reports no {line.tells}"
    with suppress(AndonError):  # the CLI reports the faults in its own file
        document = Document(path, settings_file.read(path))
        if not _is_wrapped(document, line, gateway_home):
            yield f"{path} does not pass it to this gateway, {loss}", f"run `gateway setup --only {agent.name}`"
        elif line.off_switch and document.get(*line.off_switch.split(".")) is False:
            yield f"{line.off_switch} is false in {path}, {loss}", "remove that setting"
    for project in sorted(set(projects) - {user_home}):
        for file in (project / name for name in line.project_files):
            with suppress(AndonError):
                document = Document(file, settings_file.read(file))
                if document.get(status_line.KEY, "command") is ABSENT:
                    continue
                if not _is_wrapped(document, line, gateway_home):
                    fix = f"copy the {status_line.KEY} of {path} into {project / line.project_files[0]}"
                    yield f"{file} sets another, {loss} in that project", fix
                break


def _is_wrapped(document: Document, line: StatusLine, gateway_home: Path) -> bool:
    command = status_line.our_command(document, line)
    return bool(command and shutil.which(command.python) and Path(command.home).resolve() == gateway_home.resolve())


def switched_off(agent: Cli, user_home: Path) -> str | None:
    """Name the setting that keeps this CLI from running any hook, if there is one."""
    for file, key, value in agent.off_switches:
        path = agent.home.locate(user_home) / file
        with suppress(AndonError):  # the CLI reports the faults in its own file
            if Document(path, settings_file.read(path)).get(*key.split(".")) is value:
                return f"{key} is {str(value).lower()} in {path}, so no hook runs"
    return None
