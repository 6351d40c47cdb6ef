"""What the operating system says of a process that calls the gateway."""

from contextlib import suppress

import psutil

from host.base.errors import Forbidden
from host.jobs.delegation import CallingProcess
from host.jobs.spool import SESSION_VARIABLE


def job_sessions(process: psutil.Process) -> list[str]:
    """Outermost first. Some CLIs give their MCP servers a bare environment, so a process's own says too little."""
    found = []
    for each in (*reversed(process.parents()), process):
        with suppress(psutil.Error):
            if session := each.environ().get(SESSION_VARIABLE):
                found.append(session)
    return list(dict.fromkeys(found))


def inspect_caller(pid: int, client: tuple[str, int] | None, server: tuple[str, int] | None) -> CallingProcess:
    """A caller could name any process, so it counts only if it holds the other end of this very connection."""
    with suppress(psutil.Error):
        process = psutil.Process(pid)
        if any((link.laddr, link.raddr) == (client, server) for link in process.net_connections("tcp")):
            return CallingProcess(process.cwd(), job_sessions(process))
    raise Forbidden(f"pid: process {pid} is not the one that sent this; give your own, from the gateway's machine")
