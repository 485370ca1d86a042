"""A context manager that gives one request its turn to change the master's state.

It is written as a class, because a generator would slow down a simulation.
"""

import asyncio
from collections.abc import Awaitable, Callable

from msgspec import Struct

from ..rpc import Refused


class Change(Struct):
    turn: asyncio.Lock
    commit: Callable[[], None]
    follow_up: Callable[[], Awaitable[None]]

    def __aenter__(self) -> Awaitable[object]:
        return self.turn.acquire()

    async def __aexit__(self, _: object, error: BaseException | None, __: object) -> None:
        try:
            if isinstance(error, Refused):
                # Another request's unsaved change may be the reason for the refusal, so save that change first.
                self.commit()
        finally:
            self.turn.release()
        if not error:
            await self.follow_up()
