"""What every reader shares: its place in the log, the time there, and which attempts are under way."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from math import inf
from typing import ClassVar

from gridquake.history import events
from gridquake.history.recent import forget_oldest
from gridquake.logs.clock import HOUR_S, Clock
from gridquake.logs.options import Options
from gridquake.logs.wrappings import unpaste, unstamp, unwrap_syslog

# A file, a line's number, and its text.
Place = tuple[str, int, str]

# What stray bytes, or a line that was cut short, can raise.
DAMAGE = (ValueError, IndexError, OverflowError)
# A reader is given no more of a line than this, so that none can take long.
LONGEST_LINE = 20_000
# An attempt that has lasted so long has got somewhere: jobs that checkpoint end just as failing ones do.
LONG_RUN_S = 3600
# A job that is put back so soon, for no stated reason, has failed. After longer, it may have been preempted.
SHORT_RUN_S = 30
# Threads write a little out of order. A longer step back is another piece of log.
_DISORDER_S = 60
# What `tail` and `head` print between files.
_TAIL_HEADING = re.compile(r"==> (.+) <==$")


class Reader(ABC):
    format: ClassVar[str]
    scheduler: ClassVar[str]
    # Fits a line that only this format has.
    signature: ClassVar[re.Pattern[str]]
    # The programs whose lines in a syslog are its own.
    programs: ClassVar[re.Pattern[str]] = re.compile("")
    # Whether each host keeps its own, so that several files are parts of one record.
    per_host: ClassVar[bool] = False
    # Starts of one job that are closer than this are one attempt, on several hosts or logged twice.
    same_attempt_s: ClassVar[float] = 0

    def __init__(self, name: str, host: str, options: Options) -> None:
        self.events: list[events.Event] = []
        self.understood = 0
        self.host = self._own_host = host
        self.file, self.number, self.line = "", 0, ""
        self.earliest = self.latest = 0.0
        self._name = self._source = name
        self._zone, self._since, self._until = options.zone, options.since, options.until
        self._clock = Clock(options.zone, 0)
        self._pieces = 1
        # Outside the period asked for, lines still tell what later ones mean, such as whose log it is.
        self._is_muted = False
        self._steps_back, self._began_at = 0, 0.0
        self._begin()

    def _begin(self) -> None:
        """Sets up all that is known only from earlier lines."""
        self.sees: set[events.Aspect] = set()
        self.hosts_named: set[str] = set()
        self._first = inf
        self._shift_s = 0.0
        # For each job that is running: where, and since when.
        self.attempts: dict[str, tuple[str, float]] = {}

    @abstractmethod
    def take(self, line: str) -> bool:
        """Returns whether the line is of this format."""

    @classmethod
    def recognises(cls, line: str) -> bool:
        if cls.signature.match(unstamp(line)):
            return True
        wrapped = unwrap_syslog(line)
        if not (wrapped and (cls.programs.match(wrapped[2]) or not wrapped[2])):
            return False
        return bool(cls.signature.match(wrapped[3]) or cls.signature.match(f"[{wrapped[0]}] {wrapped[3]}"))

    @classmethod
    def mend(cls, lines: list[tuple[int, str]]) -> Iterable[tuple[int, str]]:
        """Restores the lines of an excerpt that has been pasted into a mail or a page."""
        return ((number, piece) for number, line in lines for piece in unpaste(line))

    def open(self, file: str, written_by: float) -> None:
        self.file, self._clock = file, Clock(self._zone, written_by)

    def feed(self, lines: Iterable[tuple[int, str]]) -> None:
        take, understood = self.take, 0
        for self.number, line in lines:
            self.line = line
            try:
                if take(line) or self._take_wrapped(line):
                    understood += 1
            except DAMAGE:
                continue
        self.understood += understood
        forget_oldest(self.attempts)

    def _take_wrapped(self, line: str) -> bool:
        if heading := _TAIL_HEADING.match(line):
            self.start_over()
            self.host = self._own_host = heading[1]
        if (bare := unstamp(line)) != line and self.take(bare):
            return True
        if not (wrapped := unwrap_syslog(line)) or (wrapped[2] and not self.programs.match(wrapped[2])):
            return False
        stamp, host, _, message = wrapped
        self.host = host or self.host
        self.hosts_named.add(self.host)
        try:
            return self.take(message) or self.take(f"[{stamp}] {message}")
        finally:
            self.host = self._own_host

    @property
    def place(self) -> Place:
        return self.file, self.number, self.line

    @contextmanager
    def back_at(self, place: Place) -> Iterator[None]:
        """For events that are known only later than their own lines."""
        here, (self.file, self.number, self.line) = self.place, place
        try:
            yield
        finally:
            self.file, self.number, self.line = here

    def at(self, stamp: str) -> bool:
        """Moves to a line's time, and returns whether that is within the period asked for."""
        clock = self._clock
        stated = clock.read(stamp)
        if stated > self._until and not self._is_muted and self.earliest:
            # The log has gone on to the period's end.
            self.earliest = self.latest = self._until + self._shift_s
            self.finish()
            self._is_muted = True
        now = stated + self._shift_s
        if not -0.5 <= now - self.earliest <= HOUR_S:
            self._jump(now - self.earliest)
            now = stated + self._shift_s
            self._first = min(self._first, now)
        self.earliest = now
        self.latest = now + clock.step_s
        self._is_muted = not self._since <= stated <= self._until
        return not self._is_muted

    def during(self, earliest: float, latest: float) -> bool:
        """For a record that gives its own times, in a file that need not be in their order."""
        self.earliest, self.latest, self._is_muted = earliest, latest, False
        return self._since <= latest and earliest <= self._until

    def time_of(self, stamp: str) -> float:
        return self._clock.read(stamp)

    def _jump(self, step_s: float) -> None:
        if self._first == inf:
            return
        self._steps_back += step_s < 0
        self._began_at = self._began_at or self.earliest
        if -_DISORDER_S <= step_s < 0:
            return
        if step_s > 0:
            if self._clock.may_have_changed:
                self.latest = self.earliest + HOUR_S
                self.emit(events.MachineStalled("the clocks may have gone forward (a time zone would tell)"))
        elif self._clock.may_have_changed and step_s >= -HOUR_S:
            self._shift_s += HOUR_S
        else:
            self.start_over()

    def end_of_file(self) -> None:  # noqa: B027
        """For a format whose last record may lack its closing line."""

    def start_over(self) -> None:
        """What follows does not continue what came before: it is a copy, say, or another excerpt."""
        self.finish()
        self._pieces += 1
        self._source = f"{self._name}, part {self._pieces}"
        self._begin()
        self.earliest = 0.0

    def finish(self) -> None:
        if self._steps_back > 3 and self.earliest < self._began_at - 3:
            self.emit(events.Oddity(self.file, "runs backwards in time; give it oldest first"))
        if self.sees:
            # Nobody injects faults into real life, and a daemon logs the orders that it gets.
            self.emit(events.Watching((*sorted(self.sees), "commands", "faults"), min(self._first, self.earliest)))

    def emit(self, event: events.Event) -> None:
        if self._is_muted:
            return
        event.source = self._source
        event.earliest = self.earliest
        event.latest = self.latest
        event.file = self.file
        event.line = self.number
        event.quote = self.line
        self.events.append(event)

    def started(self, job: str, host: str) -> None:
        self.sees.add("attempts")
        self.attempts[job] = host, self.earliest
        self.emit(events.AttemptStarted(job, host))

    def ended(self, job: str, outcome: events.Outcome) -> bool:
        """Returns whether an attempt was under way. One end is often logged twice, or in two ways."""
        if attempt := self.attempts.pop(job, None):
            if outcome == "failed" and self.earliest - attempt[1] > LONG_RUN_S:
                outcome = "interrupted"
            self.emit(events.AttemptEnded(job, attempt[0], outcome))
        return bool(attempt)

    def excuse(self, job: str) -> None:
        """For a line that says, a moment after an attempt's end, that the end was on purpose."""
        for event in reversed(self.events[-100:]):
            if isinstance(event, events.AttemptEnded) and event.job == job and event.outcome == "failed":
                event.outcome = "interrupted" if self.earliest - event.earliest < _DISORDER_S else "failed"
                return

    def put_back(self, job: str) -> None:
        """For a requeue whose reason the log does not give."""
        if attempt := self.attempts.get(job):
            self.ended(job, "failed" if self.latest - attempt[1] < SHORT_RUN_S else "interrupted")

    def acknowledged(self, command: events.JobCommand | events.HostCommand) -> None:
        """A log shows a command only once it has been accepted."""
        self.emit(command)
        self.emit(events.Answer(command.command, "acknowledged"))

    def ran(self, job: str, host: str, start: float, end: float, outcome: events.Outcome | None) -> None:
        """A whole attempt, from one record. With no outcome, it was put back for no stated reason."""
        if self.during(start, end + 1):
            self.during(start, start + 1)
            self.started(job, host)
            self.during(end, end + 1)
            self.ended(job, outcome) if outcome else self.put_back(job)

    def drain(self) -> Iterator[events.Event]:
        taken, self.events = self.events, []
        return iter(taken)
