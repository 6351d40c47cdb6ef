"""The subagents and commands that an agent ran in the background, as its stream tells of them."""

from dataclasses import dataclass, field


@dataclass
class Tasks:
    # By id, with their names.
    subagents: dict[str, str] = field(default_factory=dict)
    commands: dict[str, str] = field(default_factory=dict)
    # Sentences on those that ended badly since the agent's last tool call. With a later call it has seen to them.
    losses: list[str] = field(default_factory=list)

    def end(self, task: str) -> str | None:
        """Its name, if it was running."""
        if task in self.subagents:
            return f"the subagent “{self.subagents.pop(task)}”"
        return f"the background command “{self.commands.pop(task)}”" if task in self.commands else None

    def lose(self, task: str, how: str) -> None:
        if name := self.end(task):
            self.losses.append(f"{name} {how}")
