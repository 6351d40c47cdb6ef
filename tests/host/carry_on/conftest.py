import json
import sqlite3
import time
from contextlib import closing

import pytest

from hil.bench.waiting import until
from tests.gateway.hook.payloads import run_hook
from tests.host.jobs.conftest import gate, project, repository, scripted  # noqa: F401 - fixtures
from tests.support.senders import listening

TASK = "Add a zebra cache to the parser"


class Desk:
    """A gateway, and a session of Claude Code's that has hit its limit in the repository."""

    def __init__(self, gateway, folder, listener):
        self.gateway, self.folder, self.listener = gateway, folder, listener

    @property
    def client(self):
        return self.gateway.client

    def report(self, state, name="old", **fields):
        return self.client.report("claude", name, state, **{"cwd": str(self.folder), **fields})

    def limit(self, name="old", resets_in_s=3600, **fields):
        self.report("working", name, prompt=TASK, **fields)
        return self.report("limited", name, resets_at=resets_in_s and time.time() + resets_in_s, **fields)["id"]

    def ended(self, carry_on):
        return self.client.get_job(carry_on["job"], wait_s=60)

    def logged(self):
        with closing(sqlite3.connect(self.gateway.home.state_db)) as database:
            return database.execute("SELECT subject, data FROM events ORDER BY id").fetchall()

    def history(self, carry_on):
        return [json.loads(data) for subject, data in self.logged() if subject == carry_on["id"]]

    def reaches(self, carry_on, state, words=""):
        def latest():
            return self.history(carry_on)[-1]

        return until(lambda: latest()["state"] == state and words in latest()["note"] and latest(), state, seen=latest)

    def hook_says(self, prompt, name="old"):
        payload = {"hook_event_name": "UserPromptSubmit", "session_id": name, "prompt": prompt}
        said = run_hook(self.gateway.home.root, "claude", payload)
        return json.loads(said or "{}")


@pytest.fixture
def start_desk(start_gateway, repository):  # noqa: F811
    with listening("claude") as listener:
        yield lambda config="": Desk(start_gateway(config), repository, listener)
