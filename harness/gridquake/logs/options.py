"""Which period of the logs to read, and in which time zone."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta, tzinfo
from math import inf
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from gridquake.history.errors import InputError


@dataclass(frozen=True)
class Options:
    # None means this machine's time zone.
    zone: tzinfo | None = None
    since: float = -inf
    until: float = inf

    @property
    def has_a_period(self) -> bool:
        return (self.since, self.until) != (-inf, inf)


def read_options(timezone: str | None, since: str | None, until: str | None) -> Options:
    try:
        zone = ZoneInfo(timezone) if timezone else None
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise InputError(f"unknown time zone {timezone!r}; give a name such as UTC or Europe/Berlin") from None
    options = Options(zone, _moment(since, zone) if since else -inf, _moment(until, zone, end=True) if until else inf)
    if options.since > options.until:
        raise InputError(f"the period from {since} to {until} is empty")
    return options


def _moment(text: str, zone: tzinfo | None, *, end: bool = False) -> float:
    try:
        moment = datetime.fromisoformat(text.strip())
        if end and re.fullmatch(r"[\d-]+", text.strip()):
            # A date without a time includes the whole day.
            moment += timedelta(days=1, microseconds=-1)
        return (moment if moment.tzinfo else moment.replace(tzinfo=zone)).timestamp()
    except (ValueError, OverflowError):
        raise InputError(f"{text!r} is not a time; give a time such as 2027-01-01 or '2027-01-01 08:00'") from None
