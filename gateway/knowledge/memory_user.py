"""Memory as a command or an MCP client uses it: in which project, in which job, and how far it is trusted."""

import os
import sqlite3
import threading
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from gateway.home import Home
from gateway.knowledge.backend import MemoryBackend
from host.base import projects
from host.base.errors import AndonError, Unavailable
from host.desk.sessions.place import project_root
from host.jobs import queries
from host.knowledge.project_memory import ProjectMemory, read_state
from host.store.sql import Reader
from memory import Entry, Memory, NewEntry, Project

if TYPE_CHECKING:
    from gateway.client import Client
    from gateway.config import Config
    from host.jobs.prompts import Context


@dataclass(frozen=True)
class MemoryUser:
    """`job_session` is AGENT/SESSION inside a job. Outside one, `has_read_untrusted` is the only record of that."""

    home: Home
    job_session: str | None = None
    has_read_untrusted: threading.Event = field(default_factory=threading.Event)

    @property
    def job(self) -> str | None:
        return self.job_session and self.job_session.rpartition("/job-")[2]

    def project_in(self, folder: str) -> Project:
        try:
            return projects.of(folder, self._worker())
        except OSError as error:
            raise Unavailable(f"cannot tell the project of {folder} ({error.strerror}); try again") from error

    def project_at(self, given: str, cwd: str) -> Project | None:
        """The project of a path, or that of `cwd` if it goes by this name. For any other name, None."""
        folder = os.path.expanduser(given)
        # A name may hold a slash, as in acme/backend.
        if os.path.isabs(folder) or given.replace(os.sep, "/").split("/")[0] in (".", ".."):
            return self.project_in(os.path.join(cwd, folder))
        here = self.project_in(cwd)
        return here if given in (here.name, project_root(cwd).name) else None

    def meet(self, memory: MemoryBackend, project: Project) -> None:
        if not isinstance(memory, Memory):
            with self._gateway() as gateway:
                gateway.meet_project(**project.fields())
        elif memory.path.exists():
            self.projects(memory).meet(project)

    def projects(self, memory: Memory) -> ProjectMemory:
        return ProjectMemory(memory, self.home.state_db)

    def add(self, memory: MemoryBackend, new: NewEntry) -> Entry:
        new = new.model_copy(update={"untrusted": new.untrusted or self.is_untrusted()})
        return memory.add(self.projects(memory).placed(new) if isinstance(memory, Memory) else new)

    def prepared(self, memory: MemoryBackend, entries: list[NewEntry]) -> list[NewEntry]:
        """As an import of this user's is to be stored."""
        if self.is_untrusted():
            entries = [entry.model_copy(update={"untrusted": True}) for entry in entries]
        return self.projects(memory).all_placed(entries) if isinstance(memory, Memory) else entries

    def context_from_gateway(self, memory: MemoryBackend, task: str, cwd: str | None, project: Project) -> "Context":
        from host.jobs.prompts import Context

        with self._gateway() as gateway:
            told = Context(**gateway.memory_context(task, cwd, **project.fields()))
        self.will_read(memory.get(each).untrusted for each in told.entries)
        return told

    def context_from_file(
        self, memory: Memory, config: "Config", task: str, cwd: str | None, project: Project
    ) -> "Context":
        from host.knowledge.context import compose, relevant_entries
        from host.knowledge.skills.library import SkillLibrary

        self.meet(memory, project)
        entries = relevant_entries(memory, config.memory, task, project)
        skills = SkillLibrary(self.home.skills, config.skills).relevant(task, cwd)
        told = compose(entries, skills, config.memory.context_chars)
        self.will_read(entry.untrusted for entry in entries if entry.id in told.entries)
        return told

    def is_untrusted(self) -> bool:
        """A job that cannot be looked up is."""
        if self.has_read_untrusted.is_set() or not self.job:
            return self.has_read_untrusted.is_set()
        if not self._worker():  # the file answers while the gateway restarts, and in a sandbox without loopback
            with suppress(sqlite3.Error, OSError), read_state(self.home.state_db) as state:
                return not (state and queries.is_trusted(Reader(state), self.job))
        with suppress(AndonError), self._gateway() as gateway:
            return bool(gateway.get_job(self.job)["untrusted"])
        return True

    def will_read(self, untrusted: Iterable[bool]) -> None:
        """Call it before anything is shown. If a job's record cannot say that it has read such words, it may not."""
        if not any(untrusted) or self.has_read_untrusted.is_set():
            return
        if self.job:
            try:
                with self._gateway() as gateway:
                    gateway.mark_untrusted(self.job)
            except Unavailable as error:
                raise Unavailable(f"a job reads untrusted words only once the gateway has noted it: {error}") from None
        self.has_read_untrusted.set()

    def _worker(self) -> str | None:
        if not self.home.worker_login.exists():
            return None
        from gateway.mqtt.workers.login import WorkerLogin

        return WorkerLogin.read(self.home.worker_login).name

    def _gateway(self) -> "Client":
        from gateway.client import Client

        return Client(token=self.home.token_for_call(self.home.agent_token), home=self.home)
