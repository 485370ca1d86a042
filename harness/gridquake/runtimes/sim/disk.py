"""A virtual host's disk. The disk outlives processes, and keeps only the data that they committed."""

import asyncio
import sqlite3
from contextlib import suppress
from functools import cached_property


class Disk:
    def __init__(self) -> None:
        # Two hosts may share a disk.
        self.lock = asyncio.Lock()
        self._refusals = 0

    @cached_property
    def _database(self) -> sqlite3.Connection:
        return sqlite3.connect(":memory:")

    def open_database(self) -> sqlite3.Connection:
        self._database.rollback()
        return self._database

    def refuse_writes(self, refuses: bool) -> None:
        self._refusals += 1 if refuses else -1
        self._database.execute(f"PRAGMA query_only = {self._refusals > 0}")

    def takes_writes(self) -> bool:
        with suppress(sqlite3.OperationalError):
            self._database.execute("PRAGMA user_version = 0")
            return True
        return False

    def close(self) -> None:
        self._database.close()
