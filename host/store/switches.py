"""The desk-wide switches, which outlast restarts."""

from typing import get_args

from host.replies.desk import Switch, Switches
from host.store.catalogue import SWITCH_CHANGED
from host.store.sql import Reader, Tx


def is_on(reader: Reader, switch: Switch) -> bool:
    return bool(reader.value("SELECT active FROM switches WHERE name = ?", switch))


def positions(reader: Reader) -> Switches:
    return {switch: is_on(reader, switch) for switch in get_args(Switch)}


def turn(tx: Tx, switch: Switch, active: bool, who: str) -> None:
    if is_on(tx, switch) != active:
        tx.run("INSERT OR REPLACE INTO switches VALUES (?, ?)", switch, active)
        tx.emit(SWITCH_CHANGED.about(switch, {"switch": switch, "active": active, "who": who}))
