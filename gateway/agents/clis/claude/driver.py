"""Claude Code, by `claude -p --output-format stream-json`."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from host.base.usage_limits import limit_in
from host.jobs.drivers import desk, usage
from host.jobs.drivers.interface import Call, Plan, Quota, Restraint, Run
from host.jobs.drivers.stream import MAX_LINE_BYTES, StreamDriver, for_the_model, option
from host.jobs.drivers.transcript import Event, Transcript, brief, objects, subject_of, text_of
from host.jobs.spool import tail

MODES = {"ask": "default", "edit": "acceptEdits", "all": "bypassPermissions"}
REASONS = {"billing_error": "quota", "authentication_failed": "auth", "max_output_tokens": "truncated"}
TOTALS = {
    "input_tokens": "inputTokens",
    "output_tokens": "outputTokens",
    "cache_read_tokens": "cacheReadInputTokens",
    "cache_write_tokens": "cacheCreationInputTokens",
}
TOKENS = {
    "input_tokens": "usage.input_tokens",
    "output_tokens": "usage.output_tokens",
    "cache_read_tokens": "usage.cache_read_input_tokens",
    "cache_write_tokens": "usage.cache_creation_input_tokens",
}

SUBAGENT_TASKS = ("local_agent", "remote_agent", "local_workflow", "in_process_teammate")
STOPPING_TOOLS = ("TaskStop", "KillShell", "KillBash")
# After this long it kills the subagents that are still at work. With 0 the job's timeout is the one limit.
WAIT_VARIABLE = "CLAUDE_CODE_PRINT_BG_WAIT_CEILING_MS"


class ClaudeTranscript(Transcript):
    def __init__(self) -> None:
        super().__init__()
        self._api_error = ""
        self._plan_spent = False
        self._refused_calls: set[str] = set()
        self._subagents_calls: set[str] = set()
        self._monitor_calls: set[str] = set()
        # Each waits for an event that gives the agent another turn, and may expire with no harm done.
        self._monitors: set[str] = set()
        self._in_foreground: dict[str, Event] = {}
        self._is_between_turns = self._has_set_alarm = self._will_wake = False

    @property
    def has_answered(self) -> bool:
        return self._is_between_turns and not (self.tasks.subagents or self._monitors or self._will_wake)

    def take(self, event: Event) -> None:
        self.name_session(event.get("session_id"))
        match event:
            case {"type": "assistant", "error": str(error)} if not event.get("parent_tool_use_id"):
                self._api_error = error  # its text is the CLI's own, and the result repeats it
            case {"type": "assistant", "message": {"content": blocks}}:
                self._take_message(blocks, is_subagent=bool(event.get("parent_tool_use_id")))
            case {"type": "user", "message": {"content": blocks}}:
                self.called |= any(block.get("type") == "tool_result" for block in objects(blocks))
            case {"type": "system", "subtype": "permission_denied"}:
                self._take_refusal(event)
            case {"type": "system", "subtype": "api_retry"}:
                self.remark(f"! retrying after {brief(event.get('error'))}")
            case {"type": "system", "subtype": "init"}:
                self._is_between_turns = False  # each turn begins with one
            case {"type": "system", "subtype": "task_started", "task_id": str(task)}:
                self._take_task(task, event)
            case {"type": "system", "subtype": "task_updated", "task_id": str(task), "patch": dict(change)}:
                self._take_task_change(task, change)
            case {"type": "system", "subtype": "task_notification", "task_id": str(task)}:
                self._take_task_change(task, event)
            case {"type": "rate_limit_event", "rate_limit_info": {"status": status} as limit}:
                self._plan_spent = status == "rejected"
                self.resets_at = usage.figures(limit, at="resetsAt").get("at") if self._plan_spent else None
                self.quotas |= {quota.window: quota for quota in _quotas(limit, event.get("written_at"))}
            case {"type": "result"}:
                self._is_between_turns = True
                self._will_wake, self._has_set_alarm = self._has_set_alarm, False
                self._count(event)
                self._take_result(event)

    def close(self, run: Run) -> None:
        # Whether a resumed session's totals go on from the earlier ones depends on the version.
        earlier = (run.resume or {}).get("totals", {}).get("output_tokens", 0)
        if "output_tokens" in self.totals:
            self.counts_anew = self.totals["output_tokens"] < earlier + self.spent.get("output_tokens", 0)

    def _take_message(self, blocks: object, is_subagent: bool) -> None:
        calls = [block for block in objects(blocks) if block.get("type") == "tool_use"]
        for call in calls:
            self._note_plans(call)
        if is_subagent:
            self.called = True
            self._subagents_calls.update(brief(call.get("id")) for call in calls)
            return
        self.finished, self._is_between_turns, self._api_error = False, False, ""
        if text := text_of(blocks):
            self.say(text)
        for call in calls:
            self.call(call.get("name"), call.get("input"))

    def _note_plans(self, call: Event) -> None:
        match call:
            case {"name": name, "input": {"task_id": str(task)} | {"shell_id": str(task)}} if name in STOPPING_TOOLS:
                self.tasks.end(task)
            case {"name": "Monitor", "input": dict(arguments)} if not arguments.get("persistent"):
                self._monitor_calls.add(brief(call.get("id")))
            case {"name": "ScheduleWakeup", "input": dict(arguments)}:
                self._has_set_alarm = not arguments.get("stop")

    def _take_task(self, task: str, start: Event) -> None:
        call, kind = brief(start.get("tool_use_id")), start.get("task_type", "local_agent")
        if start.get("is_backgrounded") is False:
            self._in_foreground[task] = start  # how it ends is its call's result, unless it is moved
        elif call in self._monitor_calls:
            self._monitors.add(task)
        elif kind in SUBAGENT_TASKS:
            self.tasks.subagents[task] = brief(start.get("description"))
        # A subagent's commands are its own affair, and end with it.
        elif kind == "local_bash" and not (call in self._subagents_calls or start.get("owned_by_subagent")):
            self.tasks.commands[task] = brief(start.get("description"))

    def _take_task_change(self, task: str, change: Event) -> None:
        if change.get("is_backgrounded") and (start := self._in_foreground.pop(task, None)):
            self._take_task(task, start | {"is_backgrounded": True})
        match change.get("status"):
            case "killed" | "stopped":
                self.tasks.lose(task, "was killed unfinished")
            case "failed" if task in self.tasks.subagents:
                self.tasks.lose(task, f"failed ({brief(change.get('error') or change.get('summary'))})")
            case "completed" | "failed":  # the agent is told a command's exit code, as in the foreground
                self.tasks.end(task)
            case _:
                return
        self._monitors.discard(task)

    def _take_refusal(self, refusal: Event) -> None:
        call = brief(refusal.get("tool_use_id"))
        if call not in self._refused_calls:
            self._refused_calls.add(call)
            what = f"{brief(refusal.get('tool_name'))} {brief(subject_of(refusal.get('tool_input')))}"
            # The live event lacks the call's arguments, and the result's list lacks who refused.
            self.refuse(what, decided=refusal.get("decision_reason_type") == "hook")

    def _take_result(self, result: Event) -> None:
        # Narration sees a few lines at a time, and would repeat the refusals that it has told already.
        for refusal in objects(result.get("permission_denials")) if self.narration is None else []:
            self._take_refusal(refusal)
        text = result.get("result")
        ending = result.get("terminal_reason") or "completed"
        if result.get("is_error") or result.get("subtype", "success") != "success":
            errors = result.get("errors")
            message = text or ("; ".join(map(brief, errors)) if isinstance(errors, list) else None)
            self.fail(message or result.get("subtype"), self._reason(result))
        elif ending == "tool_deferred":
            self.refuse("a hook deferred it")
            self.finish()
        elif result.get("stop_reason") == "max_tokens":
            self.cut_off()
        elif result.get("stop_reason") == "refusal":
            self.decline()
        elif ending != "completed":
            self.stop_early(ending)
        elif result.get("num_turns") == 0 and not self.called:
            self.fail(f"the model was never called: {brief(text)}", "no_result")
        else:
            self.answer(text if isinstance(text, str) else "")
            self.finish()

    def _reason(self, result: Event) -> str | None:
        status = result.get("api_error_status")
        if self._api_error == "rate_limit" or status == 429:
            spent = self._plan_spent or result.get("api_error") == "usage_limit_reached"
            return "quota" if spent else limit_in(brief(result.get("result"))) or "rate_limit"
        if brief(result.get("subtype")).startswith("error_max_"):
            return "stopped"  # by a limit on turns or cost
        return "auth" if status == 401 else REASONS.get(self._api_error)

    def _count(self, result: Event) -> None:
        if turn := _of_all_models(result.get("model_usage_since_last_result"), cost_usd="costUSD"):
            self.spent = usage.total([self.spent, turn])
            return
        # Without that, `usage` is the turn's but leaves out subagents, and `modelUsage` and the cost are the session's.
        self.spent = usage.total([self.spent, usage.figures(result, **TOKENS)])
        self.totals = _of_all_models(result.get("modelUsage")) | usage.figures(result, cost_usd="total_cost_usd")


def _quotas(limit: Event, written_at: object) -> Iterator[Quota]:
    """Older versions name only the window that is nearest to its limit, and give its use only as a warning."""
    read_at = None
    with suppress(ValueError):
        read_at = datetime.fromisoformat(brief(written_at)).timestamp()
    windows = limit.get("unifiedWindows")
    if not isinstance(windows, dict):
        windows = {brief(limit.get("rateLimitType")): limit}
    for name, window in windows.items():
        said = usage.figures(window, share="utilization", resets_at="resetsAt")
        if "share" in said:  # the last answer may take it past 1
            yield Quota(name, min(100, round(100 * said["share"], 1)), said.get("resets_at"), read_at=read_at)


def _of_all_models(models: object, **more: str) -> usage.Usage:
    by_model = models.values() if isinstance(models, dict) else ()
    return usage.total(usage.figures(model, **TOTALS, **more) for model in by_model)


class ClaudeDriver(StreamDriver):
    program = "claude"
    no_tools = Restraint(("--tools", "", "--strict-mcp-config", "--safe-mode"))
    transcript = ClaudeTranscript

    def plan(self, call: Call) -> Plan:
        command = [
            *call.settings.command,
            *("-p", "--output-format", "stream-json", "--verbose"),
            # Not --settings, which would take the place of one in the owner's `command`.
            *option("--plugin-dir", Path(__file__).with_name("job_plugin")),
            *option("--permission-mode", MODES.get(call.settings.permissions)),
            *option("--model", call.settings.model),
            *option("--resume", call.resume and call.resume["session"]),
        ]
        env = desk.hook_environment(call, "claude") | {WAIT_VARIABLE: os.environ.get(WAIT_VARIABLE, "0")}
        return Plan(command, for_the_model(call.prompt), env)

    def usage_so_far(self, run: Run) -> Mapping[str, float]:
        """Its totals come only with the result, but each message has figures of its own."""
        by_message = {}
        for line in tail(run.stdout, MAX_LINE_BYTES)[0].split("\n"):
            with suppress(ValueError, RecursionError):
                match json.loads(line):
                    case {"type": "assistant", "message": {"id": str(name)} as message}:
                        by_message[name] = usage.figures(message, **TOKENS)
        return max(super().usage_so_far(run), usage.total(by_message.values()), key=lambda found: sum(found.values()))
