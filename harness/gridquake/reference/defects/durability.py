"""Defects that lose state which had to be saved."""

import asyncio
import sqlite3
from collections.abc import Callable
from math import inf
from typing import Any

from ..master.jobs import FINISHED, Job, JobTable
from ..store import Store

_SAVE_EVERY_S = 5


def commit_on_a_timer(store: Store) -> Callable[[], None]:
    """Commits only every five seconds. Slurm 24.11 also answers a submit first and saves its state later."""
    now, saved_at = asyncio.get_running_loop().time, -inf

    def commit_if_due() -> None:
        nonlocal saved_at
        if now() - saved_at >= _SAVE_EVERY_S:
            saved_at = now()
            store.commit()

    return commit_if_due


class SavesNoStarts(JobTable):
    def _write(self, job: Job) -> None:
        if not job.live_attempt:
            super()._write(job)


class NumbersFromTheQueue(JobTable):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._last = max(
            (int(job.id.partition(".")[0]) for job in self if job.progress.state not in FINISHED), default=0
        )

    def _next_cluster(self) -> str:
        self._last += 1
        return str(self._last)


class IgnoresWriteErrors(Store):
    def commit(self) -> None:
        try:
            super().commit()
        except sqlite3.OperationalError:
            self._unsaved.clear()


class MigratesOnlyHosts(Store):
    def _migrate(self) -> None:
        with self._database:
            self._database.execute("UPDATE records SET kind = 'host' WHERE kind = 'node'")
