"""A way into sessions that no process stands behind. tests/real_agents has the real ways."""

from contextlib import contextmanager

import pytest

from gateway.agents.live import Live
from gateway.agents.registry import CLIS
from host.desk.prompts.senders import Delivery


class Listener:
    """Only notes what it is given."""

    def __init__(self, agent):
        self.agent, self.heard = agent, []

    def got(self, name):
        return [words for session, words in self.heard if session == name]

    async def reaches(self, session, prompt):
        return True

    async def obstacle(self, session, prompt):
        return None

    async def send(self, session, prompt):
        self.heard.append((session.session, prompt.text or prompt.kind))
        return Delivery("delivered", "It has arrived.")


@contextmanager
def listening(agent):
    """For the gateways that start meanwhile in this process."""
    listener = Listener(agent)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(CLIS[agent], "live", lambda _: Live(senders=[listener]))
        yield listener
