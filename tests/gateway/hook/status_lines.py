"""Runs a wrapped status line as the CLIs do, on payloads of the shape that Claude Code 2.1 writes."""

import json
import os
import subprocess
import time

from gateway.agents.command import HookCommand
from gateway.agents.registry import CLIS
from gateway.agents.setup.status_line import wrap

RESETS_AT = int(time.time()) + 3600


def payload(cost=0, session="s", context=6, five_hour=42, is_prompted=True, **fields):
    return {
        "session_id": session,
        **({"prompt_id": "p"} if is_prompted else {}),
        "cwd": "/",
        "cost": {"total_cost_usd": cost, "total_duration_ms": time.monotonic_ns()},
        "context_window": {"context_window_size": 1000000, "used_percentage": context},
        "rate_limits": {"five_hour": {"used_percentage": five_hour, "resets_at": RESETS_AT}},
    } | fields


def wrapped(home, own="echo mine", cli="claude"):
    return wrap(CLIS[cli].status_line, HookCommand.here(cli, home), own)


def run_line(line, given, shell="/bin/sh", **variables):
    """Its output, its errors and its exit code."""
    content = given if isinstance(given, bytes) else json.dumps(given).encode()
    env = {"PATH": os.defpath, "CLAUDE_PID": str(os.getpid())} | variables
    ended = subprocess.run([shell, "-c", line], input=content, env=env, capture_output=True, timeout=60)
    return ended.stdout, ended.stderr, ended.returncode


def redraw(home, given, **variables):
    assert run_line(wrapped(home), given, **variables) == (b"mine\n", b"", 0)


def kept(home):
    """Each file, with what any write would change."""
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in home.glob("status-lines/*")}
