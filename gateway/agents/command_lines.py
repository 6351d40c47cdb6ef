"""What each CLI's arguments say about its process: whether it runs a session, or only does a chore."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile

NO_SESSION_FLAGS = "--version -v -V --help -h"


@dataclass(frozen=True)
class Grammar:
    """Each field is a list with spaces between its words.

    An option that is not listed is taken to have a value. So a new one may hide a chore, but never a session.
    """

    chores: str  # subcommands that run no session; a slash joins one to its own subcommand
    chore_flags: str = ""
    switches: str = ""  # options with no value
    lists: str = ""  # options that take every word up to the next option
    prompt_flags: str = ""  # with these, any word is a prompt
    options_may_lead: bool = True  # whether a subcommand still is one after an option

    def runs_a_session(self, arguments: Sequence[str]) -> bool:
        arguments = list(takewhile(lambda word: word != "--", arguments))
        flags = {word.partition("=")[0] for word in arguments}
        if flags.intersection(f"{NO_SESSION_FLAGS} {self.chore_flags}".split()):
            return False
        if flags.intersection(self.prompt_flags.split()):
            return True
        words = self._words(arguments) if self.options_may_lead else arguments
        return not any(words[: chore.count("/") + 1] == chore.split("/") for chore in self.chores.split())

    def _words(self, arguments: list[str]) -> list[str]:
        """Those that are neither an option nor an option's value."""
        words, option = [], ""
        for word in arguments:
            if word.startswith("-"):
                has_its_value = "=" in word or word.startswith("--no-") or word in self.switches.split()
                option = "" if has_its_value else word
            elif not option:
                words.append(word)
            elif option not in self.lists.split():
                option = ""
        return words


CLAUDE = Grammar(
    chores="accept-program agents attach auth auto-mode bridge daemon doctor gateway import install kill logs mcp"
    " plugin plugins project purge rc remote remote-control respawn rm sandbox self-hosted-agent-proxy"
    " self-hosted-runner setup-token stop sync ultrareview update upgrade",
    chore_flags="--background --bg --bg-pty-host --chrome-native-host --claude-in-chrome-mcp --daemon-worker --desktop"
    " --voice-call-helper",
    switches="--allow-account-switch --allow-dangerously-skip-permissions --ax-screen-reader --bare --brief --chrome"
    " --continue -c --dangerously-skip-permissions --disable-slash-commands --exclude-dynamic-system-prompt-sections"
    " --fork-session --forward-subagent-text --ide --include-hook-events --include-partial-messages"
    " --replay-user-messages --restricted --safe-mode --strict-mcp-config --tmux --verbose",
    lists="--add-dir --allowedTools --allowed-tools --betas --disallowedTools --disallowed-tools --file --mcp-config"
    " --tools",
    prompt_flags="--print -p",
)
CODEX = Grammar(
    chores="agents app-server/daemon app-server/generate-json-schema app-server/generate-ts app-server/help"
    " app-server/proxy archive completion debug delete doctor exec-server execpolicy features help login logout mcp"
    " migrate-nfs-db migrate-rollouts plugin queue remote-control responses-api-proxy sandbox tcp-tunnel unarchive"
    " update",
    chore_flags="--codex-run-as-apply-patch --codex-run-as-arg0-exec-helper --codex-run-as-fs-helper"
    " --codex-run-as-process-setup --codex-run-as-sandbox-launcher",
    switches="--approve-for-me --cloud --dangerously-bypass-approvals-and-sandbox --dangerously-bypass-hook-trust"
    " --full-auto --oss --search --strict-config --worktree --yolo",
    lists="--image -i",
)
GEMINI = Grammar(
    chores="extension extensions gemma hook hooks mcp models skill skills",
    chore_flags="--delete-session --list-extensions -l --list-models --list-sessions",
    switches="--accept-raw-output-risk --acp --debug -d --experimental-acp --raw-output --sandbox -s --screen-reader"
    " --skip-trust --yolo -y",
    lists="--admin-policy --allowed-mcp-server-names --allowed-tools --extensions -e --include-directories --policy",
)
PI = Grammar(
    chores="auth config install list mcp remove uninstall update",
    chore_flags="--export --list-models",
    options_may_lead=False,
)
OPENCODE = Grammar(
    chores="agent attach auth completion db debug export github/install import mcp models plug plugin providers session"
    " stats uninstall upgrade",
    chore_flags="--attach",
    switches="--auto --continue -c --fork --mdns --mini --print-logs --pure",
    lists="--cors",
)
COPILOT = Grammar(
    chores="app completion config help instruction login lsp mcp memories plugin sandbox sessions skill update version",
    switches="--acp --allow-all --allow-all-mcp-server-instructions --allow-all-paths --allow-all-tools"
    " --allow-all-urls --assisted-approval --autopilot --banner --continue --disable-builtin-mcps"
    " --disable-client-telemetry --disallow-temp-dir --enable-all-github-mcp-tools --enable-memory --experimental"
    " --fleet --plain-diff --plan --remote --remote-export --screen-reader --share-gist --silent -s --trust-folder"
    " --yolo",
    lists="--allow-tool --allow-url --available-tools --deny-tool --deny-url --excluded-tools --secret-env-vars",
)
