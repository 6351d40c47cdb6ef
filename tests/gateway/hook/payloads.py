"""Recorded hook payloads, and the hook as an agent runs it."""

import json
import subprocess
import sys
from pathlib import Path

RECORDINGS = Path(__file__).parents[2] / "recordings"


def recording(agent, case):
    """Each event's name and payload, in order."""
    lines = (RECORDINGS / agent / f"{case}.hooks.ndjson").read_text("utf-8").splitlines()
    return [(line["event"], line["stdin"]) for line in map(json.loads, lines)]


def recorded(agent, event, case="hook_approve", **changes):
    return next(payload for name, payload in recording(agent, case) if name == event) | changes


def start_hook(home, agent, payload, *flags, env=None):
    hook = subprocess.Popen(
        [sys.executable, "-m", "gateway", "hook", agent, "--home", str(home), *flags],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        env=env or {"HOME": str(home)},
    )
    hook.stdin.write(payload if isinstance(payload, bytes) else json.dumps(payload).encode())
    hook.stdin.close()
    return hook


def output_of(hook):
    """All that it printed on either stream. Any exit code but 0 fails the test."""
    with hook:
        try:
            assert hook.wait(timeout=60) == 0
        finally:
            hook.kill()
        return hook.stdout.read().decode()


def run_hook(home, agent, payload, *flags, env=None):
    return output_of(start_hook(home, agent, payload, *flags, env=env))
