"""A real gateway with three agents, whose chat is a stand-in."""

import asyncio
import json
import sqlite3
import sys
from contextlib import asynccontextmanager, closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import httpx
import pytest
import tomlkit

from gateway.chat.channels import build_channels
from gateway.chat.telegram.channel import TelegramChannel
from gateway.chat.wechat.channel import WeChatChannel
from gateway.config import load
from gateway.demo.scratch import ScratchGateway
from hil.bench.waiting import until
from hil.chat.telegram import TelegramStandIn
from host.chat.connection import ChannelConnection
from host.store.database import Store
from tests.support.gateways import InProcessGateway

SCRIPTED_CLI = Path(__file__).parents[1] / "jobs" / "scripted_cli.py"
PROJECT_TOPIC, TEAM_TOPIC = 7, 8
DIGEST_S = 0.2


@dataclass
class ChatGateway:
    gateway: ScratchGateway
    folder: Path

    @property
    def api(self):
        return self.gateway.client

    @property
    def calls(self):
        """What the stand-in for Claude Code was given, oldest first."""
        calls = self.folder / "claude" / "calls"
        return [json.loads(line) for line in calls.read_text().split("\n")[:-1]] if calls.exists() else []

    def script(self, **turn):
        (self.folder / "claude" / "turns").write_text(json.dumps([turn]))

    def jobs(self, words=""):
        """Oldest first."""
        jobs = [self.api.get_job(job["id"]) for job in self.api.items("/v1/jobs") if words in job["prompt"]]
        return jobs[::-1]

    def job(self, words):
        [job] = until(lambda: self.jobs(words), f"a job about {words!r}")
        return self.api.get_job(job["id"], wait_s=30)

    def ask(self, text, session="one", **fields):
        return self.api.ask("claude", session, "Bash", text, **fields)["id"]

    def settle(self):
        """So that no ask of one test makes a question of the next one's words, and no result passes for its own."""
        for ask in self.api.asks():
            self.api.answer(ask["id"], "deny")
        self.execute("UPDATE chat_asks SET asked_about = 1")
        until(lambda: not self.execute("SELECT 1 FROM jobs WHERE state IN ('pending', 'running')"), "its jobs to end")
        until(lambda: not self.channel()["queued"], "the outbox to empty", seen=lambda: self.outbox(state="queued"))

    def end_sessions(self):
        """And free their slots at once."""
        self.execute("UPDATE sessions SET state = 'offline', light = 'offline', slot = NULL, expires_at = NULL")

    def outcome(self, ask, wait_s=30):
        return self.api.get_ask(ask, wait_s)["state"]

    def channel(self):
        [channel] = self.api.chat()["channels"]
        return channel

    def outbox(self, words="", state=None):
        return [part for part in self.api.chat_outbox(state) if words in part["text"]]

    def switch(self, name, active):
        self.api.request("PUT", f"/v1/switches/{name}", {"active": active})

    def webhook(self, route, secret, payload):
        url = f"http://127.0.0.1:{self.gateway.runtime['webhook_port']}/webhooks/{route}"
        assert (
            httpx.post(url, json=payload, headers={"X-Gitlab-Token": secret}, trust_env=False, verify=False).status_code
            == 202
        )

    def execute(self, sql, *parameters):
        with closing(sqlite3.connect(self.gateway.home.state_db)) as database, database:
            return database.execute(sql, parameters).fetchall()

    @asynccontextmanager
    async def connection_alone(self, name):
        """A stopped gateway's connection, with nothing that handles messages: it leaves what a kill would leave."""
        home = self.gateway.home
        async with Store(home.state_db) as store:
            yield ChannelConnection(store, name, build_channels(load(home.config).chat, home)[name])

    async def fail_to_store(self, line):
        """Run the line until a batch has come that the database refuses, and see that its cursor has not moved."""
        cursors = self.execute("SELECT * FROM chat_cursors")
        self.execute("CREATE TRIGGER refuse BEFORE INSERT ON chat_inbox BEGIN SELECT raise(ABORT, 'no room'); END")
        with pytest.raises(sqlite3.Error, match="no room"):
            await line.run()
        self.execute("DROP TRIGGER refuse")
        assert self.execute("SELECT * FROM chat_cursors") == cursors

    def admit(self, person, role="guest"):
        person.say("hello")
        code = person.wait_for("pairing code").text.split()[-1]
        self.api.approve_person(code, role)
        return person


@contextmanager
def chat_gateway_in(folder, channel, chat=None, more="", kind=InProcessGateway):
    """`channel` is a stand-in's table. The agent `echo` repeats its prompt, and `sh` runs it."""
    for name in ("project", "garden", "claude"):
        (folder / name).mkdir(exist_ok=True)
    config = tomlkit.parse(channel + more).unwrap()
    config["chat"] |= chat or {}
    config["memory"] = {"context_chars": 0}
    config["agents"] = {
        "echo": {"driver": "command", "command": ["cat"]},
        "sh": {"driver": "command", "command": ["sh"]},
        "claude": {"driver": "claude", "command": [sys.executable, "-S", str(SCRIPTED_CLI), str(folder / "claude")]},
    }
    with kind(folder / "home", tomlkit.dumps(config)) as gateway:
        chat_gateway = ChatGateway(gateway, folder)
        chat_gateway.script()
        yield chat_gateway
    assert "Traceback" not in gateway.log.read_text(), gateway.log.read_text()


@contextmanager
def without_gaps():
    """A gateway in this process leaves no gap between its sends, which would be most of a conversation's time."""
    with pytest.MonkeyPatch.context() as patch:
        for channel in (TelegramChannel, WeChatChannel):
            patch.setattr(channel, "abilities", replace(channel.abilities, gap_s=0, group_gap_s=0))
        yield


@contextmanager
def unpaced_telegram():
    with TelegramStandIn() as telegram, without_gaps():
        telegram.limits_rates = False
        yield telegram
    assert not telegram.refused, telegram.refused


async def run_until(line, condition):
    running = asyncio.create_task(line.run())
    try:
        await asyncio.to_thread(until, condition)
    finally:
        running.cancel()
        await asyncio.wait([running])


def answer_to(person, text, holding, **options):
    return person.wait_for(holding, after=person.say(text, **options))
