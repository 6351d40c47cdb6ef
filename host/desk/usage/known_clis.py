"""What the store is told of the CLIs at each start, since `host` names none. Steps and triggers read it there."""

from collections.abc import Mapping

from host.store.sql import Reader, Tx


def declare(tx: Tx, limits_per_model: Mapping[str, bool]) -> None:
    """By each CLI's name: whether it has an allowance for each model or provider, and none for all."""
    tx.run("DELETE FROM clis")
    for name, is_per_model in limits_per_model.items():
        tx.insert("clis", {"name": name, "limits_per_model": is_per_model})


def limits_per_model(reader: Reader, name: str) -> bool:
    return bool(reader.value("SELECT limits_per_model FROM clis WHERE name = ?", name))
