"""What the wrapper adds to a status line, and what an idle one writes: `python -m benchmarks.status_line`."""

import json
import os
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from itertools import count
from pathlib import Path

from benchmarks.timing import elapsed_ms
from gateway.agents.command import HookCommand
from gateway.agents.registry import CLIS
from gateway.agents.setup.status_line import wrap
from gateway.demo.scratch import ScratchGateway
from gateway.server.status_lines import POLL_S
from hil.bench.waiting import until

ROUNDS = 100
MAX_RATIO = 2.5
OWN = "wc -c"
RESETS_AT = int(time.time()) + 3600


def payload(cents: int) -> bytes:
    """Its duration differs each time, as a real one's does."""
    figures = {
        "cost": {"total_cost_usd": cents / 100, "total_duration_ms": time.monotonic_ns() // 10**6},
        "context_window": {"context_window_size": 200_000, "used_percentage": cents % 100},
        "rate_limits": {name: {"used_percentage": 42, "resets_at": RESETS_AT} for name in ("five_hour", "seven_day")},
    }
    return json.dumps({"session_id": "timed", "prompt_id": "p", "cwd": str(Path.cwd()), **figures}).encode()


def redraw(line: str, given: bytes) -> None:
    env = {"PATH": os.defpath, "CLAUDE_PID": str(os.getpid())}
    if int(subprocess.run(["/bin/sh", "-c", line], input=given, env=env, capture_output=True).stdout) != len(given):
        raise RuntimeError("the owner's command did not get the payload")


def ratio_of(name: str, line: str, cents: Callable[[], int]) -> float:
    bare = partial(subprocess.run, [sys.executable, "-c", "pass"], input=b"", capture_output=True, check=True)
    # Interleaved, so that a change in the machine's load falls on all alike.
    rounds = [
        (elapsed_ms(bare), elapsed_ms(redraw, OWN, given), elapsed_ms(redraw, line, given))
        for given in (payload(cents()) for _ in range(ROUNDS))
    ]
    bare_ms, own_ms, wrapped_ms = (statistics.median(times) for times in zip(*rounds, strict=True))
    added_ms = wrapped_ms - own_ms
    print(f"{name:26}{added_ms:4.0f} ms, {added_ms / bare_ms:.2f} times python -c pass ({bare_ms:.0f} ms)", flush=True)
    return float(added_ms / bare_ms)


def versions(gateway: ScratchGateway) -> dict[Path, int]:
    """Of all that a redraw could write to."""
    home = gateway.home
    paths = [home.status_lines, *home.status_lines.iterdir(), home.state_db, Path(f"{home.state_db}-wal")]
    return {path: path.stat().st_mtime_ns for path in paths}


def await_cost(gateway: ScratchGateway, cents: int) -> None:
    """A wrapper that fails is silent, and fast."""
    until(lambda: round((gateway.client.usage()["total"]["cost_usd"] or 0) * 100) == cents, "the cost to be counted")


def main() -> int:
    with tempfile.TemporaryDirectory() as folder, ScratchGateway(Path(folder)) as gateway:
        declared = CLIS["claude"].status_line
        assert gateway.process and declared
        line, rising = wrap(declared, HookCommand.here("claude", gateway.home.root), OWN), count().__next__
        print(f"Added to the owner's line, the median of {ROUNDS} rounds; at most {MAX_RATIO} times:", flush=True)
        ratios = [ratio_of("figures that change", line, rising)]
        await_cost(gateway, ROUNDS - 1)

        before = versions(gateway)
        ratios.append(ratio_of("figures that do not", line, lambda: ROUNDS - 1))
        time.sleep(2 * POLL_S)
        written = [path.name for path, _ in versions(gateway).items() - before.items()]

        gateway.process.send_signal(signal.SIGSTOP)
        ratios.append(ratio_of("with the gateway hung", line, rising))
        gateway.process.send_signal(signal.SIGCONT)
        await_cost(gateway, 2 * ROUNDS - 1)
    print(f"Written by {ROUNDS} redraws that changed nothing: {', '.join(written) or 'nothing'}")
    return int(max(ratios) > MAX_RATIO or bool(written))


if __name__ == "__main__":
    sys.exit(main())
