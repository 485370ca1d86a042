"""One request's turn at the master's state. It is no generator, as that would slow a simulation."""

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
                # Its reason may be another request's change.
                self.commit()
        finally:
            self.turn.release()
        if not error:
            await self.follow_up()
