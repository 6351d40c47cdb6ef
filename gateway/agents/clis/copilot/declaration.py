import sys
from typing import TYPE_CHECKING

from gateway.agents.command_lines import Grammar
from gateway.agents.declaration import (
    CALL_TIMEOUT_S,
    Cli,
    Dialect,
    Folder,
    HookFile,
    InputBox,
    ServerList,
    StatusLine,
    timeouts,
)
from host.base.limits import HOLD_TIMEOUT_S

if TYPE_CHECKING:
    from host.desk.sessions.agent_files import AgentFiles


def _hook_settings(bash: str, argv: list[str]) -> object:
    powershell = "& " + " ".join("'" + word.replace("'", "''") + "'" for word in argv)
    events = (
        timeouts("sessionStart userPromptSubmitted postToolUse postToolUseFailure notification")
        | timeouts("errorOccurred agentStop sessionEnd")
        | timeouts("permissionRequest", HOLD_TIMEOUT_S)
    )
    hooks = {}
    for event, timeout_s in events.items():
        lines = {"bash": f"{bash} --event {event}", "powershell": f"{powershell} --event {event}"}
        hooks[event] = [{"type": "command", **lines, "timeoutSec": timeout_s}]
    return {"version": 1, "hooks": hooks}


class Copilot(Cli):
    title = "Copilot CLI"
    rank = 6
    npm_package = "@github/copilot"
    grammar = Grammar(
        chores="app completion config help instruction login lsp mcp memories plugin sandbox sessions skill update"
        " version",
        switches="--acp --allow-all --allow-all-mcp-server-instructions --allow-all-paths --allow-all-tools"
        " --allow-all-urls --assisted-approval --autopilot --banner --continue --disable-builtin-mcps"
        " --disable-client-telemetry --disallow-temp-dir --enable-all-github-mcp-tools --enable-memory --experimental"
        " --fleet --plain-diff --plan --remote --remote-export --screen-reader --share-gist --silent -s --trust-folder"
        " --yolo",
        lists="--allow-tool --allow-url --available-tools --deny-tool --deny-url --excluded-tools --secret-env-vars",
    )

    home = Folder("COPILOT_HOME", ".copilot")
    hooks = HookFile("hooks/andon.json", _hook_settings)
    if_silent = "start a new `copilot` and send it a prompt"
    servers = ServerList(
        "mcp-config.json",
        "mcpServers",
        {"type": "local", "tools": ["*"], "timeout": CALL_TIMEOUT_S * 1000},
        Dialect(extras=("comment", "trailing_comma", "odd_space")),
    )
    if sys.platform != "win32":  # where cmd.exe runs it
        status_line = StatusLine(
            "settings.json",
            servers.dialect,
            "context use",
            old_key="status_line",
            off_switch="footer.showCustom",
            runs_paths=True,
        )
    guarded = ("config.json", "settings.json")
    guarded_in_projects = (".github/hooks",)

    sign_variable = "COPILOT_CLI"
    session_variable = "COPILOT_AGENT_SESSION_ID"
    input_box = InputBox(
        start="❯ ",
        edge="─",
        busy=r"^ [◉◎○●] .* esc (esc |to )?(edit|cancel|interrupt|stop)",
        folded=r"\[(?:Paste|Saved pasted)[^\]]*\]",
        commands=r"exit|quit|[&$].*",
        stop_key="C-c",  # Esc would have to be pressed twice
    )
    prompt_flag = "-i"

    def session_files(self) -> "AgentFiles":
        from gateway.agents.clis.copilot.session_files import CopilotFiles

        return CopilotFiles()


CLI = Copilot()
