"""How long a status hook keeps an agent waiting: `python -m benchmarks.hook`."""

import json
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from gateway.agents.command import HookCommand
from gateway.demo.scratch import ScratchGateway
from host.base.limits import MAX_MESSAGE_CHARS

ROUNDS = 100
HUNG_ROUNDS = 20
MAX_RATIO = 2.5
MAX_HUNG_MS = 300
DOCS = Path(__file__).parents[1] / "docs"


def elapsed_ms(command: list[str], stdin: bytes) -> float:
    started = time.perf_counter()
    output = subprocess.run(command, input=stdin, capture_output=True, check=True)
    elapsed = (time.perf_counter() - started) * 1000
    if output.stdout or output.stderr:
        raise RuntimeError(f"{command} printed {output.stdout + output.stderr!r}")
    return elapsed


def event(name: str, **fields: object) -> bytes:
    return json.dumps({"hook_event_name": name, "session_id": "timed", "cwd": str(Path.cwd()), **fields}).encode()


def tool_event(number: int) -> bytes:
    """Each differs from the last, so that each is news which the gateway commits before it replies."""
    return event("PreToolUse", tool_name=f"T{number}", tool_input={"command": f"pytest -q tests/test_{number}.py"})


def stop_event(chars: int, number: int) -> bytes:
    """Its message is Markdown from the docs."""
    prose = "".join(page.read_text("utf-8") for page in sorted(DOCS.glob("*.md")))
    return event("Stop", last_assistant_message=f"{prose[: chars - 40]}\n\nShould I go on to step {number}?")


CASES: dict[str, Callable[[int], bytes]] = {
    "a tool call": tool_event,
    "a turn's end, 2,000 characters": partial(stop_event, 2000),
    f"a turn's end, {MAX_MESSAGE_CHARS:,} characters": partial(stop_event, MAX_MESSAGE_CHARS),
}


def ratio_of(name: str, gateway: ScratchGateway, hook: list[str]) -> float:
    rounds, shown = [], set()
    # Interleaved, so that a change in the machine's load falls on both alike.
    for number in range(ROUNDS):
        rounds.append((elapsed_ms([sys.executable, "-c", "pass"], b""), elapsed_ms(hook, CASES[name](number))))
        # This also waits for the masking, which would else slow the next bare start and flatter the hook.
        shown |= {(session["activity"], session["last_message"]) for session in gateway.client.sessions()}
    if len(shown) < ROUNDS:  # a hook that fails is silent, and fast
        raise RuntimeError("the hook's reports did not reach the gateway")
    bare_ms, hook_ms = (statistics.median(times) for times in zip(*rounds, strict=True))
    print(f"{name:34}{hook_ms:4.0f} ms, {hook_ms / bare_ms:.2f} times python -c pass ({bare_ms:.0f} ms)")
    return float(hook_ms / bare_ms)


def slowest_when_hung(name: str, hook: list[str]) -> float:
    times = [elapsed_ms(hook, CASES[name](number)) for number in range(HUNG_ROUNDS)]
    print(f"{name:34}{statistics.median(times):4.0f} ms, slowest {max(times):.0f}")
    return max(times)


def main() -> int:
    with tempfile.TemporaryDirectory() as folder, ScratchGateway(Path(folder)) as gateway:
        assert gateway.process
        hook = HookCommand.here("claude", gateway.home.root).argv
        print(f"The median of {ROUNDS} rounds; at most {MAX_RATIO} times:", flush=True)
        ratios = [ratio_of(name, gateway, hook) for name in CASES]
        gateway.process.send_signal(signal.SIGSTOP)
        print(f"With the gateway hung; at most {MAX_HUNG_MS} ms:", flush=True)
        hung_ms = [slowest_when_hung(name, hook) for name in CASES]
    return int(max(ratios) > MAX_RATIO or max(hung_ms) > MAX_HUNG_MS)


if __name__ == "__main__":
    sys.exit(main())
