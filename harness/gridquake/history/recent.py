"""Keeps what is remembered of a log's jobs from growing with the log."""

from itertools import islice
from typing import Any

# More than a large site has under way at once, and few enough to stay within a couple of hundred megabytes.
REMEMBERED = 60_000


def forget_oldest(remembered: dict[Any, Any]) -> None:
    if len(remembered) > REMEMBERED * 1.25:
        for key in list(islice(remembered, len(remembered) - REMEMBERED)):
            del remembered[key]
