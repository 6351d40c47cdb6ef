"""Pi, by `pi -p --mode json`. It has no permissions of its own, so a gate extension supplies them."""

import re
from pathlib import Path

from host.jobs.drivers import desk, usage
from host.jobs.drivers.interface import Call, Plan, Restraint, Run
from host.jobs.drivers.stream import StreamDriver, for_the_model, option
from host.jobs.drivers.transcript import GATE_DENIED, GATE_UNDECIDED, Event, Transcript, brief, objects, text_of

TOKENS = {
    "input_tokens": "input",
    "output_tokens": "output",
    "cache_read_tokens": "cacheRead",
    "cache_write_tokens": "cacheWrite",
    "cost_usd": "cost.total",
}
# An extension may block a call with any words at all, so it is the tools' own errors that are recognised.
SYSTEM_ERROR = r"\bE[A-Z]{3,}\b|[Vv]alid|aborted"
OWN_ERRORS = {
    "write": SYSTEM_ERROR,
    "edit": rf"{SYSTEM_ERROR}|Could not|occurrences|must not be empty|No changes made|overlap",
    "bash": rf"{SYSTEM_ERROR}|Command (?:exited|terminated|timed out)|Cannot execute|No bash shell|shell path",
}


class PiTranscript(Transcript):
    def __init__(self) -> None:
        super().__init__()
        self._usage_by_message: dict[str, usage.Usage] = {}
        self._failed_calls: set[str] = set()
        self._recounted = False
        self._settled = False

    @property
    def has_answered(self) -> bool:
        """After a whole answer Pi may still compact its context, or take up a queued message."""
        return self.finished and self._settled

    def take(self, event: Event) -> None:
        match event:
            case {"type": "session"}:
                self.name_session(event.get("id"))
            case {"type": "turn_start"}:
                self.finished = self._settled = False
            case {"type": "message_end", "message": {"role": "assistant"} as message}:
                self._count(message)
                self._take_answer(message)
            case {"type": "tool_execution_start"}:
                self.call(event.get("toolName"), event.get("args"))
            case {"type": "tool_execution_end", "isError": True, "result": {"content": content}}:
                self._take_tool_error(event, text_of(content))
            case {"type": "agent_end"} if self.lost:
                self._recount(objects(event.get("messages")))
            case {"type": "compaction_end", "result": {"usage": spent} as summary}:
                identity = brief([summary.get("firstKeptEntryId"), summary.get("tokensBefore")])
                self._usage_by_message[identity] = usage.figures(spent, **TOKENS)
            case {"type": "agent_settled"}:
                self._settled = True

    def close(self, run: Run) -> None:
        if self._recounted or not self.lost:
            self.spent = usage.total(self._usage_by_message.values())

    def _take_answer(self, message: Event) -> None:
        self.say(text_of(message.get("content")))
        self.failure = None
        match message.get("stopReason"):
            case "stop":
                self.finish()
            case "length":
                self.cut_off()
            case "error" | "aborted" as ending:
                self.fail(message.get("errorMessage") or ending)

    def _take_tool_error(self, result: Event, error: str) -> None:
        tool, call = brief(result.get("toolName")), brief(result.get("toolCallId"))
        is_own = tool not in OWN_ERRORS or re.search(OWN_ERRORS[tool], error)
        if call not in self._failed_calls and (error.startswith((GATE_DENIED, GATE_UNDECIDED)) or not is_own):
            self._failed_calls.add(call)
            self.refuse(tool, decided=error.startswith(GATE_DENIED))

    def _count(self, message: Event) -> None:
        identity = brief([message.get("timestamp"), message.get("responseId")])
        self._usage_by_message[identity] = usage.figures(message.get("usage"), **TOKENS)

    def _recount(self, messages: list[Event]) -> None:
        """A long run's output may have lost its middle. Its end lists all its messages again."""
        self._recounted = True
        for message in messages:
            if message.get("role") == "assistant":
                self._count(message)
            elif message.get("isError"):
                self._take_tool_error(message, text_of(message.get("content")))


class PiDriver(StreamDriver):
    program = "pi"
    no_tools = Restraint(("--no-tools", "--no-extensions"))
    transcript = PiTranscript

    def plan(self, call: Call) -> Plan:
        is_gated = call.settings.permissions in desk.GATED
        command = [
            *call.settings.command,
            *("-p", "--mode", "json"),
            # Pi refuses to start if it cannot load this.
            *option("--extension", is_gated and Path(__file__).with_name("job_extension.mjs")),
            *option("--model", call.settings.model),
            *option("--session", call.resume and call.resume["session"]),
        ]
        return Plan(command, for_the_model(call.prompt), desk.gate_environment(call))
