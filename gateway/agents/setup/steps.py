"""All that `gateway setup` would do for some programs, in order."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

from gateway.agents.command import HookCommand
from gateway.agents.declaration import Cli, Program
from gateway.agents.setup import job_agents, settings_file
from gateway.agents.setup.changes import Change
from gateway.agents.setup.diagnosis import switched_off
from gateway.agents.setup.installers import plan_hooks, plan_hooks_undo
from gateway.agents.setup.registration import plan_server, plan_server_undo, plan_skill, plan_skill_undo, servers_path
from gateway.agents.setup.status_line import has_posix_shell, plan_status_line, plan_status_line_undo
from gateway.home import Home
from host.base.errors import AndonError

# From a file and what it holds once the earlier steps are done.
Planner = Callable[[Path, bytes | None], Change]


@dataclass
class Step:
    program: Program
    part: Literal["hooks", "status", "mcp", "skill", "agent"]
    path: Path
    change: Change | None = None
    outcome: Literal["unchanged", "installed", "removed", "declined", "failed"] = "unchanged"
    error: str | None = None
    next_step: str | None = None

    def fail(self, error: object) -> None:
        self.outcome, self.error = "failed", str(error)


def plan_steps(
    programs: Sequence[Program], user_home: Path, home: Home, *, undo: bool, mcp: bool, status_line: bool = True
) -> list[Step]:
    steps: list[Step] = []

    def add(step: Step, install: Planner, remove: Planner) -> None:
        earlier = [other for other in steps if other.path == step.path]
        steps.append(step)
        # A program's file is changed in all its parts or in none.
        if refusal := next((other.error for other in earlier if other.program is step.program), None):
            return step.fail(refusal)
        contents = [other.change.after for other in earlier if other.change]
        try:
            before = contents[-1] if contents else settings_file.read(step.path)
            change = (remove if undo else install)(step.path, before)
            step.change = change if change.after != before else None
        except AndonError as error:
            step.fail(error)

    for program in programs:
        if isinstance(program, Cli):
            step = Step(program, "hooks", program.hooks_path(user_home))
            add(step, partial(plan_hooks, program, home.root), partial(plan_hooks_undo, program))
            if status_line and (line := program.status_line) and (undo or has_posix_shell()):
                step = Step(program, "status", program.home.locate(user_home) / line.file)
                wrap = partial(plan_status_line, line, HookCommand.here(program.name, home.root))
                add(step, wrap, partial(plan_status_line_undo, line))
        if mcp:
            step = Step(program, "mcp", servers_path(program, user_home))
            add(step, partial(plan_server, program, home.root), partial(plan_server_undo, program))
            step = Step(program, "skill", program.home.locate(user_home) / "skills/andon/SKILL.md")
            add(step, plan_skill, plan_skill_undo)
    for program in programs:
        if agent := job_agents.agent_for(program, user_home, home.config, undo):
            step = Step(program, "agent", home.config)
            add(step, partial(job_agents.plan_agent, agent), partial(job_agents.plan_agent_undo, agent))
    return steps


def add_next_steps(steps: list[Step], user_home: Path) -> None:
    if added := [step for step in steps if (step.part, step.outcome) == ("agent", "installed")]:
        added[-1].next_step = "with `gateway serve` running, `gateway run` hands out jobs"
    for step in steps:
        if step.part == "hooks" and isinstance(cli := step.program, Cli):
            if step.outcome in ("installed", "unchanged") and (obstacle := switched_off(cli, user_home)):
                step.next_step = f"{obstacle}; remove that setting"
            elif step.outcome == "installed":
                step.next_step = cli.if_silent


def name_other_accounts(steps: list[Step], home: Home) -> None:
    """After an undo, which has seen only the account that the environment selects."""
    for step in steps:
        if step.part == "hooks" and (others := job_agents.other_accounts(step.program.name, home.config)):
            commands = (f"`{each} gateway setup --undo --only {step.program.name}`" for each in others)
            step.next_step = f"for its other accounts, run {' and '.join(commands)}"
