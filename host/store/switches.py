"""The desk-wide switches, which outlast restarts."""

from typing import Literal, get_args

from host.store.sql import Reader, Tx

Switch = Literal["do_not_disturb", "dispatch_paused"]


def is_on(reader: Reader, switch: Switch) -> bool:
    return bool(reader.value("SELECT active FROM switches WHERE name = ?", switch))


def positions(reader: Reader) -> dict[str, bool]:
    return {switch: is_on(reader, switch) for switch in get_args(Switch)}


def turn(tx: Tx, switch: Switch, active: bool, who: str) -> None:
    if is_on(tx, switch) != active:
        tx.run("INSERT OR REPLACE INTO switches VALUES (?, ?)", switch, active)
        tx.emit("switch.changed", switch, {"switch": switch, "active": active, "who": who})
