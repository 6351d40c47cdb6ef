"""What the gateway adds to a program's own time, from submit to result: `python -m benchmarks.jobs`."""

import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from gateway.demo.scratch import ScratchGateway

ROUNDS = 60
MAX_ADDED_MS = 100
PROJECT_FILES = 300
AGENTS = """
agents.echo = {driver = "command", command = ["cat"]}
agents.spare = {driver = "command", command = ["cat"]}
"""


def elapsed_ms(run: Callable[[str], str], prompt: str) -> float:
    started = time.perf_counter()
    result = run(prompt)
    elapsed = (time.perf_counter() - started) * 1000
    if not result.endswith(prompt):
        raise RuntimeError(f"{prompt!r} came back as {result[-200:]!r}")
    return elapsed


def make_project(folder: Path) -> str:
    """A routed job takes a digest of its repository first, so that it knows whether a fallback is safe."""
    subprocess.run(["git", "init", "--quiet", folder], check=True)
    for number in range(PROJECT_FILES):
        (folder / f"module_{number}.py").write_text(f"print({number})\n" * 500)
    return str(folder)


def main() -> int:
    with tempfile.TemporaryDirectory() as folder, ScratchGateway(Path(folder, "home"), AGENTS) as gateway:
        cwd = make_project(Path(folder, "project"))
        ways: dict[str, Callable[[str], str]] = {
            "directly": lambda text: subprocess.run(["cat"], input=text, capture_output=True, text=True).stdout,
            "named agent": lambda text: gateway.client.run(text, agent="echo", cwd=cwd)["result"] or "",
            "routed": lambda text: gateway.client.run(text, cwd=cwd)["result"] or "",
            "`gateway run`": lambda text: gateway.run("run", text, "--agent", "echo", "--cwd", cwd).stdout,
        }
        print(f"Timing {ROUNDS} rounds ...", file=sys.stderr)
        # Interleaved, so that a change in the machine's load falls on all alike.
        rounds = [[elapsed_ms(run, f"say {number}") for run in ways.values()] for number in range(ROUNDS)]

    times = dict(zip(ways, zip(*rounds, strict=True), strict=True))
    added = {way: statistics.median(times[way]) - statistics.median(times["directly"]) for way in ways}
    for way, taken in times.items():
        p90 = statistics.quantiles(taken, n=10)[-1]
        print(f"{way:14} median {statistics.median(taken):4.0f} ms, p90 {p90:4.0f}; adds {added[way]:4.0f}")
    print(f"A job may add at most {MAX_ADDED_MS} ms. `gateway run` also starts Python, and has no target.")
    return int(max(added["named agent"], added["routed"]) > MAX_ADDED_MS)


if __name__ == "__main__":
    sys.exit(main())
