"""Forgets a log's oldest jobs, so that memory does not grow with the length of the log."""

from itertools import islice
from typing import Any

# This is more jobs than a large site has active at once, and they fit in about 200 MB.
REMEMBERED = 60_000


def forget_oldest(remembered: dict[Any, Any]) -> None:
    if len(remembered) > REMEMBERED * 1.25:
        for key in list(islice(remembered, len(remembered) - REMEMBERED)):
            del remembered[key]
