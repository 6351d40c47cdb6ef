from typing import TYPE_CHECKING

from gateway.agents.command_lines import Grammar
from gateway.agents.declaration import (
    CALL_TIMEOUT_S,
    Cli,
    Dialect,
    Folder,
    InputBox,
    LiveCheck,
    ServerList,
    SettingsHooks,
    timeouts,
)
from host.base.limits import HOLD_TIMEOUT_S

if TYPE_CHECKING:
    from gateway.agents.live import Desk, Live
    from host.desk.sessions.agent_files import AgentFiles


class Codex(Cli):
    title = "Codex"
    rank = 2
    npm_package = "@openai/codex"
    grammar = Grammar(
        chores="agents app-server/daemon app-server/generate-json-schema app-server/generate-ts app-server/help"
        " app-server/proxy archive completion debug delete doctor exec-server execpolicy features help login logout"
        " mcp migrate-nfs-db migrate-rollouts plugin queue remote-control responses-api-proxy sandbox tcp-tunnel"
        " unarchive update",
        chore_flags="--codex-run-as-apply-patch --codex-run-as-arg0-exec-helper --codex-run-as-fs-helper"
        " --codex-run-as-process-setup --codex-run-as-sandbox-launcher",
        switches="--approve-for-me --cloud --dangerously-bypass-approvals-and-sandbox --dangerously-bypass-hook-trust"
        " --full-auto --oss --search --strict-config --worktree --yolo",
        lists="--image -i",
    )
    shared_server = ("--managed-daemon", "pid-update-loop")

    home = Folder("CODEX_HOME", ".codex")
    hooks = SettingsHooks(
        "hooks.json",
        timeouts("SessionStart UserPromptSubmit PreToolUse PostToolUse Stop")
        | timeouts("Interrupt SessionEnd", 3)  # the most that Codex accepts for these
        | timeouts("PermissionRequest", HOLD_TIMEOUT_S),
        Dialect(marks=(), stray_bytes=False, exact_keys=("description", "hooks")),
    )
    if_silent = "start `codex` and trust Andon's hooks in /hooks; it skips them silently until then"
    off_switches = (("config.toml", "features.hooks", False), ("config.toml", "features.codex_hooks", False))
    servers = ServerList(
        "config.toml",
        "mcp_servers",
        {"startup_timeout_sec": 30, "tool_timeout_sec": CALL_TIMEOUT_S},
        Dialect(stray_bytes=False),
    )
    guarded = ("rules",)
    credentials = ("auth.json",)

    sign_variable = session_variable = "CODEX_THREAD_ID"
    input_box = InputBox(
        start="[›»] ",
        edge="─|$",  # it is shaded instead where it knows the terminal's colours
        busy=r"\(\d[^()]* • esc to interrupt\)",
        folded=r"\[(?:Pasted\sContent|Image)\s[^\]]*\]",
    )
    prompt_flag = "--"

    def peer_arguments(self, commons: str) -> list[str]:
        # Its shared server would use another terminal's environment, and its sandbox must reach team.db.
        return ["--no-daemon", "--add-dir", commons]

    def can_wake(self, session: str) -> bool:
        return True

    def wake(self, session: str, note: str, timeout_s: float) -> bool:
        import subprocess

        command = [self.name, "queue", "--thread", session, "--message", note]
        return subprocess.run(command, timeout=timeout_s).returncode == 0

    def session_files(self) -> "AgentFiles":
        from gateway.agents.clis.codex.rollout import CodexFiles

        return CodexFiles()

    def live(self, desk: "Desk") -> "Live":
        from gateway.agents.clis.codex.link import Link
        from gateway.agents.clis.codex.sender import DaemonSender
        from gateway.agents.live import Live

        link = Link(desk)
        return Live([DaemonSender(link)], {"Codex's daemon": link.run})

    def live_checks(self, gateway_home: str) -> list[LiveCheck]:
        from gateway.agents.clis.codex.diagnosis import checks

        return list(checks(gateway_home))


CLI = Codex()
