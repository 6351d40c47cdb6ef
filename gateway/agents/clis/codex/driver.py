"""Codex, by `codex exec --json`."""

import hashlib
import json
import shlex

from gateway.agents.clis.codex import job_rollout
from host.base.inputs import DAY_S
from host.base.limits import HOLD_TIMEOUT_S
from host.jobs.drivers import desk, usage
from host.jobs.drivers.interface import Abilities, Call, Plan, Run
from host.jobs.drivers.rules import unanswered
from host.jobs.drivers.stream import ABILITIES, MAX_LINE_BYTES, StreamDriver, for_the_model, option
from host.jobs.drivers.transcript import MAX_MESSAGE_CHARS, Event, Transcript, brief, objects
from host.jobs.spool import tail

ASKS_A_PERSON = ["-c", 'approval_policy="on-request"', "-c", 'approvals_reviewer="user"']
PERMISSIONS = {
    "ask": ["--sandbox", "read-only", *ASKS_A_PERSON],
    "edit": ["--sandbox", "workspace-write", *ASKS_A_PERSON],
    "all": ["--dangerously-bypass-approvals-and-sandbox"],
    "own": [],
}
NOT_TOOLS = ("agent_message", "reasoning", "todo_list", "error")
TOTALS = {
    "input_tokens": "input_tokens",
    "output_tokens": "output_tokens",
    "cache_read_tokens": "cached_input_tokens",
    "cache_write_tokens": "cache_write_input_tokens",
}
LOGGED_REFUSALS = ("approval request failed", "rejected by user approval settings", "approval policy is Never")
MAX_LOG_BYTES = 1024 * 1024
SUBAGENTS_FILE = "subagents"
START_FILE = "session.json"
HOOKS = {
    # The stream has no quotas. The rollout has, and only a hook is told where that is.
    "SessionStart": ("session_start", 'cat > "$ANDON_JOB_START"', 30),
    "PermissionRequest": ("permission_request", desk.HOOK_LINE, HOLD_TIMEOUT_S),
    # Codex kills its background commands as it leaves, so this keeps it until their work is done.
    "Stop": ("stop", 'eval "$ANDON_JOB_STOP"', int(7 * DAY_S)),
    # The stream tells of a subagent's end only if the agent waited for it.
    "SubagentStop": ("subagent_stop", 'cat >> "$ANDON_JOB_SUBAGENTS"', 30),
}


class CodexTranscript(Transcript):
    def __init__(self) -> None:
        super().__init__()
        self._complaint = ""
        # Commands that have failed since the agent last spoke.
        self._unseen: list[str] = []

    def take(self, event: Event) -> None:
        match event:
            case {"type": "thread.started"}:
                self.name_session(event.get("thread_id"))
            case {"type": "turn.started"}:
                self.finished = False
            case {"type": "item.completed", "item": {"type": "agent_message", "text": str(text)}}:
                self.say(text)
                self._unseen.clear()
            case {"type": "item.started", "item": {"type": kind} as item} if kind not in NOT_TOOLS:
                changed = " ".join(brief(change.get("path")) for change in objects(item.get("changes")))
                self.call(item.get("tool") or kind, item.get("command") or item.get("arguments") or changed)
                if kind == "command_execution":
                    self.tasks.commands[brief(item.get("id"))] = brief(item.get("command"))
            case {"type": "item.completed", "item": {"type": kind} as item} if kind not in NOT_TOOLS:
                self.called, self._complaint = True, ""
                self._take_outcome(item)
                self._take_tasks(item)
            case {"type": "error"}:
                self._complaint = brief(event.get("message"), MAX_MESSAGE_CHARS)
                if self._complaint.startswith("Reconnecting"):
                    self.remark(f"! {self._complaint}")
            case {"type": "turn.failed", "error": {"message": message} | message}:
                self.fail(message)
            case {"type": "turn.completed"}:
                self.totals = usage.without_cache(usage.figures(event.get("usage"), **TOTALS))
                self.tasks.losses += self._unseen if self.text else []
                self.finish()

    def close(self, run: Run) -> None:
        self._read_rollout(run)
        ended = tail(run.folder / SUBAGENTS_FILE, MAX_LINE_BYTES)[0]
        for subagent in [subagent for subagent in self.tasks.subagents if f'"{subagent}"' in ended]:
            self.tasks.end(subagent)
        if self._complaint and not (self.finished or self.failure):
            self.fail(self._complaint)
        # A denial leaves no event, and a refused patch looks like any other that failed.
        self.denials = sum(ask.state == "denied" for ask in run.asks)
        self.called |= bool(run.asks)
        if self.refusals:
            return
        log = tail(run.stderr, MAX_LOG_BYTES)[0]
        if unanswered(run.asks) or any(wording in log for wording in LOGGED_REFUSALS):
            self.refuse("an edit or a command")

    def _read_rollout(self, run: Run) -> None:
        quotas, before, totals = job_rollout.read(run.folder / START_FILE)
        self.quotas = {quota.window: quota for quota in quotas}
        self.began_with = usage.without_cache(usage.figures(before, **TOTALS)) if run.resume else {}
        # The stream has none for a turn that failed or was stopped.
        self.totals = self.totals or usage.without_cache(usage.figures(totals, **TOTALS))

    def _take_outcome(self, item: Event) -> None:
        match item:
            case {"status": "declined"}:
                self.refuse(item.get("command") or item["type"])
            case {"type": "command_execution", "status": "failed"} if _never_ran(item):
                self.refuse(item.get("command"))
            case {"type": "mcp_tool_call", "error": {"message": str(message)}} if _lacks_approval(message):
                self.refuse(item.get("tool"))

    def _take_tasks(self, item: Event) -> None:
        if (
            (name := self.tasks.end(brief(item.get("id"))))
            and isinstance(code := item.get("exit_code"), int)
            and code > 0
        ):
            self._unseen.append(f"{name} failed with code {code} after the agent's answer")
        states = item.get("agents_states")
        for subagent, state in states.items() if isinstance(states, dict) else ():
            match item.get("tool"), state:
                case ("close_agent", _) | (_, {"status": "completed" | "shutdown" | "not_found"}):
                    self.tasks.end(subagent)
                case _, {"status": "errored" | "interrupted"}:
                    self.tasks.lose(subagent, f"failed ({brief(state.get('message'))})")
                case "spawn_agent", _:
                    self.tasks.subagents[subagent] = brief(item.get("prompt"), 60)


def _never_ran(command: Event) -> bool:
    return command.get("exit_code") is None and not command.get("aggregated_output")


def _lacks_approval(message: str) -> bool:
    return "MCP tool call" in message and any(word in message for word in ("approval", "cancelled", "rejected"))


def _hook_options() -> list[str]:
    """Codex runs a hook only if it trusts its digest. Naming these spares switching the check off for all."""
    options, trusted = [], []
    for event, (name, line, timeout_s) in HOOKS.items():
        hook = {"type": "command", "command": line, "timeout": timeout_s, "async": False}
        identity = json.dumps({"event_name": name, "hooks": [hook]}, sort_keys=True, separators=(",", ":"))
        digest = hashlib.sha256(identity.encode()).hexdigest()
        fields = ",".join(f"{key}={json.dumps(value)}" for key, value in hook.items())
        options += ["-c", f"hooks.{event}=[{{hooks=[{{{fields}}}]}}]"]
        trusted.append(f'"/<session-flags>/config.toml:{name}:0:0"={{trusted_hash="sha256:{digest}"}}')
    return [*options, "-c", f"hooks.state={{{','.join(trusted)}}}"]


class CodexDriver(StreamDriver):
    program = "codex"
    transcript = CodexTranscript
    abilities_under = ABILITIES | {"edit": Abilities(edit="by_itself", run="by_itself")}  # inside its sandbox

    def plan(self, call: Call) -> Plan:
        command = [
            *call.settings.command,
            *("exec", "--json", "--skip-git-repo-check"),
            *_hook_options(),
            *PERMISSIONS[call.settings.permissions],
            *option("--model", call.settings.model),
            *option("resume", call.resume and call.resume["session"]),
            "-",
        ]
        env = desk.hook_environment(call, "codex") | {
            "ANDON_JOB_STOP": shlex.join(["exec", *desk.python("hold", "host.jobs.background"), str(call.folder)]),
            "ANDON_JOB_START": str(call.folder / START_FILE),
            "ANDON_JOB_SUBAGENTS": str(call.folder / SUBAGENTS_FILE),
        }
        return Plan(command, for_the_model(call.prompt), env)
