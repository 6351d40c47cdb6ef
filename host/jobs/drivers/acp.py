"""Any agent that speaks the Agent Client Protocol. acp_bridge.py talks to it, and prints the stream read here."""

from host.jobs.drivers import desk, usage
from host.jobs.drivers.interface import Call, Plan
from host.jobs.drivers.stream import StreamDriver, for_the_model
from host.jobs.drivers.transcript import Event, Transcript, brief

SPOOL_VARIABLE = "ANDON_JOB_SPOOL"
TOKENS = {
    "input_tokens": "inputTokens",
    "output_tokens": "outputTokens",
    "cache_read_tokens": "cachedReadTokens",
    "cache_write_tokens": "cachedWriteTokens",
}


class AcpTranscript(Transcript):
    speaks_in_fragments = True
    _last_chunk = ""

    @property
    def has_answered(self) -> bool:
        return False  # the bridge sees to the agent's tasks, and then leaves

    def take(self, event: Event) -> None:
        match event:
            case {"type": "session"}:
                self.name_session(event.get("id"))
            case {"type": "update", "update": dict(update)}:
                self._take_update(update)
            case {"type": "permission", "decision": decision}:
                self.called = True
                self.answer("")
                if decision != "allow":
                    self.refuse(event.get("title"), decided=decision == "deny")
            case {"type": "error"}:
                self.fail(event.get("message"), brief(event.get("reason")) or None)
            case {"type": "result"}:
                self._count(event.get("usage"))
                self._take_ending(event.get("stopReason"))

    def _take_update(self, update: Event) -> None:
        match update.get("sessionUpdate"), update:
            case "agent_message_chunk", {"content": {"text": str(text)}} if text:
                self._last_chunk = brief(text, 1000)
                self.go_on_saying(text)
            case "tool_call", _:
                self._last_chunk = ""
                self.call(update.get("title") or update.get("kind"))
            case "usage_update", {"cost": {"currency": "USD"}}:
                self.totals = usage.figures(update, cost_usd="cost.amount")

    def _take_ending(self, reason: object) -> None:
        self.end_line()
        match reason:
            case "end_turn" if self._last_chunk.startswith("Error: "):
                self.fail(self._last_chunk)  # some agents pass their model's failure off as an answer
            case "end_turn":
                self.finish()
            case "cancelled" if self.denials or self.refusals:
                self.finish()  # some agents end the turn at a refusal
            case "max_tokens":
                self.cut_off()
            case "refusal":
                self.decline()
            case _:
                self.stop_early(reason)

    def _count(self, reported: object) -> None:
        self.spent = usage.figures(reported, **TOKENS)
        # Agents differ on whether the input includes the cache. Their own total tells which.
        total = usage.figures(reported, tokens="totalTokens").get("tokens")
        if total is not None and sum(self.spent.values()) > total:
            self.spent = usage.without_cache(self.spent)


class AcpDriver(StreamDriver):
    transcript = AcpTranscript

    def plan(self, call: Call) -> Plan:
        session = call.resume["session"] if call.resume else ""
        command = [*desk.python("acp_bridge"), session, call.settings.model or "", *call.settings.command]
        return Plan(
            command, for_the_model(call.prompt), desk.gate_environment(call) | {SPOOL_VARIABLE: str(call.folder)}
        )
