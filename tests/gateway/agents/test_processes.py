import pytest

from gateway.agents.processes import identify, is_shared_server

CODEX_SERVER = ["/home/u/.codex/packages/bin/codex", "app-server", "--listen", "unix://", "--managed-daemon"]


@pytest.mark.parametrize(
    ("name", "cmdline", "agent"),
    [
        ("claude", ["claude", "--permission-mode", "manual", "fix mcp"], "claude"),
        ("claude", ["claude", "-p", "mcp"], "claude"),
        ("2.1.358", ["/home/u/.local/share/claude/versions/2.1.358"], "claude"),
        ("claude.exe", ["C:\\npm\\claude.exe", "--resume"], "claude"),
        ("claude", [], "claude"),
        ("claude", ["claude", "logs are too noisy"], "claude"),
        ("claude", ["claude", "--resume", "agents"], "claude"),
        ("claude", ["claude", "--add-dir", "src", "logs"], "claude"),
        ("claude", ["claude", "--an-option-of-next-year", "daemon"], "claude"),
        ("claude", ["claude", "-p", "--", "--help"], "claude"),
        ("claude.exe", ["claude bg-spare", "--bg-spare", "/tmp/cc/spare/1.claim.sock"], "claude"),
        ("codex", ["codex", "-c", "a=b", "resume", "--last"], "codex"),
        ("codex", ["codex", "--profile", "sandbox", "fork"], "codex"),
        ("codex", ["codex", "exec", "update"], "codex"),
        ("codex", ["codex", "app-server"], "codex"),
        ("codex", ["codex", "review"], "codex"),
        ("gemini", ["gemini", "-i", "models"], "gemini"),
        ("pi", ["pi", "--offline", "list"], "pi"),
        ("opencode", ["opencode", "--agent", "debug"], "opencode"),
        ("opencode", ["opencode", "github", "run"], "opencode"),
        ("opencode", ["opencode", "serve"], "opencode"),
        ("copilot", ["copilot", "-p", "help"], "copilot"),
        ("copilot", ["copilot", "init"], "copilot"),
        ("node", ["node", "/usr/lib/node_modules/@anthropic-ai/claude-code/cli.js"], "claude"),
        ("node", ["node", "/usr/local/bin/codex", "exec", "-"], "codex"),
        ("codex", ["/n/vendor/x86_64-unknown-linux-musl/bin/codex"], "codex"),
        ("MainThread", ["/opt/bin/node", "--max-old-space-size=12051", "/n/.bin/gemini", "-i", "hi"], "gemini"),
        ("node.exe", ["node.exe", "C:\\npm\\node_modules\\@google\\gemini-cli\\bundle\\gemini.js"], "gemini"),
        ("pi", ["pi", "", ""], "pi"),
        ("opencode", ["opencode", "run", "hi"], "opencode"),
        ("MainThread", ["/n/node_modules/@github/copilot-linux-x64/copilot", "-i", "hi"], "copilot"),
    ],
)
def test_an_agent_is_known_however_it_was_launched(name, cmdline, agent):
    assert identify(name, cmdline) == agent
    assert not is_shared_server(name, cmdline)


@pytest.mark.parametrize(
    ("name", "cmdline"),
    [
        ("vim", ["vim", "claude"]),
        ("sh", ["sh", "-c", "claude"]),
        ("python", ["python", "-EP", "-m", "gateway", "hook", "claude"]),
        ("claude", ["claude", "--version"]),
        ("claude", ["claude", "mcp", "serve"]),
        ("claude", ["claude", "agents"]),
        ("claude", ["claude", "attach", "1883ba87"]),
        ("claude", ["claude", "logs", "1883ba87"]),
        ("claude.exe", ["/n/bin/claude.exe", "daemon", "run", "--origin", "transient"]),
        ("claude", ["claude", "--model", "opus", "--dangerously-skip-permissions", "agents"]),
        ("claude", ["claude", "--add-dir=src", "agents"]),
        ("claude", ["claude", "--permission-mode", "manual", "--bg", "fix the cart"]),
        ("claude", ["claude", "remote-control"]),
        ("claude.exe", ["claude bg-pty-host", "--bg-pty-host", "1.pty.sock", "200", "50", "--", "/n/claude.exe"]),
        ("Claude Helper", ["/Applications/Claude.app/Claude Helper", "--type=renderer"]),
        ("codex", ["codex", "-c", "a=b", "--search", "mcp", "list"]),
        ("codex", ["codex", "app-server", "proxy"]),
        ("gemini", ["gemini", "-d", "models"]),
        ("gemini", ["gemini", "-m", "flash", "--list-sessions"]),
        ("pi", ["pi", "mcp", "list"]),
        ("opencode", ["opencode", "--print-logs", "attach", "http://127.0.0.1:4096"]),
        ("opencode", ["opencode", "run", "--attach=http://127.0.0.1:4096", "hi"]),
        ("copilot", ["copilot", "--no-color", "sessions"]),
        ("claude", ["rg", "--files"]),
        ("node", ["node", "/usr/local/bin/codex", "login"]),
        ("node", ["node", "build.js", "gemini"]),
        ("node", ["node", "pi.js"]),
        ("node", ["node", "/n/node_modules/@google/gemini-cli/node_modules/other/index.js"]),
        ("node", ["node"]),
        ("codex-linux-sandbox", ["codex-linux-sandbox", "--", "ls"]),
        ("", []),
    ],
)
def test_a_mention_or_a_helper_is_no_session(name, cmdline):
    assert identify(name, cmdline) is None


def test_codex_s_shared_server_is_no_session_of_its_own():
    assert identify("codex", CODEX_SERVER) is None
    assert is_shared_server("codex", CODEX_SERVER)
