"""Whose allowance a session or a job draws on. An account is told by its CLI's folder, never by a credential."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any, NamedTuple

from host.base.escaping import visible

# For a query that is given an `Account` as its next three parameters.
IS_ACCOUNT = "host = ? AND agent = ? AND folder = ?"


class Account(NamedTuple):
    host: str
    agent: str  # as its sessions name it, which is its CLI's name
    folder: str = ""  # the CLI's own, unless that is the usual one

    @classmethod
    def from_row(cls, row: Mapping[str, Any]) -> "Account":
        return cls(row["host"], row["agent"], row["folder"])

    @property
    def nickname(self) -> str:
        """Its CLI's name, with what its folder's name adds to that, as in CLI-work. It can be an agent's name."""
        steps = (step.lower().removeprefix(".").removeprefix(self.agent) for step in PurePath(self.folder).parts[::-1])
        own = next(filter(None, ("-".join(re.findall("[a-z0-9]+", step)) for step in steps)), "other")
        return f"{self.agent}-{own[:40]}" if self.folder else self.agent


@dataclass
class Accounts:
    """The accounts of the agents that take jobs: this machine's, and as AGENT@WORKER those of the workers."""

    host: str
    own: Mapping[str, Account] = field(default_factory=dict)
    remote: Mapping[str, Account] = field(default_factory=dict)

    @property
    def by_agent(self) -> dict[str, Account]:
        return {**self.own, **self.remote}

    def of_agent(self, name: str) -> Account:
        agent, _, worker = name.partition("@")
        return self.by_agent.get(name) or Account(worker or self.host, agent)

    def agents_of(self, account: Account) -> list[str]:
        """The one that is named after its CLI comes first."""
        names = [name for name, its in self.by_agent.items() if its == account]
        return sorted(names, key=lambda name: name.partition("@")[0] != account.agent)

    def name(self, account: Account) -> str:
        """Of an agent that takes jobs on it, or else of its CLI."""
        unconfigured = account.agent if account.host == self.host else f"{account.agent}@{account.host}"
        return next(iter(self.agents_of(account)), unconfigured)

    def label(self, account: Account) -> str:
        """For people. A second account of a CLI has its nickname, unless an agent of its own names it."""
        if self.agents_of(account):
            return visible(self.name(account))
        name = self.name(Account(account.host, account.nickname)) if account.folder else self.name(account)
        is_taken = not account.folder and name in self.by_agent and self.by_agent[name].agent == account.agent
        return visible(f"{name} (usual)" if is_taken else name)
