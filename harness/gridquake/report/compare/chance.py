"""Tests whether one build shows a finding more often than chance can explain."""

from math import ceil, comb

from gridquake.report.compare.model import Count

# The significance level is 1 in 20. Three runs of three against none of three just reach this level.
_ONE_IN = 20
_MOST_RUNS = 100


def is_more_often(more: Count, less: Count) -> bool:
    """Fisher's exact test, one-sided."""
    seen = more.seen + less.seen
    as_uneven = sum(comb(more.of, n) * comb(less.of, seen - n) for n in range(more.seen, seen + 1))
    return as_uneven * _ONE_IN <= comb(more.of + less.of, seen)


def runs_to_settle(count: Count) -> int:
    """Returns the runs that each build needs, if one build keeps this rate and the other never shows the finding."""
    tries = range(max(count.of, 2), _MOST_RUNS)
    enough = (n for n in tries if is_more_often(Count(ceil(n * count.seen / count.of), n), Count(0, n)))
    return next(enough, max(_MOST_RUNS, 2 * count.of))
