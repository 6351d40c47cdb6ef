"""Recorded and made-up runs, as a driver gets them."""

import json
from pathlib import Path

from host.jobs import drivers
from host.jobs.drivers import ClosedAsk, Run

RECORDINGS = Path(__file__).with_name("recordings")
LABELS = json.loads((RECORDINGS / "labels.json").read_bytes())
STREAMS = [name for name in LABELS if "/acp_" not in name]
CLIS = ["claude", "codex", "gemini", "pi", "opencode", "copilot"]


def stream(name):
    return (RECORDINGS / f"{name}.ndjson").read_bytes()


def events(name):
    return [json.loads(line) for line in stream(name).splitlines()]


def as_lines(events):
    return b"".join(json.dumps(event).encode() + b"\n" for event in events)


def recorded_asks(name):
    path = RECORDINGS / f"{name}.hooks.ndjson"
    asks = []
    for hook in map(json.loads, path.read_bytes().splitlines() if path.exists() else []):
        reply, request = json.dumps(hook["reply"]), hook["stdin"]
        state = "denied" if '"deny"' in reply else "allowed" if '"allow"' in reply else "withdrawn"
        text = json.dumps(request.get("tool_input") or request["toolInput"])
        asks.append(ClosedAsk("tool", text, "expired" if "timeout" in name and "slow" not in name else state))
    return asks


class Judge:
    def __init__(self, folder):
        self.folder = folder

    def __call__(self, cli, stdout, stderr="", exit_code=0, **fields):
        """`stdout` is bytes, or a list of events."""
        run = Run(self.folder, self.folder / "stdout", self.folder / "stderr", exit_code, **fields)
        run.stdout.write_bytes(stdout if isinstance(stdout, bytes) else as_lines(stdout))
        run.stderr.write_text(stderr, encoding="utf-8")
        return drivers.load(cli).judge(run)

    def recording(self, name, **fields):
        label = LABELS[name]
        return self(name.partition("/")[0], stream(name), label["stderr"], label["exit_code"], **fields)


def outcome(verdict):
    return verdict.state, verdict.reason
