from typing import TYPE_CHECKING

from gateway.agents.command_lines import Grammar
from gateway.agents.declaration import (
    CALL_TIMEOUT_S,
    Cli,
    Dialect,
    Folder,
    InputBox,
    ServerList,
    SettingsHooks,
    timeouts,
)

if TYPE_CHECKING:
    from host.desk.sessions.agent_files import AgentFiles


class Gemini(Cli):
    title = "Gemini CLI"
    rank = 3
    npm_package = "@google/gemini-cli"
    grammar = Grammar(
        chores="extension extensions gemma hook hooks mcp models skill skills",
        chore_flags="--delete-session --list-extensions -l --list-models --list-sessions",
        switches="--accept-raw-output-risk --acp --debug -d --experimental-acp --raw-output --sandbox -s"
        " --screen-reader --skip-trust --yolo -y",
        lists="--admin-policy --allowed-mcp-server-names --allowed-tools --extensions -e --include-directories"
        " --policy",
    )

    home = Folder("GEMINI_CLI_HOME", "", ".gemini")
    hooks = SettingsHooks(
        "settings.json",
        timeouts("SessionStart BeforeAgent BeforeTool AfterTool Notification AfterAgent SessionEnd", 10_000),  # in ms
        Dialect(marks=(), extras=("comment",)),
    )
    if_silent = "start a new `gemini` in a folder that it trusts; /hooks there lists what it loaded"
    off_switches = (("settings.json", "hooksConfig.enabled", False),)
    servers = ServerList(hooks.file, "mcpServers", {"timeout": CALL_TIMEOUT_S * 1000}, hooks.dialect)
    guarded = ("policies",)
    credentials = ("oauth_creds.json",)

    limits_per_model = True
    sign_variable = "GEMINI_CLI"
    input_box = InputBox(
        start=r" [>*] ",  # a star in YOLO mode
        edge="[▄▀─]",
        busy=r"\(esc to cancel, \d",
        folded=r"\[Pasted\sText:[^\]]*\]",
        placeholder=r"Type your message or @path/to/file|Press 'Esc' for NORMAL mode\.",
        shows_cursor=False,
    )
    prompt_flag = "-i"

    def session_files(self) -> "AgentFiles":
        from gateway.agents.clis.gemini.session_files import GeminiFiles

        return GeminiFiles()


CLI = Gemini()
