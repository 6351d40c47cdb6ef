"""Decides one tool call by the agent's `permissions`, or else asks the desk: `python -m host.jobs.drivers.gate`.

It takes a tool call of the Agent Client Protocol on stdin. It prints `{"behavior": "allow"}` or
`{"behavior": "deny", "message": ...}`, and nothing if nobody decided. Its settings are in ANDON_JOB_GATE.
"""

import json
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any


def is_permitted(call: dict[str, Any], permissions: str, cwd: str, guarded: Sequence[str]) -> bool:
    if permissions != "edit" or call.get("kind") != "edit":
        return permissions == "all"
    parts = [*(call.get("locations") or []), *(call.get("content") or [])]
    paths = [part["path"] for part in parts if "path" in part]
    return bool(paths) and all(_is_project_file(path, Path(cwd).resolve(), guarded) for path in paths)


def _is_project_file(path: str, project: Path, guarded: Sequence[str]) -> bool:
    # Agents expand these prefixes themselves, and a hidden file such as .git/hooks/pre-commit is code that will run.
    if path.startswith(("~", "@", "file:")):
        return False
    target = (project / path).resolve()
    if any(f"/{name.strip('/')}/".lower() in f"{target}/".lower() for name in guarded):  # macOS ignores case
        return False
    return target.is_relative_to(project) and not any(step[0] == "." for step in target.relative_to(project).parts)


def main() -> None:
    gate, call = json.loads(os.environ["ANDON_JOB_GATE"]), json.load(sys.stdin.buffer)
    if is_permitted(call, gate["permissions"], gate["cwd"], gate["guarded"]):
        print(json.dumps({"behavior": "allow"}))
        return
    with TemporaryFile() as payload:
        payload.write(json.dumps({"sessionId": "job", "cwd": gate["cwd"], "toolCall": call}).encode())
        payload.seek(0)
        os.dup2(payload.fileno(), sys.stdin.fileno())
        # Becoming the hook, and not its parent, means that ending this process withdraws the ask.
        os.execvp(gate["hook"][0], gate["hook"])


if __name__ == "__main__":
    main()
