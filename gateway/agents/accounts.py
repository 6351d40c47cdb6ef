"""Which account each configured agent draws on, so that what a session says of it holds for jobs too.

In doubt an agent has an account of its own. It then learns of a limit from its own jobs, and is never held by
another's.
"""

import os
import re
from collections.abc import Mapping
from fnmatch import fnmatchcase
from importlib import import_module

from gateway.agents.registry import CLIS
from gateway.agents.translator import Translator
from host.desk.usage.accounts import Account
from host.jobs.agents import AgentSettings

# A CLI's own program, or the adapter that lets it speak ACP with the same login.
PROGRAM = re.compile(r"(?P<cli>[a-z]+)(?:(?:-code|-agent)?-acp)?(?:\.exe|\.cmd)?")
# Arguments, of any CLI, that can name another provider or key.
OTHER_LOGIN = re.compile(
    r"(?:--(?:profile|oss|local-provider|provider|api-key|settings|bare)|-p)(?:=|$)|.*(?:model_provider|base_url)"
)
# Switches that send a CLI to a cloud, which has allowances of its own.
OTHER_CLOUD = ("*_USE_BEDROCK", "*_USE_VERTEX*", "*_USE_FOUNDRY")


def accounts_of(agents: Mapping[str, AgentSettings], host: str) -> dict[str, Account]:
    return {name: _account(name, agent, host) for name, agent in agents.items()}


def translator_of(cli: str) -> Translator:
    translator: Translator = import_module(f"gateway.agents.clis.{cli}.hook").TRANSLATOR
    return translator


def _account(name: str, agent: AgentSettings, host: str) -> Account:
    """One that has its CLI's name is taken to be what the owner runs in terminals, however it is started."""
    program = PROGRAM.fullmatch(os.path.basename(agent.command[0]))
    started = program["cli"] if program else ""
    cli = CLIS.get(started if agent.driver == "acp" else agent.driver)
    if not cli:
        return Account(host, name)
    translator = translator_of(cli.name)
    patterns = (*cli.login_variables, *OTHER_CLOUD)
    has_login = any(fnmatchcase(variable, pattern) for variable in agent.env for pattern in patterns)
    is_wrapped = started != cli.name  # a script may log in anywhere
    is_like_terminals = translator.account_variable in agent.env or not (has_login or is_wrapped)
    if name == cli.name or (is_like_terminals and not any(map(OTHER_LOGIN.match, agent.command[1:]))):
        return Account(host, cli.name, translator.account({**os.environ, **agent.env}) or "")
    return Account(host, name)
