"""Andon's Python API: a running gateway, over HTTP.

from gateway.client import Client

with Client() as gateway:
    gateway.report("backup", "nightly", "working", ttl_s=600)

Replies are plain dicts. Their types are imported only for type checkers, which keeps commands quick to start.
"""

from gateway.client.admin import AdminCalls
from gateway.client.carry_on import CarryOnCalls
from gateway.client.connection import Json, segment
from gateway.client.desk import DeskCalls
from gateway.client.jobs import JobCalls
from gateway.client.memory import MemoryCalls
from gateway.client.recap import RecapCalls
from gateway.client.routes import RouteCalls
from gateway.client.skills import SkillCalls
from gateway.client.team import TeamCalls
from gateway.client.usage import UsageCalls
from host.base.errors import AndonError, Conflict, Forbidden, Invalid, NotFound, Unavailable

__all__ = ["AndonError", "Client", "Conflict", "Forbidden", "Invalid", "Json", "NotFound", "Unavailable", "segment"]


class Client(
    DeskCalls,
    UsageCalls,
    RecapCalls,
    CarryOnCalls,
    JobCalls,
    RouteCalls,
    MemoryCalls,
    SkillCalls,
    TeamCalls,
    AdminCalls,
):
    """With no arguments, reaches the gateway of `GATEWAY_HOME` as its owner. Failures raise `AndonError`."""
