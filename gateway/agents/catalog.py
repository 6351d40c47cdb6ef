"""One entry for each CLI. Its hook events are translated by the module of the same name in gateway.hooks."""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from gateway.agents import command_lines, dialects
from gateway.agents.installers import HookFile, Installer, Script, SettingsHooks
from gateway.hooks import MAX_HOLD_S

STATUS_TIMEOUT_S = 10
# The hook ends its own wait. This only has to outlast the longest that the owner may choose.
HOLD_TIMEOUT_S = MAX_HOLD_S + 30


@dataclass(frozen=True)
class Folder:
    """`$variable/below`, or `~/default/below` when the variable is not set."""

    variable: str
    default: str
    below: str = ""

    def locate(self, user_home: Path) -> Path:
        return Path(os.environ.get(self.variable) or user_home / self.default, self.below)


@dataclass(frozen=True)
class OffSwitch:
    """A setting with which the CLI runs no hooks."""

    file: str
    key: str
    value: bool


@dataclass(frozen=True)
class Agent:
    name: str
    title: str
    package: str
    grammar: command_lines.Grammar
    home: Folder
    installer: Installer
    if_silent: str
    off_switches: tuple[OffSwitch, ...] = ()
    shared_server: tuple[str, ...] = ()  # arguments that mark a server which runs the sessions of all its terminals
    spare: tuple[str, ...] = ()  # arguments that mark a process which is started ahead, and may be given a session

    def folder(self, user_home: Path) -> Path:
        return self.home.locate(user_home)

    def hooks_path(self, user_home: Path) -> Path:
        return self.folder(user_home) / self.installer.file

    def is_installed(self, user_home: Path) -> bool:
        # The folder counts too: an editor's extension or a shell alias runs a copy that is not on PATH.
        return bool(shutil.which(self.name)) or self.folder(user_home).is_dir()


def _each(events: str, timeout: int = STATUS_TIMEOUT_S) -> dict[str, int]:
    return dict.fromkeys(events.split(), timeout)


AGENTS = (
    Agent(
        "claude",
        "Claude Code",
        package="@anthropic-ai/claude-code",
        grammar=command_lines.CLAUDE,
        home=Folder("CLAUDE_CONFIG_DIR", ".claude"),
        installer=SettingsHooks(
            "settings.json",
            _each("SessionStart UserPromptSubmit PreToolUse PostToolUse PostToolUseFailure")
            | _each("Elicitation ElicitationResult Stop StopFailure SessionEnd")
            | _each("PermissionRequest", HOLD_TIMEOUT_S),
            dialects.CLAUDE_SETTINGS,
        ),
        if_silent="start a new `claude` in a folder that it trusts; /hooks there lists what it loaded",
        off_switches=(OffSwitch("settings.json", "disableAllHooks", True),),
        spare=("--bg-spare",),
    ),
    Agent(
        "codex",
        "Codex",
        package="@openai/codex",
        grammar=command_lines.CODEX,
        home=Folder("CODEX_HOME", ".codex"),
        installer=SettingsHooks(
            "hooks.json",
            _each("SessionStart UserPromptSubmit PreToolUse PostToolUse Stop")
            | _each("Interrupt SessionEnd", 3)  # the most that Codex accepts for these
            | _each("PermissionRequest", HOLD_TIMEOUT_S),
            dialects.CODEX_HOOKS,
        ),
        if_silent="start `codex` and trust Andon's hooks in /hooks; it skips them silently until then",
        off_switches=(
            OffSwitch("config.toml", "features.hooks", False),
            OffSwitch("config.toml", "features.codex_hooks", False),
        ),
        shared_server=("--managed-daemon", "pid-update-loop"),
    ),
    Agent(
        "gemini",
        "Gemini CLI",
        package="@google/gemini-cli",
        grammar=command_lines.GEMINI,
        home=Folder("GEMINI_CLI_HOME", "", ".gemini"),
        installer=SettingsHooks(
            "settings.json",
            _each(
                "SessionStart BeforeAgent BeforeTool AfterTool Notification AfterAgent SessionEnd",
                STATUS_TIMEOUT_S * 1000,
            ),
            dialects.GEMINI,
        ),
        if_silent="start a new `gemini` in a folder that it trusts; /hooks there lists what it loaded",
        off_switches=(OffSwitch("settings.json", "hooksConfig.enabled", False),),
    ),
    Agent(
        "pi",
        "Pi",
        package="@earendil-works/pi-coding-agent",
        grammar=command_lines.PI,
        home=Folder("PI_CODING_AGENT_DIR", ".pi/agent"),
        installer=Script("extensions/andon.ts", source="pi.js"),
        if_silent="start a new `pi`, without --no-extensions",
    ),
    Agent(
        "opencode",
        "OpenCode",
        package="opencode-ai",
        grammar=command_lines.OPENCODE,
        home=Folder("XDG_CONFIG_HOME", ".config", "opencode"),
        installer=Script("plugins/andon.js", source="opencode.js"),
        if_silent="start a new `opencode`, without --pure, and send it a prompt",
    ),
    Agent(
        "copilot",
        "Copilot CLI",
        package="@github/copilot",
        grammar=command_lines.COPILOT,
        home=Folder("COPILOT_HOME", ".copilot"),
        installer=HookFile(
            "hooks/andon.json",
            _each("sessionStart userPromptSubmitted postToolUse postToolUseFailure notification")
            | _each("errorOccurred agentStop sessionEnd")
            | _each("permissionRequest", HOLD_TIMEOUT_S),
        ),
        if_silent="start a new `copilot` and send it a prompt",
    ),
)
