"""Reads the time stamps of logs, with or without a year and a time zone."""

import re
from datetime import datetime, tzinfo

_MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split()  # noqa: SIM905
_TIME = r"\d\d:\d\d:\d\d(?:\.\d++)?"
ISO = rf"\d{{4}}-\d\d-\d\d[T ]{_TIME}(?:Z|[+-]\d\d:?\d\d)?"
SLASHED = rf"\d\d?/\d\d?(?:/\d\d(?:\d\d)?)? +{_TIME}Z?"
SYSLOG = rf"(?:{'|'.join(_MONTHS)}) +\d\d? {_TIME}"
UNIX = r"[12]\d{9}(?:\.\d+)?"

_PARTS = re.compile(r"(?:(\d{4})-)?(\w+)[-/ ]+(\d+)(?:/(\d+))?[T ]+(\d\d):(\d\d):([\d.]+)(.*)")
_DAY_S = 24 * 3600
HOUR_S = 3600


class Clock:
    """Reads one log's stamps, in the order in which they appear."""

    def __init__(self, zone: tzinfo | None, written_by: float) -> None:
        """With no `zone`, uses this machine's time zone.

        A stamp with no year gets the latest year that puts the stamp before `written_by`.
        """
        self._zone = zone
        self._written_by = written_by
        self._year = 0
        self._month = 0
        self._minute: datetime | None = None
        self._minute_at = 0.0
        # The previous stamp's text before its seconds, and the position of the seconds. Usually only the seconds
        # change.
        self._before, self._seconds, self._length = "?", slice(0), 0
        # How much later than its stamp an event may have been.
        self.step_s = 1.0
        # Whether the clocks may have changed: the zone is unknown, and the stamp is in a night when clocks can change.
        self.may_have_changed = False

    def afresh(self) -> "Clock":
        return Clock(self._zone, self._written_by)

    def read(self, stamp: str) -> float:
        """Returns a stamp as Unix time. Raises ValueError for a date that does not exist."""
        if len(stamp) != self._length or not stamp.startswith(self._before):
            if ":" not in stamp:
                self.step_s = 0.001 if "." in stamp else 1.0
                return float(stamp)
            self._read_minute(stamp)
        return self._minute_at + float(stamp[self._seconds])

    def _read_minute(self, stamp: str) -> None:
        if not (parts := _PARTS.fullmatch(stamp)):
            raise ValueError(stamp)
        iso_year, month_name, day, slashed_year, hour, minute, seconds, zone = parts.groups()
        month = int(month_name) if month_name.isdecimal() else _MONTHS.index(month_name) + 1
        stated = int(iso_year or slashed_year or 0)
        year = (stated + 2000 * (stated < 100)) if stated else self._infer_year(month, int(day))
        naive = datetime(year, month, int(day), int(hour), int(minute))
        moment = datetime.fromisoformat(naive.isoformat() + zone) if zone else naive.replace(tzinfo=self._zone)
        at = moment.timestamp()
        if at < self._minute_at - 60 and not zone:
            # When clocks go back, one hour comes twice. Use the second occurrence, if the zone has one.
            at = max(at, moment.replace(fold=1).timestamp())
        changes_today = month in (3, 4, 9, 10, 11) and (not stated or naive.weekday() == 6)
        since = self._minute or naive
        spans_the_night = since < naive.replace(hour=4, minute=0) and (naive.hour >= 1 or since.hour <= 3)
        self.may_have_changed = not (zone or self._zone) and changes_today and spans_the_night
        self._minute, self._minute_at, self.step_s = naive, at, 1.0 if len(seconds) == 2 else 0.001
        self._seconds, self._length = slice(*parts.span(7)), len(stamp)
        self._before = stamp[: parts.start(7)]

    def _infer_year(self, month: int, day: int) -> int:
        if not self._year:
            latest = datetime.fromtimestamp(self._written_by + _DAY_S)
            self._year = latest.year - ((month, day) > (latest.month, latest.day))
            while (month, day) == (2, 29) and self._year % 4:
                self._year -= 1
        elif abs(month - self._month) > 6:
            self._year += 1 if month < self._month else -1
        self._month = month
        return self._year
