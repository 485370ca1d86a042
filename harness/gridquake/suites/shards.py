"""Divides a suite into shards, so that each machine runs one share."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from gridquake.history.errors import InputError

T = TypeVar("T")


def share_of(everything: Sequence[T], shard: str, will_run: Callable[[T], bool]) -> list[T]:
    """Returns one shard's items. The items that will run are dealt out first, so that the shards get equal work."""
    number, of = _parse(shard)
    order = sorted(range(len(everything)), key=lambda index: not will_run(everything[index]))
    return [everything[index] for index in sorted(order[number - 1 :: of])]


def missing_from(shards: Iterable[str]) -> list[str]:
    present = {*map(_parse, shards)}
    totals = sorted({of for _, of in present})
    return [f"{number}/{of}" for of in totals for number in range(1, of + 1) if (number, of) not in present]


def _parse(shard: str) -> tuple[int, int]:
    match = re.fullmatch(r"([1-9][0-9]{0,3})/([1-9][0-9]{0,3})", shard.strip())
    if not match or int(match[1]) > int(match[2]):
        raise InputError(f"the shard {shard!r} is not understood; give its number and the number of shards, as in 2/4")
    return int(match[1]), int(match[2])
