"""Gives each turn, when the turn is due, to one of the waiting users."""

import asyncio
from collections import deque
from random import Random
from typing import NamedTuple


class Turn(NamedTuple):
    due_at: float
    # In a replay, these are the run time and the owner of the trace's job.
    lasts_s: float | None = None
    owner: int | None = None


class Turns:
    def __init__(self, seed: int) -> None:
        self.untaken: deque[Turn] = deque()
        self._waiting: list[asyncio.Future[Turn]] = []
        self._random = Random(seed)

    def offer(self, turn: Turn) -> None:
        # The user is chosen at random. Locust starts its users kind by kind, so a fixed order would give blocks of one
        # kind.
        while self._waiting:
            if not (user := self._waiting.pop(self._random.randrange(len(self._waiting)))).done():
                user.set_result(turn)
                return
        self.untaken.append(turn)

    async def take(self) -> Turn:
        if self.untaken:
            return self.untaken.popleft()
        self._waiting.append(asyncio.get_running_loop().create_future())
        return await self._waiting[-1]
