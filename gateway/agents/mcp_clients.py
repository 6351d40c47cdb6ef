"""One entry for each program that `gateway setup` introduces to the MCP server: where its list and its skills are."""

import shutil
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gateway.agents import dialects
from gateway.agents.catalog import AGENTS, Folder
from host.inputs import MAX_WAIT_S

# A call ends its own wait. The client's limit, which is often a minute by default, only has to outlast that.
CALL_TIMEOUT_S = MAX_WAIT_S + 60
START_TIMEOUT_S = 30


@dataclass(frozen=True)
class ServerList:
    """The table `key` of a file. `defaults` go into a new entry, and are then the owner's to change."""

    file: str
    key: str
    defaults: Mapping[str, Any] = field(default_factory=dict)
    command_has_arguments: bool = False
    folder: Folder | None = None
    dialect: dialects.Dialect = dialects.PLAIN
    other_files: tuple[str, ...] = ()  # beside `file`, which the CLI reads as well


@dataclass(frozen=True)
class McpClient:
    name: str
    title: str
    home: Folder
    servers: ServerList

    def skill_path(self, user_home: Path) -> Path:
        return self.home.locate(user_home) / "skills" / "andon" / "SKILL.md"

    def servers_path(self, user_home: Path) -> Path:
        return (self.servers.folder or self.home).locate(user_home) / self.servers.file

    def is_installed(self, user_home: Path) -> bool:
        return bool(shutil.which(self.name)) or self.home.locate(user_home).is_dir()


_LISTS = {
    "claude": ServerList(
        ".claude.json",
        "mcpServers",
        {"type": "stdio"},
        folder=Folder("CLAUDE_CONFIG_DIR", ""),
        dialect=dialects.CLAUDE_STATE,
    ),
    "codex": ServerList(
        "config.toml",
        "mcp_servers",
        {"startup_timeout_sec": START_TIMEOUT_S, "tool_timeout_sec": CALL_TIMEOUT_S},
        dialect=dialects.ONLY_UTF8,
    ),
    "gemini": ServerList("settings.json", "mcpServers", {"timeout": CALL_TIMEOUT_S * 1000}, dialect=dialects.GEMINI),
    # By default Pi would let its model reach the tools only from a script.
    "pi": ServerList("mcp.json", "mcpServers", {"exposure": "direct", "timeout": CALL_TIMEOUT_S}),
    "opencode": ServerList(
        "opencode.json",
        "mcp",
        {"type": "local", "timeout": CALL_TIMEOUT_S * 1000},
        command_has_arguments=True,
        dialect=dialects.OPENCODE,
        other_files=("opencode.jsonc",),
    ),
    "copilot": ServerList(
        "mcp-config.json",
        "mcpServers",
        {"type": "local", "tools": ["*"], "timeout": CALL_TIMEOUT_S * 1000},
        dialect=dialects.COPILOT,
    ),
}
CLIENTS = (
    *(McpClient(agent.name, agent.title, agent.home, _LISTS[agent.name]) for agent in AGENTS),
    McpClient(
        "hermes",
        "Hermes",
        Folder("HERMES_HOME", ".hermes"),
        ServerList("config.yaml", "mcp_servers", {"timeout": CALL_TIMEOUT_S}, dialect=dialects.ONLY_UTF8),
    ),
)
