"""Limits the number of jobs that have been submitted and have not yet ended."""

import asyncio
from collections import deque
from collections.abc import Iterable

from gridquake.history import events
from gridquake.invariants.dispatch import Subscriptions


class Outstanding:
    def __init__(self, cap: int) -> None:
        self.cap = cap
        self.jobs: dict[str, None] = {}
        self._waiting: deque[tuple[list[str], asyncio.Future[bool]]] = deque()

    @property
    def held_at(self) -> int:
        """The number of outstanding jobs while a submit is waiting at the cap, or else 0."""
        return len(self.jobs) if self._waiting else 0

    def subscriptions(self) -> Subscriptions:
        return {events.JobSeen: self._seen, events.JobUnlisted: lambda event: self.remove([event.job])}

    async def add(self, jobs: list[str]) -> bool:
        """Waits until the jobs fit under the cap, in order of arrival. Returns False if the stage ends first."""
        admitted: asyncio.Future[bool] = asyncio.get_running_loop().create_future()
        self._waiting.append((jobs, admitted))
        self._admit()
        return await admitted

    def remove(self, jobs: Iterable[str]) -> None:
        for job in jobs:
            self.jobs.pop(job, None)
        self._admit()

    def turn_away(self) -> None:
        while self._waiting:
            if not (admitted := self._waiting.popleft()[1]).done():
                admitted.set_result(False)

    def _admit(self) -> None:
        while self._waiting and len(self.jobs) + len(self._waiting[0][0]) <= self.cap:
            jobs, admitted = self._waiting.popleft()
            if not admitted.done():
                self.jobs |= dict.fromkeys(jobs)
                admitted.set_result(True)

    def _seen(self, event: events.JobSeen) -> None:
        if event.state in events.FINISHED:
            self.remove([event.job])
