"""What readers see in place of stored rows that are known to be out of date, while state.db cannot be written.

A temporary view takes the table's name on the readers' connection. It lives in memory, and every query on the event
loop goes through it, so no surface has to know of it. `main.TABLE` still names what is stored, and a transaction sees
only that.
"""

from collections.abc import Iterator
from typing import Any

from host.store.sql import Reader

Row = dict[str, Any]


class Unwritten:
    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        # By table and id. Replaced as a whole, since the writer's thread reads it too.
        self.rows: dict[str, dict[str, Row]] = {}
        # The event that each such row would have logged, by its subject, with all fields but `id`.
        self.events: dict[str, Row] = {}

    def show(self, table: str, rows: list[Row]) -> bool:
        """Return whether that changes anything. A view has a `rowid` only if the rows hold one."""
        by_id, run = {row["id"]: row for row in rows}, self._reader.all
        if by_id == self.rows.get(table, {}):
            return False
        shown = f"unwritten_{table}"
        run(f"DROP VIEW IF EXISTS temp.{table}")
        run(f"DROP TABLE IF EXISTS temp.{shown}")
        self.rows = {name: kept for name, kept in self.rows.items() if name != table}
        if rows:
            names = [*rows[0]]
            stored = f"SELECT {', '.join(f'{name} AS {name}' for name in names)} FROM main.{table}"
            run(f"CREATE TEMP TABLE {shown} AS {stored} WHERE 0")
            for row in rows:
                run(f"INSERT INTO {shown} VALUES ({', '.join('?' * len(names))})", *(row[name] for name in names))
            others = f"{stored} WHERE id NOT IN (SELECT id FROM {shown})"
            run(f"CREATE TEMP VIEW {table} AS {others} UNION ALL SELECT * FROM {shown}")
            self.rows = self.rows | {table: by_id}
        return True

    def untold(self, told: dict[str, Row]) -> Iterator[Row]:
        """The events that a listener has yet to get. `told` is that listener's own, and is kept up to date here."""
        for subject in told.keys() - self.events.keys():
            del told[subject]
        for subject in [*self.events]:
            if (event := self.events.get(subject)) and told.get(subject) is not event:
                told[subject] = event
                yield event
