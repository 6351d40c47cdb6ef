"""Gemini CLI, by `gemini --output-format stream-json`. Nothing can answer its permission requests on this route."""

import os
from pathlib import Path

from host.base.jsonc import scan
from host.jobs.drivers import desk, usage
from host.jobs.drivers.interface import Abilities, Call, Plan
from host.jobs.drivers.stream import ABILITIES, StreamDriver, for_the_model, option
from host.jobs.drivers.transcript import MAX_MESSAGE_CHARS, Event, Transcript, brief
from host.jobs.spool import tail

MODES = {"ask": "default", "edit": "auto_edit", "all": "yolo"}
# It withholds the tools that would need a person. Any other unknown name is one that the model made up.
WITHHELD = ("write_file", "replace", "run_shell_command", "web_fetch", "activate_skill", "ask_user", "mcp_")
TOKENS = {"input_tokens": "input_tokens", "output_tokens": "output_tokens", "cache_read_tokens": "cached"}
SYSTEM_FOLDERS = ("/etc/gemini-cli", "/Library/Application Support/GeminiCli")
SETTINGS_VARIABLES = ("GEMINI_CLI_SYSTEM_SETTINGS_PATH", "GEMINI_CLI_SYSTEM_DEFAULTS_PATH")
MAX_SETTINGS_BYTES = 4 * 1024 * 1024


class GeminiTranscript(Transcript):
    speaks_in_fragments = True
    _complaint = ""

    def take(self, event: Event) -> None:
        match event:
            case {"type": "init"}:
                self.name_session(event.get("session_id"))
            case {"type": "message", "role": "assistant", "content": str(text)}:
                self._complaint = ""
                (self.go_on_saying if event.get("delta") else self.say)(text)
            case {"type": "tool_use"}:
                self.call(event.get("tool_name"), event.get("parameters"))
            case {"type": "tool_result", "error": {"type": kind, "message": str(message)}}:
                self._take_tool_error(kind, message)
            case {"type": "error", "message": str(message)}:
                self.remark(f"! {brief(message)}")
                if message.startswith("Agent execution blocked"):
                    self.answer("")  # a hook sent it back to work, and a new answer follows
                elif event.get("severity") == "error" or message.startswith(("Loop detected", "Agent execution stop")):
                    self._complaint = brief(message, MAX_MESSAGE_CHARS)
            case {"type": "result"}:
                self._take_result(event)

    def _take_tool_error(self, kind: object, message: str) -> None:
        if kind == "policy_violation" or "requires user confirmation" in message:
            self.refuse(message, decided=message.startswith("Tool execution blocked"))
        elif kind == "tool_not_registered" and (tool := message.partition('"')[2]).startswith(WITHHELD):
            self.refuse(tool.partition('"')[0])

    def _take_result(self, result: Event) -> None:
        self.spent = usage.without_cache(usage.figures(result.get("stats"), **TOKENS))
        match result:
            case {"status": "success"} if not self._complaint:
                self.end_line()
                self.finish()
            case {"error": {"message": message}}:
                self.fail(message)
            case _:
                self.fail(self._complaint or "it ended with an error")


def _policy_options(call: Call) -> list[str]:
    """`--policy` takes the place of the owner's policies, so it names theirs too, or is left out if they have moved."""
    env = os.environ | call.settings.env
    own = Path(env.get("GEMINI_CLI_HOME") or env.get("HOME") or Path.home(), ".gemini")
    folders = (own, Path(call.cwd, ".gemini"), *SYSTEM_FOLDERS)
    settings = [Path(folder, name) for folder in folders for name in ("settings.json", "system-defaults.json")]
    settings += [Path(env[name]) for name in SETTINGS_VARIABLES if env.get(name)]
    policies = (str(own / "policies"), str(Path(__file__).with_name("job_policy.toml")))
    if (
        any('"policyPaths"' in scan(tail(path, MAX_SETTINGS_BYTES)[0]).plain for path in settings)
        or any(word.startswith("--policy") for word in call.settings.command)
        or any("," in policy for policy in policies)  # it would be split there
    ):
        return []
    return [word for policy in policies for word in ("--policy", policy)]


class GeminiDriver(StreamDriver):
    program = "gemini"
    transcript = GeminiTranscript
    abilities_under = ABILITIES | {
        "ask": Abilities(edit="never", run="never"),
        "edit": Abilities(edit="by_itself", run="never"),
    }
    # It takes no hook for a single run, so nothing can make it wait for these.
    task_pattern = r'"output": ?"Command (?:moved to|is running in) background[^"\d]{0,20}(\d{1,9})\D'

    def plan(self, call: Call) -> Plan:
        command = [
            *call.settings.command,
            *("--output-format", "stream-json"),
            *option("--approval-mode", MODES.get(call.settings.permissions)),
            *(_policy_options(call) if call.settings.permissions != "all" else []),
            *option("--model", call.settings.model),
            *option("--resume", call.resume and call.resume["session"]),
        ]
        return Plan(command, for_the_model(call.prompt), dict(desk.NO_HOLD))
