"""How long the commands that people type all day take, on a terminal: `python -m benchmarks.commands`."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from gateway.demo.scratch import ScratchGateway

ROUNDS, SESSIONS = 50, 5
MAX_RATIO = 12
BARE = "python -c pass"
PROGRAM = str(Path(sys.executable).with_name("gateway"))


def elapsed_ms(gateway: ScratchGateway, command: list[str], expected: str = "") -> float:
    screen, terminal = os.openpty()
    with open(screen, "rb", buffering=0) as shown, open(terminal, "wb"):
        started = time.perf_counter()
        subprocess.run(command, env=gateway.environment | {"TERM": "xterm"}, stdout=terminal, check=True)
        elapsed = (time.perf_counter() - started) * 1000
        if expected and expected.encode() not in shown.read(65536):
            raise RuntimeError(f"{command} did not print {expected!r}")
    return elapsed


def main() -> int:
    times: defaultdict[str, list[float]] = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder, ScratchGateway(Path(folder)) as gateway:
        for number in range(SESSIONS):
            gateway.client.report("script", f"s{number}", "working", cwd=folder)
        print(f"Timing {ROUNDS} rounds ...", file=sys.stderr)
        for _ in range(ROUNDS):  # interleaved, so that a change in the machine's load falls on all alike
            first, second = (gateway.client.ask("script", f"s{n}", "Bash", "make test")["id"] for n in range(2))
            times[BARE].append(elapsed_ms(gateway, [sys.executable, "-c", "pass"]))
            for arguments, expected in (
                (["status"], "waiting"),
                (["asks"], first),
                (["allow", first], "allowed"),
                (["deny", second], "denied"),
            ):
                times[f"gateway {arguments[0]}"].append(elapsed_ms(gateway, [PROGRAM, *arguments], expected))

    medians = {name: statistics.median(each) for name, each in times.items()}
    for name, median in medians.items():
        print(f"{name:16}{median:4.0f} ms (median), {median / medians[BARE]:4.1f} times the first; at most {MAX_RATIO}")
    return int(max(medians.values()) > MAX_RATIO * medians[BARE])


if __name__ == "__main__":
    sys.exit(main())
