"""An event loop whose clock jumps to the next timer whenever nothing is ready, and that can freeze a process."""

import asyncio
from collections import deque
from collections.abc import Callable
from contextvars import Context, ContextVar, copy_context
from functools import partial
from heapq import heapify, heappop, heappush
from itertools import count
from typing import Any, NoReturn

from msgspec import Struct

from gridquake.runtimes.protocol import HarnessError

# The virtual process that a task or a callback belongs to.
OWNER: ContextVar[object] = ContextVar("owner")
_FEW_TIMERS = 30


class _Call(Struct, eq=False):
    """A scheduled callback. It replaces asyncio's handles, whose debugging aids take 25% of a simulation's time."""

    due_at: float
    callback: Callable[..., object] | None
    arguments: tuple[Any, ...]
    context: Context

    def cancel(self) -> None:
        self.callback, self.arguments = None, ()

    def when(self) -> float:
        return self.due_at


class VirtualLoop(asyncio.BaseEventLoop):
    _ready: deque[_Call]
    _stopping: bool

    def __init__(self) -> None:
        super().__init__()
        self._now = 0.0
        # Timers that are due at one moment fire in the order in which they were set.
        self._timers: list[tuple[float, int, _Call]] = []
        self._numbers = count()
        self._most_timers = _FEW_TIMERS
        # For each frozen owner, the callbacks that wait until the owner is thawed.
        self._frozen: dict[object, list[_Call]] = {}
        # These methods are called for every message, so they are bound directly to C functions.
        self.create_future = partial(asyncio.Future, loop=self)  # type: ignore[method-assign]
        self.create_task = partial(asyncio.Task, loop=self)  # type: ignore[method-assign]
        self.get_debug = bool  # type: ignore[method-assign]

    def time(self) -> float:
        return self._now

    def call_soon(  # type: ignore[override]
        self, callback: Callable[..., object], *arguments: Any, context: Context | None = None
    ) -> _Call:
        self._ready.append(
            call := _Call(self._now, callback, arguments, copy_context() if context is None else context)
        )
        return call

    def call_at(  # type: ignore[override]
        self, when: float, callback: Callable[..., object], *arguments: Any, context: Context | None = None
    ) -> _Call:
        call = _Call(when, callback, arguments, copy_context() if context is None else context)
        heappush(self._timers, (when, next(self._numbers), call))
        return call

    def call_later(  # type: ignore[override]
        self, delay: float, callback: Callable[..., object], *arguments: Any, context: Context | None = None
    ) -> _Call:
        call = _Call(self._now + delay, callback, arguments, copy_context() if context is None else context)
        heappush(self._timers, (call.due_at, next(self._numbers), call))
        return call

    # asyncio calls this method to close a generator that is being garbage-collected.
    call_soon_threadsafe = call_soon  # type: ignore[assignment]

    def freeze(self, owner: object) -> None:
        self._frozen.setdefault(owner, [])

    def thaw(self, owner: object, after_s: float = 0.0) -> None:
        if held := self._frozen.pop(owner, None):
            self.call_later(after_s, self._ready.extend, held, context=Context())

    def run_in_executor(self, *_: Any) -> NoReturn:  # type: ignore[override]
        raise HarnessError("virtual time cannot wait for a thread")

    def _run_once(self) -> None:
        ready, frozen, timers = self._ready, self._frozen, self._timers
        while not self._stopping:
            if ready:
                call = ready.popleft()
            elif not timers:
                raise HarnessError("the simulation is deadlocked: nothing is ready and no timer is set")
            elif (call := heappop(timers)[2]).callback:
                if call.due_at > self._now:
                    self._now = call.due_at
                while timers and timers[0][0] <= self._now:
                    ready.append(heappop(timers)[2])
                if len(timers) > self._most_timers:
                    self._drop_cancelled_timers()
            else:
                continue
            if frozen and (owner := call.context.get(OWNER)) in frozen:
                frozen[owner].append(call)
            elif call.callback:
                call.context.run(call.callback, *call.arguments)

    def _drop_cancelled_timers(self) -> None:
        """Removes cancelled timers. Most time-outs are cancelled long before they are due."""
        self._timers[:] = [entry for entry in self._timers if entry[2].callback]
        heapify(self._timers)
        self._most_timers = 2 * len(self._timers) + _FEW_TIMERS


def running_loop() -> VirtualLoop:
    loop = asyncio.get_running_loop()
    assert isinstance(loop, VirtualLoop)
    return loop
