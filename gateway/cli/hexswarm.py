"""Bringing hexswarm's routing rules into gateway.toml."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomlkit
from pydantic import ValidationError
from tomlkit.items import InlineTable

from gateway import config
from host.base.errors import Invalid
from host.base.escaping import visible
from host.base.inputs import describe
from host.base.user_files import read_text, save_edit
from host.jobs.routing.hexswarm import Rule, translate
from host.jobs.routing.settings import RoutingSettings

MAX_FILE_BYTES = 1024 * 1024
MAX_REASON_CHARS = 200


def import_rules(file: Path, toml: Path, names: Mapping[str, str], *, overwrite: bool, dry_run: bool) -> dict[str, Any]:
    """A rule that the owner has set otherwise stays, unless `overwrite`. Any error leaves gateway.toml as it was."""
    settings = config.load(toml)
    if not settings.agents:
        raise Invalid(f"no agent is configured; first add an [agents.NAME] table for each to {toml}")
    rules = read_text(file, MAX_FILE_BYTES, "check that it is hexswarm's agent-skills.json")
    try:
        translation = translate(rules, settings.agents, names)
    except Invalid as error:
        raise Invalid(f"{file}: {error}") from None
    if not translation.rules:
        raise Invalid(f"{file}: none of its rules can be used: {translation.left_out[0]}")

    document = tomlkit.parse(read_text(toml, config.MAX_CONFIG_BYTES))
    imported, unchanged, left_out = [], [], translation.left_out
    for rule in translation.rules:
        key, present = ".".join(rule.path), _present(settings.routing, rule)
        if present == rule.agents:
            unchanged.append(key)
        elif present and not overwrite:
            left_out.append(f"{key}: gateway.toml has {', '.join(present)} there; --overwrite replaces it")
        else:
            _set(document, rule)
            imported.append(key)
    text = tomlkit.dumps(document)
    _check(text, toml)
    if imported and not dry_run:
        save_edit(toml, text, config.MAX_CONFIG_BYTES)
    return {"agents": translation.names, "imported": imported, "unchanged": unchanged, "left_out": left_out}


def _present(routing: RoutingSettings, rule: Rule) -> list[str]:
    value = getattr(routing, rule.path[0])
    return list(value.get(rule.path[1], ()) if len(rule.path) > 1 else value)


def _set(document: tomlkit.TOMLDocument, rule: Rule) -> None:
    table: Any = document
    inline = False
    for name in ("routing", *rule.path[:-1]):
        if name not in table:
            table[name] = tomlkit.inline_table() if inline else tomlkit.table()
        table = table[name]
        inline = inline or isinstance(table, InlineTable)
    value = tomlkit.item(rule.agents if len(rule.agents) > 1 else rule.agents[0])
    if rule.reason and not inline:
        value.comment(visible(" ".join(rule.reason.split()))[:MAX_REASON_CHARS])
    table[rule.path[-1]] = value


def _check(text: str, toml: Path) -> None:
    if len(text.encode()) > config.MAX_CONFIG_BYTES:
        raise Invalid(f"{toml} would grow past 1 MiB; import fewer rules")
    try:
        config.Config.model_validate(tomllib.loads(text))
    except tomllib.TOMLDecodeError:
        raise Invalid(f"the rules do not fit the layout of {toml}; gather its routing keys under [routing]") from None
    except ValidationError as error:
        raise Invalid(f"the rules do not fit into {toml}: {describe(error.errors())}") from None
