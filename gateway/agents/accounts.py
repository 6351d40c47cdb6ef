"""Which account each configured agent draws on, so that what a session says of it holds for jobs too."""

import os
from collections.abc import Mapping
from fnmatch import fnmatchcase
from importlib import import_module

from gateway.agents.registry import CLIS
from gateway.agents.translator import Translator
from host.desk.usage.accounts import Account
from host.jobs.agents import AgentSettings


def accounts_of(agents: Mapping[str, AgentSettings], host: str) -> dict[str, Account]:
    return {name: _account(name, agent, host) for name, agent in agents.items()}


def _account(name: str, agent: AgentSettings, host: str) -> Account:
    """One whose `env` gives it a login of its own shares nothing with the terminals, unless it has its CLI's name."""
    if not (cli := CLIS.get(agent.driver)):
        return Account(host, name)
    translator: Translator = import_module(f"gateway.agents.clis.{cli.name}.hook").TRANSLATOR
    folder = translator.account({**os.environ, **agent.env}) or ""
    has_login = any(fnmatchcase(variable, pattern) for variable in agent.env for pattern in cli.login_variables)
    shares = name == cli.name or translator.account_variable in agent.env or not has_login
    return Account(host, cli.name, folder) if shares else Account(host, name)
