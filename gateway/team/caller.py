"""Which session runs this command, and where its mail is kept."""

import os

from gateway.agents.context import default_home, is_worker, job_session, team_db
from host.team.backend import MailBackend
from host.team.local_mail import LocalMail
from host.team.records import Process, TeamCaller

MARK_VARIABLE = "ANDON_PEER"


def open_mail(home: str | None = None) -> MailBackend:
    """The one place where the commands choose their back end."""
    home = home or default_home()
    if is_worker(home):
        from gateway.team.remote import RemoteMail

        return RemoteMail(home)
    return LocalMail(team_db(home))


def current_caller() -> TeamCaller:
    signed = _signed_sessions()
    # One CLI that was started from another has the signs of both.
    agent = _nearest_agent() if len(signed) > 1 else "".join(signed)
    session = signed.get(agent, "")
    return TeamCaller(os.getcwd(), agent, session, os.environ.get(MARK_VARIABLE, ""), bool(job_session()))


def runs_in_an_agent() -> bool:
    return bool(job_session() or _signed_sessions() or _nearest_agent())


def agent_process(caller: TeamCaller) -> Process | None:
    """The process of the caller's CLI, if it can be seen from here."""
    from gateway.agents.process_probe import ProcessProbe
    from host.desk.sessions.reports import SessionOrigin
    from host.team.processes import describe

    origin = SessionOrigin(agent=caller.agent, session=caller.session or "-", cwd=caller.cwd, reporter_pid=os.getpid())
    found = ProcessProbe().find(origin)
    # Process 1 is a sandbox's first, which bears the CLI's name and ends with the command.
    return describe(found.pid) if found and found.pid != 1 else None


def _signed_sessions() -> dict[str, str]:
    """Each CLI whose sign is in the environment, with its session's id if it tells."""
    from gateway.agents.registry import CLIS  # a sender that names itself is spared the declarations

    env = os.environ
    return {name: env.get(cli.session_variable, "") for name, cli in CLIS.items() if env.get(cli.sign_variable)}


def _nearest_agent() -> str:
    import psutil

    from gateway.agents.processes import identify

    for process in psutil.Process().parents():
        facts = process.as_dict(["name", "cmdline"])
        if agent := identify(facts["name"] or "", facts["cmdline"] or []):
            return agent
    return ""
