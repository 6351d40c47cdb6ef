"""Copilot CLI, by `copilot --output-format json`."""

import json
import os
import uuid
from contextlib import suppress
from pathlib import Path

from host.base.inputs import DAY_S
from host.base.usage_limits import limit_in
from host.jobs.drivers import desk, usage
from host.jobs.drivers.interface import Call, Plan, Restraint, Run
from host.jobs.drivers.stream import StreamDriver, for_the_model, option
from host.jobs.drivers.transcript import Event, Transcript, brief
from host.jobs.spool import tail

PERMISSIONS = {"edit": ["--allow-tool=write"], "all": ["--allow-all"]}
# Its hook comes before its allow rules, so the hook itself has to pass over what they allow.
PLUGINS = {"ask": "job_plugin", "own": "job_plugin", "edit": "job_plugin_edit"}
USAGE_FILE = "usage.json"
MAX_USAGE_BYTES = 1024 * 1024
TOTALS = {
    "input_tokens": "usage.inputTokens",
    "output_tokens": "usage.outputTokens",
    "cache_read_tokens": "usage.cacheReadTokens",
    "cache_write_tokens": "usage.cacheWriteTokens",
}
REASONS = {"authentication": "auth", "authorization": "auth", "quota": "quota", "context_limit": "context_full"}
# After this long it gives up on its background tasks. The job's timeout is to be the one limit.
WAIT_VARIABLE = "COPILOT_TASK_WAIT_TIMEOUT_SECONDS"
WAIT_S = 7 * DAY_S


class CopilotTranscript(Transcript):
    _has_session = False
    _is_idle = False

    @property
    def has_answered(self) -> bool:
        """Its result comes only when its background tasks have ended."""
        return (self._is_idle or self.finished) and not self.tasks.subagents

    def take(self, event: Event) -> None:
        match event:
            case {"type": "user.message"}:
                self._has_session = True
            case {"type": "assistant.idle" | "assistant.turn_start" as kind} if not event.get("agentId"):
                self._is_idle = kind == "assistant.idle"
            case {"type": "subagent.started", "data": {"executionMode": "background"} as start}:
                self.tasks.subagents[brief(start.get("toolCallId"))] = brief(start.get("agentDisplayName"))
            case {"type": "subagent.completed", "data": dict(end)}:
                self.tasks.end(brief(end.get("toolCallId")))
            case {"type": "subagent.failed", "data": dict(end)}:
                self.tasks.lose(brief(end.get("toolCallId")), f"failed ({brief(end.get('error'))})")
            case {"type": "session.warning", "data": {"warningType": "background_task_wait_timeout"}}:
                self.tasks.losses.append("the CLI gave up on its background work")
            case {"type": "session.error", "agentId": str()}:
                pass  # a subagent's, which the agent may yet make good
            case {"type": "assistant.message", "data": {"content": str(text)} as message}:
                if not (message.get("parentToolCallId") or event.get("agentId")):
                    self.failure = None
                    self.say(text)
            case {"type": "tool.execution_start", "agentId": str()}:
                self.called = True  # a subagent's, which leaves the agent's answer as it is
            case {"type": "tool.execution_start", "data": dict(call)}:
                self.call(call.get("toolName"), call.get("arguments"))
            case {"type": "tool.execution_complete", "data": {"error": {"code": "denied" | "rejected"} as error}}:
                message = brief(error.get("message"))
                self.refuse(message.partition(". ")[0], decided="by a PermissionRequest hook" in message)
            case {"type": "assistant.turn_retry"}:
                self.remark("! retrying")
            case {"type": "session.error", "data": {"errorType": "rate_limit"} as error}:
                self.fail(error.get("message"), limit_in(brief(error.get("message"), 1000)) or "rate_limit")
            case {"type": "session.error", "data": dict(error)}:
                self.fail(error.get("message"), REASONS.get(brief(error.get("errorType"))))
            case {"type": "result"}:
                self.name_session(event.get("sessionId"))
                self.finished = True
                if event.get("exitCode") and not self.failure and self.narration is None:
                    self.fail(f"it ended with code {brief(event['exitCode'])}")

    def close(self, run: Run) -> None:
        self.finished |= self._is_idle and run.exit_code is None  # it was stopped with its servers
        # It names its session only in its last line, which a killed attempt never prints.
        if self._has_session and not (self.session or run.resume):
            self.name_session(_session_for(run.folder))
        with suppress(ValueError, RecursionError):
            match json.loads(tail(run.folder / USAGE_FILE, MAX_USAGE_BYTES)[0]):
                case {"modelMetrics": dict(models)} as told:
                    by_model = (usage.figures(model, **TOTALS) for model in models.values())
                    self.totals = usage.without_cache(usage.total(by_model))
                    if told.get("totalPremiumRequestCost"):  # it is 0 with a provider of one's own
                        self.totals |= usage.figures(told, premium_requests="totalPremiumRequestCost")


def _session_for(folder: Path) -> str:
    return str(uuid.UUID(bytes=uuid.uuid5(uuid.NAMESPACE_URL, str(folder)).bytes, version=4))


class CopilotDriver(StreamDriver):
    program = "copilot"
    # An empty list would stand for all tools, so this names one that does not exist.
    no_tools = Restraint(("--available-tools=none",))
    transcript = CopilotTranscript

    def plan(self, call: Call) -> Plan:
        plugin = PLUGINS.get(call.settings.permissions)
        command = [
            *call.settings.command,
            *("--output-format", "json"),
            *option("--usage-output-file", call.folder / USAGE_FILE),
            *option("--plugin-dir", plugin and Path(__file__).with_name(plugin)),
            *PERMISSIONS.get(call.settings.permissions, []),
            *option("--model", call.settings.model),
            f"--resume={call.resume['session']}" if call.resume else f"--session-id={_session_for(call.folder)}",
        ]
        env = desk.hook_environment(call, "copilot", "--event", "permissionRequest")
        env[WAIT_VARIABLE] = os.environ.get(WAIT_VARIABLE, str(WAIT_S))
        return Plan(command, for_the_model(call.prompt), env)
