"""OpenCode, by `opencode run --format json`. It refuses its own permission requests at once, so a gate plugin asks."""

import json
import os
from pathlib import Path
from typing import TYPE_CHECKING

from host.jobs.drivers import desk, usage
from host.jobs.drivers.interface import Call, Plan, Restraint, Run
from host.jobs.drivers.stream import StreamDriver, for_the_model, option
from host.jobs.drivers.transcript import GATE_DENIED, GATE_UNDECIDED, MAX_MESSAGE_CHARS, Event, Transcript, brief

if TYPE_CHECKING:
    from host.jobs.drivers.settings import DriverSettings

CONFIG_VARIABLE = "OPENCODE_CONFIG_CONTENT"
TOKENS = {
    "input_tokens": "tokens.input",
    "output_tokens": "tokens.output",
    "cache_read_tokens": "tokens.cache.read",
    "cache_write_tokens": "tokens.cache.write",
    "cost_usd": "cost",
}
# It speaks of a user even when it refused by itself.
REFUSALS = (GATE_UNDECIDED, GATE_DENIED, "The user rejected permission", "The user has specified a rule")
# The plugin takes these out as it loads. Without it they make OpenCode refuse, where it would allow everything.
BACKSTOP = {"bash*": "ask", "edit*": "ask", "webfetch*": "ask"}


class OpenCodeTranscript(Transcript):
    _step_was_refused = False

    def take(self, event: Event) -> None:
        self.name_session(event.get("sessionID"))
        match event:
            case {"type": "step_start"}:
                self.finished = self._step_was_refused = False
            case {"type": "text", "part": {"text": str(text)}}:
                self.say(text)
            case {"type": "tool_use", "part": {"state": dict(state)} as part}:
                self.call(part.get("tool"), state.get("input"))
                if (error := brief(state.get("error"))).startswith(REFUSALS):
                    self._step_was_refused = True
                    self.refuse(part.get("tool"), decided=error.startswith(GATE_DENIED))
            case {"type": "step_finish", "part": dict(step)}:
                self._take_step(step)
            case {"type": "error", "error": {"name": "MessageOutputLengthError"}}:
                self.cut_off()
            case {"type": "error", "error": {"data": dict(facts)} as error}:
                told = [facts.get("statusCode"), facts.get("message") or error.get("name"), facts.get("responseBody")]
                message = " ".join(brief(part, MAX_MESSAGE_CHARS) for part in told)
                self.fail(message, "auth" if error.get("name") == "ProviderAuthError" else None)
            case {"type": "error"}:
                self.fail(event.get("error") or "it ended with an error")

    def close(self, run: Run) -> None:
        if self.lost:
            self.spent = {}  # the sum of the steps that are left would be too low

    def _take_step(self, step: Event) -> None:
        reasoning = usage.figures(step, output_tokens="tokens.reasoning")
        self.spent = usage.total([self.spent, usage.figures(step, **TOKENS), reasoning])
        match step.get("reason"):
            case "stop":
                self.finish()
            case "tool-calls" if self._step_was_refused:
                self.finish()  # it may stop here
            case "length":
                self.cut_off()
            case "content-filter":
                self.decline()


def _gate_environment(call: Call) -> dict[str, str]:
    config = {"plugin": [Path(__file__).with_name("job_plugin.mjs").as_uri()], "permission": BACKSTOP}
    return desk.gate_environment(call) | {CONFIG_VARIABLE: json.dumps(config)}


class OpenCodeDriver(StreamDriver):
    program = "opencode"
    no_tools = Restraint(
        ("--pure", "--agent", "andon-analysis"),
        {CONFIG_VARIABLE: json.dumps({"agent": {"andon-analysis": {"mode": "primary", "permission": {"*": "deny"}}}})},
    )
    transcript = OpenCodeTranscript

    def check(self, settings: "DriverSettings") -> None:
        if settings.permissions in desk.GATED and (os.environ | settings.env).get(CONFIG_VARIABLE):
            raise ValueError(
                f"{CONFIG_VARIABLE} is set, and the gate for permissions needs it; put those settings in a file"
                ' that OPENCODE_CONFIG names, or set permissions = "own"'
            )

    def plan(self, call: Call) -> Plan:
        command = [
            *call.settings.command,
            *("run", "--format", "json"),
            *(["--auto"] if call.settings.permissions == "all" else []),
            *option("--model", call.settings.model),
            *option("--session", call.resume and call.resume["session"]),
        ]
        is_gated = call.settings.permissions in desk.GATED
        return Plan(command, for_the_model(call.prompt), _gate_environment(call) if is_gated else dict(desk.NO_HOLD))
