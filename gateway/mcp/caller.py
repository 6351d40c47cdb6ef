"""Who uses the tools, and how they reach the gateway and the commons on that one's behalf."""

import os
import threading
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import psutil

from gateway.client import Client
from gateway.home import Home
from gateway.knowledge.memory_user import MemoryUser
from gateway.system.calling_process import job_sessions
from gateway.team.caller import current_caller, open_mail
from host.team.backend import MailBackend
from host.team.records import TeamCaller

if TYPE_CHECKING:
    from gateway.config import Config
    from host.knowledge.skills.library import SkillLibrary

UNNAMED = "mcp"


@dataclass(frozen=True)
class McpCaller:
    """Over stdio this process stands in for its client, whose folder and ancestors it has. Over HTTP `cwd` is None."""

    home: Home
    given_name: str | None
    default_agent: str | None
    cwd: str | None = None
    cli: str | None = None
    # Either is the hooks' token unless it is given.
    token: str | None = None
    delegating_token: str | None = None
    # Over HTTP: the name of its token, the name or path of its project, and the worker that it is on.
    token_name: str | None = None
    given_project: str | None = None
    worker: str | None = None
    has_read_untrusted: threading.Event = field(default_factory=threading.Event)

    @classmethod
    def of_this_process(cls, home: Home, name: str | None, default_agent: str | None, cli: str | None) -> "McpCaller":
        return cls(home, name, default_agent, os.getcwd(), cli or current_caller().agent or None)

    @property
    def name(self) -> str:
        return self.given_name or self.cli or UNNAMED

    @property
    def pid(self) -> int | None:
        return os.getpid() if self.cwd else None

    def job_session(self) -> str | None:
        """AGENT/SESSION, inside a job."""
        return next(reversed(job_sessions(psutil.Process())), None) if self.cwd else None

    def in_memory(self) -> MemoryUser:
        return MemoryUser(self.home, self.job_session(), self.has_read_untrusted)

    def in_teams(self) -> TeamCaller:
        if not self.cwd or self.job_session():
            return TeamCaller("", in_job=True)  # it has no name but the one that it states
        caller = current_caller()
        # A CLI that was started from another has that one's signs in its environment.
        return caller if self.cli in (None, caller.agent) else TeamCaller(self.cwd, self.cli or "", mark=caller.mark)

    def gateway(self, delegating: bool = False) -> Client:
        """A new client each time, because the gateway may have started or moved since the last."""
        token = (self.delegating_token if delegating else self.token) or self.home.token_for_call(self.home.agent_token)
        return Client(token=token, home=self.home, door="mcp")

    def config(self) -> "Config":
        from gateway.config import Config, load

        return load(self.home.config) if self.home.config.exists() else Config()

    def skills(self) -> "SkillLibrary":
        from host.knowledge.skills.library import SkillLibrary

        return SkillLibrary(self.home.skills, self.config().skills)

    def commons(self) -> Home:
        """The home, with its commons in place even if no gateway has ever run."""
        if not self.home.commons.is_dir():
            self.home.create()
        return self.home

    def mail(self) -> MailBackend:
        return open_mail(str(self.commons().root))
