"""What the gateway knows of each agent's CLI: its process, and how Andon's hooks get into it."""

from gateway.agents.diagnosis import Check, checks
from gateway.agents.processes import identify, is_shared_server, is_spare

__all__ = ["Check", "checks", "identify", "is_shared_server", "is_spare"]
