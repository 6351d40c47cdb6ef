"""Scripted agents. No model runs and no tool is carried out, but each event goes through the real hook."""

import json
import subprocess
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gateway.demo.scratch import ScratchGateway
from host.replies.desk import ListedSession

CLI = "claude"
HOOK = ("hook", CLI)


@dataclass
class ScriptedAgent:
    gateway: ScratchGateway
    project: Path
    _hook: subprocess.Popen[str] | None = field(default=None, init=False)

    def __post_init__(self) -> None:
        (self.project / ".git").mkdir(parents=True)
        (self.project / ".git" / "HEAD").write_text("ref: refs/heads/scripted\n")

    def tell(self, event: str, **fields: Any) -> None:
        self.gateway.run(*HOOK, stdin=self._payload(event, fields))

    def draw_status_line(self, **fields: Any) -> None:
        self.gateway.run(
            "status-line", CLI, "--home", str(self.gateway.home.root), stdin=self._payload("Status", fields)
        )

    def ask(self, tool: str, **tool_input: object) -> None:
        self._hook = self.gateway.spawn(*HOOK)
        assert self._hook.stdin
        with self._hook.stdin as stdin:
            stdin.write(self._payload("PermissionRequest", {"tool_name": tool, "tool_input": tool_input}))

    @property
    def listed(self) -> ListedSession:
        """As the owner sees it."""
        return next(each for each in self.gateway.client.sessions() if each["project"] == self.project.name)

    def decision(self) -> str | None:
        """None while the hook waits; then what it printed for the agent."""
        if not self._hook or self._hook.poll() is None:
            return None
        assert self._hook.stdout
        with self._hook.stdout as stdout:
            reply, self._hook = stdout.read(), None
        return str(json.loads(reply)["hookSpecificOutput"]["decision"]["behavior"]) if reply else "no decision"

    def close(self) -> None:
        if self._hook:
            self._hook.kill()
            self._hook.wait()

    def _payload(self, event: str, fields: dict[str, Any]) -> str:
        session = f"scripted-{self.project.name}"
        return json.dumps({"session_id": session, "cwd": str(self.project), "hook_event_name": event, **fields})
