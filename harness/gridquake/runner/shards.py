"""One machine's share of a suite."""

import re
from collections.abc import Callable, Sequence
from typing import TypeVar

from gridquake.history.errors import InputError

T = TypeVar("T")


def share_of(everything: Sequence[T], shard: str, will_run: Callable[[T], bool]) -> list[T]:
    """Dealt out in turn, first those that will run, so that each share has as many of them."""
    match = re.fullmatch(r"([1-9][0-9]{0,3})/([1-9][0-9]{0,3})", shard.strip())
    if not match or int(match[1]) > int(match[2]):
        raise InputError(f"the shard {shard!r} is not understood; expected one of so many, from 1/4 to 4/4")
    order = sorted(range(len(everything)), key=lambda index: not will_run(everything[index]))
    return [everything[index] for index in sorted(order[int(match[1]) - 1 :: int(match[2])])]
