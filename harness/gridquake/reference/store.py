"""Durable records in SQLite. A record survives a crash only after `commit` has returned."""

import sqlite3
from collections.abc import Iterator
from typing import TypeVar

from msgspec import json

Record = TypeVar("Record")
_FIRST_RELEASES_KINDS = {"job": "task", "host": "node"}


class Store:
    def __init__(self, database: sqlite3.Connection, release: int) -> None:
        self._database = database
        self._kinds = _FIRST_RELEASES_KINDS if release == 1 else {}
        self._unsaved: dict[tuple[str, str], object] = {}
        database.executescript("""
            PRAGMA journal_mode = WAL;
            PRAGMA synchronous = FULL;
            CREATE TABLE IF NOT EXISTS records (kind TEXT, key TEXT, body BLOB, UNIQUE (kind, key));
        """)
        if release > 1:
            self._migrate()

    def _migrate(self) -> None:
        with self._database:
            self._database.executemany("UPDATE records SET kind = ? WHERE kind = ?", _FIRST_RELEASES_KINDS.items())

    def load(self, kind: str, record_type: type[Record]) -> Iterator[tuple[str, Record]]:
        """Yields the keys and records of one kind, oldest first."""
        query = "SELECT key, body FROM records WHERE kind = ? ORDER BY rowid"
        for key, body in self._database.execute(query, (self._kinds.get(kind, kind),)).fetchall():
            yield key, json.decode(body, type=record_type)

    def save(self, kind: str, key: str, record: object) -> None:
        """Marks a record for saving. The next commit writes the record as it is at that time."""
        self._unsaved[self._kinds.get(kind, kind), key] = record

    def commit(self) -> None:
        if not self._unsaved:
            return
        with self._database:
            self._database.executemany(
                "INSERT INTO records VALUES (?, ?, ?) ON CONFLICT (kind, key) DO UPDATE SET body = excluded.body",
                [(kind, key, json.encode(record)) for (kind, key), record in self._unsaved.items()],
            )
        self._unsaved.clear()

    def count_start(self, above: int = 0) -> int:
        """Returns a number that is higher for each start of this daemon."""
        starts = max(dict(self.load("counter", int)).get("starts", 0), above) + 1
        self.save("counter", "starts", starts)
        self.commit()
        return starts
