import codecs
import json
import os
from typing import TYPE_CHECKING

from gateway.agents.command_lines import Grammar
from gateway.agents.declaration import Cli, Dialect, Folder, InputBox, ServerList, SettingsHooks, StatusLine, timeouts
from host.base.limits import WHILE_IT_WAITS_S

if TYPE_CHECKING:
    from gateway.agents.live import Desk, Live
    from host.desk.sessions.agent_files import AgentFiles


class Claude(Cli):
    title = "Claude Code"
    rank = 1
    npm_package = "@anthropic-ai/claude-code"
    grammar = Grammar(
        chores="accept-program agents attach auth auto-mode bridge daemon doctor gateway import install kill logs mcp"
        " plugin plugins project purge rc remote remote-control respawn rm sandbox self-hosted-agent-proxy"
        " self-hosted-runner setup-token stop sync ultrareview update upgrade",
        chore_flags="--background --bg --bg-pty-host --chrome-native-host --claude-in-chrome-mcp --daemon-worker"
        " --desktop --voice-call-helper",
        switches="--allow-account-switch --allow-dangerously-skip-permissions --ax-screen-reader --bare --brief"
        " --chrome --continue -c --dangerously-skip-permissions --disable-slash-commands"
        " --exclude-dynamic-system-prompt-sections --fork-session --forward-subagent-text --ide --include-hook-events"
        " --include-partial-messages --replay-user-messages --restricted --safe-mode --strict-mcp-config --tmux"
        " --verbose",
        lists="--add-dir --allowedTools --allowed-tools --betas --disallowedTools --disallowed-tools --file"
        " --mcp-config --tools",
        prompt_flags="--print -p",
    )
    spare = ("--bg-spare", "--bg-pty-host")  # with no spare ready, only its host marks the one that is started instead

    home = Folder("CLAUDE_CONFIG_DIR", ".claude")
    hooks = SettingsHooks(
        "settings.json",
        timeouts("SessionStart UserPromptSubmit PreToolUse PostToolUse PostToolUseFailure")
        | timeouts("Elicitation ElicitationResult Stop StopFailure SessionEnd")
        | timeouts("PermissionRequest", WHILE_IT_WAITS_S + 30),
        Dialect(marks=(codecs.BOM_UTF8, codecs.BOM_UTF16_LE)),
    )
    status_line = StatusLine(
        hooks.file,
        hooks.dialect,
        "quotas, context use or cost",
        (".claude/settings.local.json", ".claude/settings.json"),
    )
    if_silent = "start a new `claude` in a folder that it trusts; /hooks there lists what it loaded"
    off_switches = (("settings.json", "disableAllHooks", True),)
    servers = ServerList(
        ".claude.json",
        "mcpServers",
        {"type": "stdio"},
        Dialect(if_empty="start `claude` once, which restores it from its own backup"),
        folder=Folder(home.variable, ""),
    )
    guarded = ("settings.local.json", "hooks")
    guarded_in_projects = (".mcp.json",)
    credentials = (".credentials.json",)

    sign_variable = "CLAUDECODE"
    session_variable = "CLAUDE_CODE_SESSION_ID"
    other_variables = ("CLAUDE_CODE_CHILD_SESSION",)
    input_box: InputBox = InputBox(
        start="[❯>]\N{NO-BREAK SPACE}",  # with a plain space it is the list of agents, whose box starts a new one
        edge="─",
        busy=r"(^|·)\s+esc to interrupt( ·|$)",
        folded=r"\[(?:Pasted\stext|Image|\.\.\.Truncated\stext)\s#[^\]]*\]",
        scrolled=r"─+ ↑ \d+ more",
        shows_cursor=False,
        commands=r"exit|quit|:w?q!?|&.*",
        clear_key="C-c",
    )
    prompt_flag = "--"
    agmsg_type = "claude-code"

    def can_wake(self, session: str) -> bool:
        # The variables are inherited, so they may be those of another session that started this one.
        return bool(os.environ.get("CLAUDE_CODE_MESSAGING_SOCKET")) and os.environ.get(self.session_variable) == session

    def wake(self, session: str, note: str, timeout_s: float) -> bool:
        import socket

        frames = [
            {"type": "auth", "token": os.environ.get("CLAUDE_CODE_MESSAGING_TOKEN")},
            {"type": "user", "message": {"role": "user", "content": note}},
        ]
        with socket.socket(socket.AF_UNIX) as inbox:
            inbox.settimeout(timeout_s)
            inbox.connect(os.environ["CLAUDE_CODE_MESSAGING_SOCKET"])
            inbox.sendall("".join(json.dumps(frame) + "\n" for frame in frames).encode())
        return True

    def session_files(self) -> "AgentFiles":
        from gateway.agents.clis.claude.session_files import ClaudeFiles

        return ClaudeFiles()

    def live(self, desk: "Desk") -> "Live":
        from gateway.agents.clis.claude.prompting import HookStopper, SocketSender
        from gateway.agents.live import Live
        from gateway.agents.terminal.sender import TmuxSender

        tmux = TmuxSender(desk, self.input_box)
        return Live([SocketSender(desk, tmux), HookStopper(desk, tmux)])


CLI = Claude()
