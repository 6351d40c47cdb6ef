"""How each CLI is pointed at the scripted model, with its telemetry and updates off."""

import json
import shlex
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from tests.real_agents.model_server import API_KEY

PROMPT = "Do the scripted task"
NO_CREDIT = (400, {"type": "invalid_request_error", "message": "Your credit balance is too low to access the API."})
# Without the header, the CLIs retry for a minute.
NO_QUOTA = (
    429,
    {"type": "insufficient_quota", "code": "insufficient_quota", "message": "You exceeded your current quota."},
    {"Retry-After": "1", "Retry-After-Ms": "10"},
)
ADD_FILE = "*** Begin Patch\n*** Add File: {}\n+hello\n*** End Patch"
RESETS_AT = int(time.time()) // 60 * 60 + 2 * 3600


@dataclass
class Profile:
    headless: list
    interactive: list
    files: dict
    env: dict
    shell_call: Callable  # a command -> the tool call that runs it, and needs a person's consent where the CLI asks
    write_call: Callable  # a path -> the tool call that creates that file
    out_of_quota: tuple  # how its API says so: a status, an error and headers
    background_call: Callable  # a command -> the tool call that runs it in the background, in the CLI's own way
    agent: dict = field(default_factory=dict)  # its table in gateway.toml, but for `driver`


def detached(command):
    return f"nohup sh -c {shlex.quote(command)} > background.log 2>&1 &"


def claude(url, project):
    state = {
        "hasCompletedOnboarding": True,
        "theme": "dark",
        "customApiKeyResponses": {"approved": [API_KEY], "rejected": []},
        "projects": {str(project): {"hasTrustDialogAccepted": True}},
    }
    return Profile(
        ["claude", "--permission-mode", "manual", "-p", PROMPT],
        ["claude", "--permission-mode", "manual", PROMPT],
        {".claude.json": json.dumps(state)},
        {
            "ANTHROPIC_BASE_URL": url,
            "ANTHROPIC_API_KEY": API_KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_MAX_RETRIES": "0",
            "DISABLE_AUTOUPDATER": "1",
            "DISABLE_TELEMETRY": "1",
        },
        lambda command: ("Bash", {"command": command}),
        lambda path: ("Write", {"file_path": path, "content": "hello\n"}),
        NO_CREDIT,
        lambda command: ("Bash", {"command": command, "run_in_background": True}),
    )


def codex(url, project):
    config = f"""\
model = "scripted"
model_provider = "scripted"
check_for_update_on_startup = false
[analytics]
enabled = false
[features]
plugins = false
daemon_auto_start = false
# Its sandbox puts a .git in each folder that it may write. Other tests' CLIs would take one in /tmp for their own.
[sandbox_workspace_write]
exclude_slash_tmp = true
[model_providers.scripted]
name = "scripted"
base_url = "{url}/v1"
env_key = "SCRIPTED_KEY"
wire_api = "responses"
[projects.{json.dumps(str(project))}]
trust_level = "trusted"
"""
    escalation = {"sandbox_permissions": "require_escalated", "justification": "May I?"}
    return Profile(
        ["codex", "exec", "--skip-git-repo-check", "--sandbox", "read-only", PROMPT],
        ["codex", "--sandbox", "read-only", "-a", "on-request", PROMPT],
        {".codex/config.toml": config},
        {"SCRIPTED_KEY": API_KEY},
        lambda command: ("exec_command", {"cmd": command, **escalation}),
        lambda path: ("exec_command", {"cmd": f"apply_patch <<'E'\n{ADD_FILE.format(path)}\nE"}),
        (429, {"type": "usage_limit_reached", "plan_type": "plus", "resets_at": RESETS_AT}),
        lambda command: ("exec_command", {"cmd": command, "yield_time_ms": 250}),
    )


def gemini(url, project):
    settings = {
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "privacy": {"usageStatisticsEnabled": False},
        "telemetry": {"enabled": False},
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    }
    daily = {"@type": "type.googleapis.com/google.rpc.QuotaFailure", "violations": [{"quotaId": "RequestsPerDay"}]}
    return Profile(
        ["gemini", "-m", "gemini-2.5-pro", "-p", PROMPT],
        ["gemini", "-m", "gemini-2.5-pro", "-i", PROMPT],
        {".gemini/settings.json": json.dumps(settings)},
        {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": API_KEY, "GEMINI_CLI_TRUST_WORKSPACE": "true"},
        lambda command: ("run_shell_command", {"command": command}),
        lambda path: ("write_file", {"file_path": path, "content": "hello\n"}),
        (429, {"code": 429, "message": "You exceeded your current quota.", "details": [daily]}),
        lambda command: ("run_shell_command", {"command": command, "is_background": True}),
        {"model": "gemini-2.5-pro"},
    )


def pi(url, project):
    provider = {"baseUrl": url, "api": "anthropic-messages", "apiKey": API_KEY, "models": [{"id": "scripted"}]}
    command = ["pi", "--provider", "scripted", "--model", "scripted"]
    return Profile(
        [*command, "-p", PROMPT],
        [*command, PROMPT],
        {".pi/agent/models.json": json.dumps({"providers": {"scripted": provider}})},
        {"PI_OFFLINE": "1", "PI_TELEMETRY": "0"},
        lambda command: ("bash", {"command": command}),
        lambda path: ("write", {"path": path, "content": "hello\n"}),
        NO_CREDIT,
        lambda command: ("bash", {"command": detached(command)}),
        {"model": "scripted/scripted"},
    )


def opencode(url, project):
    options = {"baseURL": f"{url}/v1", "apiKey": API_KEY}
    config = {
        "model": "scripted/scripted",
        "share": "disabled",
        "autoupdate": False,
        "provider": {"scripted": {"npm": "@ai-sdk/openai-compatible", "options": options, "models": {"scripted": {}}}},
        "permission": {"edit": "ask", "bash": "ask"},
    }
    switches = ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")
    # Half of a short run would go into reading its catalogue of providers, none of which is used here.
    catalogue = {"OPENCODE_MODELS_PATH": str(project.with_name("no-models.json"))}
    return Profile(
        ["opencode", "run", PROMPT],
        ["opencode", "--prompt", PROMPT],
        {".config/opencode/opencode.json": json.dumps(config), "no-models.json": "{}"},
        {f"OPENCODE_DISABLE_{switch}": "1" for switch in switches} | {"npm_config_offline": "true"} | catalogue,
        lambda command: ("bash", {"command": command, "description": "Run it"}),
        lambda path: ("write", {"filePath": path, "content": "hello\n"}),
        NO_QUOTA,
        lambda command: ("bash", {"command": detached(command)}),
    )


def copilot(url, project):
    return Profile(
        ["copilot", "-p", PROMPT],
        ["copilot", "-i", PROMPT],
        {".copilot/config.json": json.dumps({"trustedFolders": [str(project)]})},
        {
            "COPILOT_OFFLINE": "true",
            "COPILOT_PROVIDER_BASE_URL": f"{url}/v1",
            "COPILOT_PROVIDER_API_KEY": API_KEY,
            "COPILOT_MODEL": "scripted",
            "COPILOT_AUTO_UPDATE": "false",
        },
        lambda command: ("bash", {"command": command, "description": "Run it"}),
        lambda path: ("create", {"path": path, "file_text": "hello\n"}),
        NO_QUOTA,
        lambda command: ("bash", {"command": command, "description": "Run it", "mode": "async"}),
    )


PROFILES = {profile.__name__: profile for profile in (claude, codex, gemini, pi, opencode, copilot)}
