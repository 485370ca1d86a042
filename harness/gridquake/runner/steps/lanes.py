"""Runs steps side by side: the lanes of a `together` step, and the steps that `when` holds back."""

import asyncio
from collections.abc import Awaitable, Callable, Collection, Coroutine
from typing import Any

from gridquake.runner.errors import Abandoned
from gridquake.runner.observing.journal import Journal
from gridquake.runner.steps.waits import Waits
from gridquake.scenario import steps


class Lanes:
    def __init__(
        self,
        journal: Journal,
        waits: Waits,
        perform: Callable[[steps.Step], Awaitable[object]],
        watch_closely: Callable[[Collection[steps.When]], Coroutine[Any, Any, None]],
    ) -> None:
        self._watch_closely = watch_closely
        self._watching: asyncio.Task[None] | None = None
        self._journal = journal
        self._waits = waits
        self._perform = perform
        self._tasks: list[asyncio.Task[None]] = []
        self._waiting: dict[asyncio.Task[None], steps.When] = {}

    async def together(self, step: steps.Together) -> None:
        await _all(*map(self._run, step.each))

    def arm(self, step: steps.When) -> None:
        has_come = self._waits.trigger(step)

        async def fire() -> None:
            await self._journal.until(has_come, float("inf"))
            del self._waiting[task]
            await self._run(step.lane)

        self._tasks.append(task := asyncio.create_task(fire()))
        self._waiting[task] = step
        if not self._watching or self._watching.done():
            self._watching = asyncio.create_task(self._watch_closely(self._waiting.values()))

    def raise_failure(self) -> None:
        for task in self._tasks:
            if task.done() and not task.cancelled():
                task.result()

    async def finish(self, *, patiently: bool) -> None:
        """Waits for all lanes to end.

        Raises Abandoned if a `when` step never fired, because that step tested nothing.
        """
        # A lane may itself contain a `when` step, which adds a task.
        while not all(task.done() for task in self._tasks):
            if patiently:
                await self._journal.until(lambda: not self._waiting, self._waits.patience_s)
            for task in self._waiting:
                task.cancel()
            await asyncio.wait(self._tasks)
        if self._watching:
            self._watching.cancel()
        self.raise_failure()
        for step in self._waiting.values():
            moment = (
                f"{step.acknowledged} was acknowledged"
                if step.acknowledged
                else f"its job or host was {' or '.join(step.is_)}"
            )
            raise Abandoned(f"a `when` step never saw that {moment}")

    async def _run(self, lane: list[steps.Step]) -> None:
        for step in lane:
            await self._perform(step)


async def _all(*work: Awaitable[None]) -> None:
    """Waits for all the work, and only then raises the first failure. A half-made fault could not be healed."""
    for failure in filter(None, await asyncio.gather(*work, return_exceptions=True)):
        raise failure
