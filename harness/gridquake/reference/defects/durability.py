"""As in Slurm 24.11, which answers a submit first and saves its state up to five seconds later."""

import asyncio
from collections.abc import Callable
from math import inf

from ..store import Store

_SAVE_EVERY_S = 5


def commit_on_a_timer(store: Store) -> Callable[[], None]:
    now, saved_at = asyncio.get_running_loop().time, -inf

    def commit_if_due() -> None:
        nonlocal saved_at
        if now() - saved_at >= _SAVE_EVERY_S:
            saved_at = now()
            store.commit()

    return commit_if_due
