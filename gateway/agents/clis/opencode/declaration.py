from typing import TYPE_CHECKING

from gateway.agents.command_lines import Grammar
from gateway.agents.declaration import CALL_TIMEOUT_S, Cli, Dialect, Folder, Script, ServerList

if TYPE_CHECKING:
    from gateway.agents.live import Desk, Live


class OpenCode(Cli):
    title = "OpenCode"
    rank = 5
    npm_package = "opencode-ai"
    grammar = Grammar(
        chores="agent attach auth completion db debug export github/install import mcp models plug plugin providers"
        " session stats uninstall upgrade",
        chore_flags="--attach",
        switches="--auto --continue -c --fork --mdns --mini --print-logs --pure",
        lists="--cors",
    )

    home = Folder("XDG_CONFIG_HOME", ".config", "opencode")
    hooks = Script("plugins/andon.js", sources=("requests.js", "start.js", "prompts.js", "figures.js", "plugin.js"))
    if_silent = "start a new `opencode`, without --pure, and send it a prompt"
    servers = ServerList(
        "opencode.json",
        "mcp",
        {"type": "local", "timeout": CALL_TIMEOUT_S * 1000},
        Dialect(extras=("comment", "trailing_comma", "variable")),
        command_has_arguments=True,
        other_files=("opencode.jsonc",),
    )
    guarded = (".",)
    guarded_in_projects = (".opencode/plugin", ".opencode/plugins", "opencode.json", "opencode.jsonc")

    limits_per_model = True
    sign_variable = "OPENCODE"
    prompt_flag = "--prompt"

    def live(self, desk: "Desk") -> "Live":
        from gateway.agents import plugin_inbox

        return plugin_inbox.live(desk, self)


CLI = OpenCode()
