"""`gateway status-line CLI --home DIR`: hands a status payload on to the owner's own line, and keeps its figures.

It opens no socket, so the gateway's health is nothing to it. Each conversation of each process has one file, which is
rewritten only when its figures change. gateway/server/status_lines.py reads them.
"""

import _signal  # type: ignore[import-not-found]  # the signal module loads enum
import os
import time

from gateway.agents.context import job_session
from gateway.agents.translator import Json, Translator, digest, path_or_none
from host.base import quick_json
from host.base.limits import MAX_NAME_CHARS

FOLDER = "status-lines"
MAX_PAYLOAD_BYTES = 1024 * 1024
MAX_FILE_BYTES = 65536
# The owner's line waits for this process, which a disk that hangs must not hold up for long.
PATIENCE_S = 1


def main(arguments: list[str]) -> None:
    """Ends the process."""
    try:
        content = _pass_on()
        if hasattr(_signal, "alarm"):
            _signal.alarm(PATIENCE_S)
        agent, _, home = arguments
        if agent.isidentifier() and len(content) <= MAX_PAYLOAD_BYTES and not job_session():
            module = __import__(f"gateway.agents.clis.{agent}.hook", fromlist=["TRANSLATOR"])
            keep(home, agent, module.TRANSLATOR, quick_json.loads(content))
    finally:
        os._exit(0)


def _pass_on() -> bytes:
    """Before anything that might fail. The owner's command need not read it."""
    content, is_wanted = b"", True
    while chunk := os.read(0, 65536):
        if len(content) <= MAX_PAYLOAD_BYTES:
            content += chunk
        try:
            while chunk and is_wanted:
                chunk = chunk[os.write(1, chunk) :]
        except OSError:
            is_wanted = False
    return content


def keep(home: str, agent: str, translator: Translator, payload: Json) -> None:
    try:  # noqa: SIM105 - contextlib is slow to import
        _keep(home, agent, translator, payload)
    except (OSError, ValueError, LookupError, TypeError):  # a hook has yet to report, and the next redraw tries again
        pass


def _keep(home: str, agent: str, translator: Translator, payload: Json) -> None:
    session, pid = payload["session_id"][:MAX_NAME_CHARS], os.environ.get(translator.pid_variable, "")
    if not (session and isinstance(session, str)):
        return
    path = os.path.join(home, FOLDER, digest(agent, session, pid) + ".json")
    before = _read(path)
    figures = translator.status_figures(payload, before.get("figures", {}))
    if figures == before.get("figures", {}):
        return
    kept = before or {
        "agent": agent,
        "session": session,
        "pid": int(pid) if pid.isdecimal() else None,
        "cwd": path_or_none(payload.get("cwd")),
        "account": translator.account(os.environ),
        "counter": f"status line {time.time_ns()}",
    }
    _write(path, quick_json.dumps(kept | {"figures": figures}).encode())


def _read(path: str) -> Json:
    try:
        with open(path, "rb") as file:
            return dict(quick_json.loads(file.read(MAX_FILE_BYTES)))
    except (FileNotFoundError, ValueError):  # a power cut may leave it empty
        return {}


def _write(path: str, content: bytes) -> None:
    """In one step, since a CLI kills a redraw that a newer one has overtaken."""
    if not os.path.isdir(folder := os.path.dirname(path)):
        os.mkdir(folder, 0o700)
    draft = f"{path}.{os.getpid()}"
    try:
        with open(draft, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(content)
        os.replace(draft, path)
    except OSError:
        os.unlink(draft)
