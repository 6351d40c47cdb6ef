"""Leads a job's permission requests to the desk, once each, whether or not `gateway setup` has been run.

Each driver adds a hook of its own for the one run, and only that hook gets time to hold a request. To the hooks that
setup installed, the job's environment gives none, so they only report.
"""

import json
import shlex
import sys

from host.base.limits import MAX_HOLD_S
from host.jobs.drivers.interface import Call
from host.jobs.spool import HOLD_VARIABLE

HOOK_LINE = 'eval "$ANDON_JOB_HOOK"'
GATED = ("ask", "edit")
NO_HOLD = {HOLD_VARIABLE: "0"}


def hook_environment(call: Call, cli: str, *arguments: str) -> dict[str, str]:
    """For a CLI whose own hooks can answer a request. They run HOOK_LINE."""
    return NO_HOLD | {"ANDON_JOB_HOOK": shlex.join(["exec", *_hook(call, cli), *arguments])}


def gate_environment(call: Call) -> dict[str, str]:
    """For a program that leaves each decision to gate.py."""
    gate = {
        "command": python("gate"),
        "hook": _hook(call, "acp"),
        "permissions": call.settings.permissions,
        "cwd": call.cwd,
        "guarded": call.guarded,
    }
    return NO_HOLD | {"ANDON_JOB_GATE": json.dumps(gate)}


def python(module: str, package: str = "host.jobs.drivers") -> list[str]:
    # It runs in the agent's folder and environment. -E and -P keep a project's own `host` or `json` from loading.
    return [sys.executable, "-EP", "-m", f"{package}.{module}"]


def _hook(call: Call, cli: str) -> list[str]:
    hold_s = call.hold_s if call.settings.hold_s is None else call.settings.hold_s
    return ["env", f"{HOLD_VARIABLE}={min(hold_s, MAX_HOLD_S)}", *call.hook, cli, "--home", call.gateway_home]
