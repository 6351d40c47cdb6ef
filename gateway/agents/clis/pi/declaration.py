from typing import TYPE_CHECKING

from gateway.agents.command_lines import Grammar
from gateway.agents.declaration import CALL_TIMEOUT_S, Cli, Folder, Script, ServerList

if TYPE_CHECKING:
    from gateway.agents.live import Desk, Live


class Pi(Cli):
    title = "Pi"
    rank = 4
    npm_package = "@earendil-works/pi-coding-agent"
    grammar = Grammar(
        chores="auth config install list mcp remove uninstall update",
        chore_flags="--export --list-models",
        options_may_lead=False,
    )

    home = Folder("PI_CODING_AGENT_DIR", ".pi/agent")
    hooks = Script("extensions/andon.ts", sources=("extension.js",))
    if_silent = "start a new `pi`, without --no-extensions"
    # By default Pi would let its model reach the tools only from a script.
    servers = ServerList("mcp.json", "mcpServers", {"exposure": "direct", "timeout": CALL_TIMEOUT_S})
    guarded = (".",)
    guarded_in_projects = (".pi/extensions", ".pi/settings.json", ".pi/mcp.json")

    limits_per_model = True
    sign_variable = "PI_CODING_AGENT"
    prompt_flag = ""

    def live(self, desk: "Desk") -> "Live":
        from gateway.agents import plugin_inbox

        return plugin_inbox.live(desk, self)


CLI = Pi()
