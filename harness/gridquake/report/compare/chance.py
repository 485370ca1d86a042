"""Whether a finding is seen more often in one build than chance would have it."""

from math import ceil, comb

from gridquake.report.compare.model import Count

# Three runs in three against none in three are just enough.
_ONE_IN = 20
_MOST_RUNS = 100


def is_more_often(more: Count, less: Count) -> bool:
    """Fisher's exact test, one-sided."""
    seen = more.seen + less.seen
    as_uneven = sum(comb(more.of, n) * comb(less.of, seen - n) for n in range(more.seen, seen + 1))
    return as_uneven * _ONE_IN <= comb(more.of + less.of, seen)


def runs_to_settle(count: Count) -> int:
    """Of each build, if one goes on at this rate and the other never shows it."""
    tries = range(max(count.of, 2), _MOST_RUNS)
    enough = (n for n in tries if is_more_often(Count(ceil(n * count.seen / count.of), n), Count(0, n)))
    return next(enough, max(_MOST_RUNS, 2 * count.of))
