"""Expands a list of hosts as Slurm writes it, such as `n[01-03,7],gpu1`."""

import re
from collections.abc import Iterator
from itertools import islice

_MOST_HOSTS = 50_000
_ITEM = re.compile(r"(?:[^,\[]|\[[^\]]*\])+")
_RANGES = re.compile(r"\[(\d{1,9}(?:-\d{1,9})?(?:,\d{1,9}(?:-\d{1,9})?)*)\]")


def expanded(hosts: str) -> list[str]:
    """Returns the host names. A slot's or a queue's name before an `@` is left out."""
    if " " in hosts.replace(", ", ","):
        # These are words that stand for an unknown host.
        return []
    names = (name for item in _ITEM.findall(hosts) for name in _names(item.rpartition("@")[2].strip(". ")))
    return list(islice(filter(None, names), _MOST_HOSTS))


def _names(item: str) -> Iterator[str]:
    if not (ranges := _RANGES.search(item)):
        yield item
        return
    for first, _, last in (it.partition("-") for it in ranges[1].split(",")):
        for number in range(int(first), int(last or first) + 1):
            yield from (
                f"{item[: ranges.start()]}{number:0{len(first)}}{rest}" for rest in _names(item[ranges.end() :])
            )
