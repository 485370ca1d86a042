"""Expands and folds a list of hosts as Slurm writes it, such as `n[01-03,7],gpu1`."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby, islice

_MOST_HOSTS = 50_000
_ITEM = re.compile(r"(?:[^,\[]|\[[^\]]*\])+")
_NUMBERED = re.compile(r"(.*?)(?<![0-9])([0-9]{1,9})([^0-9]*)")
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


def folded(hosts: Iterable[str]) -> str:
    """Writes the names as Slurm does, so that an admin can give the list to a command."""
    numbers: dict[tuple[str, int, str], list[int]] = defaultdict(list)
    plain = []
    for host in hosts:
        if parts := _NUMBERED.fullmatch(host):
            numbers[parts[1], len(parts[2]), parts[3]].append(int(parts[2]))
        else:
            plain.append(host)
    lists = []
    for (before, width, after), its in sorted(numbers.items()):
        runs = ([it for _, it in run] for _, run in groupby(enumerate(sorted(its)), lambda it: it[1] - it[0]))
        ranges = ",".join("-".join(f"{it:0{width}}" for it in sorted({run[0], run[-1]})) for run in runs)
        lists.append(f"{before}[{ranges}]{after}" if its[1:] else f"{before}{ranges}{after}")
    return ",".join(lists + sorted(plain))
