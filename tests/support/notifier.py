"""A stand-in for the desktop's notifier."""

import os
import sys


def record_alerts(tmp_path, monkeypatch):
    """Returns a file that gets each alert's title and text as a line of JSON."""
    calls = tmp_path / "calls"
    calls.touch()
    recorder = f"import json, sys; print(json.dumps(sys.argv[-2:]), file=open({str(calls)!r}, 'a'))"
    for name in ("notify-send", "osascript"):
        (tmp_path / name).write_text(f"#!{sys.executable}\n{recorder}\n")
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    return calls
