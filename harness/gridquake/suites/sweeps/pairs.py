"""Picks a small set of cases that contains every pair of choices found in the whole set."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from random import Random


def covering_pairs(cases: Sequence[Mapping[str, str]], random: Random) -> list[int]:
    """Returns the indexes of the picked cases."""
    order = random.sample(range(len(cases)), len(cases))
    pairs = {index: {*combinations(cases[index].items(), 2)} for index in order}
    uncovered, chosen = set().union(*pairs.values()), []
    while uncovered:
        chosen.append(best := max(pairs, key=lambda index: len(pairs[index] & uncovered)))
        uncovered -= pairs.pop(best)
    return sorted(chosen)
