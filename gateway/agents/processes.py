"""Tells an agent's process from any other, by its command line."""

import re
from collections.abc import Sequence

from gateway.agents.declaration import Cli
from gateway.agents.registry import CLIS

RUNTIMES = ("node", "nodejs", "bun")
RUNTIME_OPTIONS_WITH_A_VALUE = ("-r", "--require", "--import", "--loader")


def identify(name: str, cmdline: Sequence[str]) -> str | None:
    """Return the agent's name, or None for another program and for an agent's run that has no session of its own."""
    agent, arguments = _split(name, cmdline)
    if agent is None or not set(agent.shared_server).isdisjoint(arguments):
        return None
    return agent.name if agent.grammar.runs_a_session(arguments) else None


def is_spare(name: str, cmdline: Sequence[str]) -> bool:
    """Whether this was started ahead of need. It looks the same once it has a session, so only a hook can tell."""
    agent, arguments = _split(name, cmdline)
    return agent is not None and not set(agent.spare).isdisjoint(arguments)


def is_shared_server(name: str, cmdline: Sequence[str]) -> bool:
    """Whether this runs the hooks of several terminals' sessions. Its own ancestors then say nothing about a hook."""
    agent, arguments = _split(name, cmdline)
    return agent is not None and not set(agent.shared_server).isdisjoint(arguments)


def _split(name: str, cmdline: Sequence[str]) -> tuple[Cli | None, list[str]]:
    # The command line comes first: Node names each process "MainThread", and a CLI may run its own binary as `rg`.
    program, *arguments = [word for word in cmdline if word] or [name]
    if _stem(program) not in RUNTIMES:
        # A process may put its first option in its title, as in `NAME bg-spare --bg-spare`.
        title = f" {arguments[0].removeprefix('--')}" if arguments else ""
        return _by_program(program.removesuffix(title)), arguments
    script, *arguments = _from_script(arguments) or [""]
    return _by_program(script) or _by_package(script), arguments


def _stem(path: str) -> str:
    return re.split(r"[/\\]", path.strip())[-1].lower().removesuffix(".exe")


def _from_script(arguments: list[str]) -> list[str]:
    while arguments and arguments[0].startswith("-"):
        arguments = arguments[2 if arguments[0] in RUNTIME_OPTIONS_WITH_A_VALUE else 1 :]
    return arguments


def _by_program(path: str) -> Cli | None:
    # A CLI's own installer may name the binary after its version.
    versioned = re.search(r"/(\w+)/versions/[\d.]+$", path)
    return CLIS.get(versioned[1] if versioned else _stem(path))


def _by_package(script: str) -> Cli | None:
    package = script.replace("\\", "/").rpartition("node_modules/")[2]
    return next((cli for cli in CLIS.values() if cli.npm_package and package.startswith(f"{cli.npm_package}/")), None)
