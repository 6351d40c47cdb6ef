"""Whether each CLI is set up to report here. Only the gateway can tell whether one ever has."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from gateway.agents import settings_file
from gateway.agents.catalog import AGENTS, Agent, OffSwitch
from gateway.agents.command import HookCommand
from gateway.agents.document import Document
from host.errors import AndonError


@dataclass(frozen=True)
class Check:
    agent: str
    installed: bool
    configured: bool
    problem: str | None
    fix: str | None
    if_silent: str


def checks(user_home: Path, gateway_home: Path) -> list[Check]:
    return [_check(agent, user_home, gateway_home) for agent in AGENTS]


def _check(agent: Agent, user_home: Path, gateway_home: Path) -> Check:
    path = agent.hooks_path(user_home)
    installed = agent.is_installed(user_home)
    run_setup = f"run `gateway setup --only {agent.name}`"

    def result(configured: bool, problem: str | None = None, fix: str | None = None) -> Check:
        return Check(agent.name, installed, configured, problem, fix, agent.if_silent)

    try:
        content = settings_file.read(path)
        commands = agent.installer.commands(path, content)
        wanted = agent.installer.add(
            path, content, commands[0] if commands else HookCommand.here(agent.name, gateway_home)
        )
    except AndonError as error:
        problem, _, fix = str(error).rpartition("; ")
        return result(False, problem, f"{fix}, then {run_setup}")
    if not commands:
        return result(False, f"{path} has no hooks of Andon's", run_setup) if installed else result(False)
    for command in commands:
        if fault := _misdirection(command, gateway_home):
            return result(True, f"the hooks in {path} {fault}", run_setup)
    if wanted != content:
        return result(True, f"the hooks in {path} are incomplete or out of date", run_setup)
    if obstacle := switched_off(agent, user_home):
        return result(True, obstacle, "remove that setting")
    return result(True)


def _misdirection(command: HookCommand, gateway_home: Path) -> str | None:
    if not shutil.which(command.python):
        return f"run {command.python}, which is missing"
    if Path(command.home).resolve() != gateway_home.resolve():
        return f"report to another gateway, in {command.home}"
    return None


def switched_off(agent: Agent, user_home: Path) -> str | None:
    """Name the setting that keeps this CLI from running any hook, if there is one."""
    for switch in agent.off_switches:
        path = agent.folder(user_home) / switch.file
        if _is_set(switch, path):
            return f"{switch.key} is {str(switch.value).lower()} in {path}, so no hook runs"
    return None


def _is_set(switch: OffSwitch, path: Path) -> bool:
    try:
        return Document(path, settings_file.read(path)).get(*switch.key.split(".")) is switch.value
    except AndonError:
        return False  # the CLI reports the faults in its own file
