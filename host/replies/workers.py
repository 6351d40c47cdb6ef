"""Workers. Their keys and logins are in no reply but the invitation's."""

from typing import Literal

from typing_extensions import TypedDict


class Worker(TypedDict):
    name: str
    state: Literal["invited", "online", "offline"]
    since: float
    scope: Literal["agent", "owner"]
    agents: list[str]
    folders: list[str]
    gates: list[str]


class InvitedWorker(Worker):
    key: str
    password: str
