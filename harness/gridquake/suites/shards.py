"""One machine's share of a suite."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from gridquake.history.errors import InputError

T = TypeVar("T")


def share_of(everything: Sequence[T], shard: str, will_run: Callable[[T], bool]) -> list[T]:
    """Dealt out in turn, first those that will run, so that each share has as many of them."""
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
        raise InputError(f"the shard {shard!r} is not understood; expected one of so many, from 1/4 to 4/4")
    return int(match[1]), int(match[2])
