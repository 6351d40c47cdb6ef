"""How long a status hook keeps an agent waiting: `python -m benchmarks.hook`."""

import json
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from gateway.agents.command import HookCommand
from gateway.demo.scratch import ScratchGateway

ROUNDS = 100
HUNG_ROUNDS = 20
MAX_RATIO = 2.5
MAX_HUNG_MS = 300


def elapsed_ms(command: list[str], stdin: bytes) -> float:
    started = time.perf_counter()
    output = subprocess.run(command, input=stdin, capture_output=True, check=True)
    elapsed = (time.perf_counter() - started) * 1000
    if output.stdout or output.stderr:
        raise RuntimeError(f"{command} printed {output.stdout + output.stderr!r}")
    return elapsed


def tool_event(number: int) -> bytes:
    """Each names another tool, so that each is news which the gateway commits before it replies."""
    event = {"hook_event_name": "PreToolUse", "session_id": "timed", "cwd": str(Path.cwd()), "tool_name": f"T{number}"}
    return json.dumps(event).encode()


def main() -> int:
    with tempfile.TemporaryDirectory() as folder, ScratchGateway(Path(folder)) as gateway:
        assert gateway.process
        hook = HookCommand.here("claude", gateway.home.root).argv
        bare = [sys.executable, "-c", "pass"]
        print(f"Timing {ROUNDS} rounds, then {HUNG_ROUNDS} with the gateway hung ...", file=sys.stderr)
        # Interleaved, so that a change in the machine's load falls on both alike.
        rounds = [(elapsed_ms(bare, b""), elapsed_ms(hook, tool_event(number))) for number in range(ROUNDS)]
        # A hook that fails is silent, and fast.
        if not any(session["detail"] for session in gateway.client.sessions()):
            raise RuntimeError("the hook's reports did not reach the gateway")
        gateway.process.send_signal(signal.SIGSTOP)
        hung_ms = [elapsed_ms(hook, tool_event(number)) for number in range(HUNG_ROUNDS)]

    bare_ms, hook_ms = (statistics.median(times) for times in zip(*rounds, strict=True))
    ratio = hook_ms / bare_ms
    print(f"python -c pass  {bare_ms:4.0f} ms (median)")
    print(f"status hook     {hook_ms:4.0f} ms, {ratio:.2f} times that; at most {MAX_RATIO}")
    print(f"gateway hung    {statistics.median(hung_ms):4.0f} ms, slowest {max(hung_ms):.0f}; at most {MAX_HUNG_MS}")
    return int(ratio > MAX_RATIO or max(hung_ms) > MAX_HUNG_MS)


if __name__ == "__main__":
    sys.exit(main())
