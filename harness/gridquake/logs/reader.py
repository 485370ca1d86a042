"""The base class of readers. It tracks the position in the log, the time there, and the running attempts."""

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
from gridquake.logs.signs.table import Meaning, Table, built_in_table
from gridquake.logs.wrappings import SYSTEM, unpaste, unstamp, unwrap_syslog

# A file, a line's number, and its text.
Place = tuple[str, int, str]

# The exceptions that stray bytes or a truncated line can cause.
DAMAGE = (ValueError, IndexError, OverflowError)
# Longer lines are cut, so that no line takes long to read.
LONGEST_LINE = 20_000
# An attempt that lasted this long is not counted as failed. A job that checkpoints ends like a job that fails.
LONG_RUN_S = 3600
# A job that is requeued this soon, for no stated reason, has failed. A later requeue may be a preemption.
SHORT_RUN_S = 30
# Threads write slightly out of order. A longer step back in time starts a new part of the log.
_DISORDER_S = 60
# What `tail` and `head` print between files.
_TAIL_HEADING = re.compile(r"==> (.+) <==$")
_ONE_CRASH_S = 2
UNNAMED_HOST = "the log's host"


class Reader(ABC):
    format: ClassVar[str]
    scheduler: ClassVar[str]
    # The daemon that writes this format, if only one daemon does.
    daemon: ClassVar[str] = ""
    # Matches a line that only this format has.
    signature: ClassVar[re.Pattern[str]]
    # The programs whose syslog lines belong to this format.
    programs: ClassVar[re.Pattern[str]] = re.compile("")
    # Whether each host keeps its own log of this format, so that several files are parts of one record.
    per_host: ClassVar[bool] = False
    # Two starts of one job within this time are one attempt, which ran on several hosts or was logged twice.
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
        # Whether the current line is the operating system's, such as systemd's or the kernel's.
        self._is_the_systems = False
        self._crashed_at: dict[tuple[str, str], float] = {}
        # Lines outside the requested period give no events. They are still read for context, such as the daemon's name.
        self._is_muted = False
        self._steps_back, self._began_at = 0, 0.0
        self._begin()

    def _begin(self) -> None:
        """Resets all the state that comes from earlier lines."""
        self.sees: set[events.Aspect] = set()
        self.hosts_named: set[str] = set()
        self._first = inf
        self._shift_s = 0.0
        # For each running job: its host and its start time.
        self.attempts: dict[str, tuple[str, float]] = {}

    @abstractmethod
    def take(self, line: str) -> bool:
        """Reads one line, and returns whether the line is of this format."""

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
        if not (wrapped := unwrap_syslog(line)):
            return False
        stamp, host, program, message = wrapped
        self._is_the_systems = bool(SYSTEM.match(program))
        self.host = host or self.host
        try:
            if not program or self.programs.match(program):
                self.hosts_named.add(self.host)
                if self.take(message) or self.take(f"[{stamp}] {message}"):
                    return True
            if self._is_the_systems and (meaning := self.meaning_of(f"{program}: {message}")):
                self.at(stamp)
                self.tell(meaning)
            return self._is_the_systems
        finally:
            self.host, self._is_the_systems = self._own_host, False

    @classmethod
    def table(cls) -> Table:
        return built_in_table(cls.scheduler)

    def meaning_of(self, line: str) -> Meaning | None:
        """Looks the line up in the scheduler's table of signs."""
        return self.table().meaning(line, is_the_schedulers=not self._is_the_systems)

    def tell(self, meaning: Meaning) -> None:
        """Emits the sign of trouble that the current line gives. A crash also goes to the judge."""
        entry, parts = meaning.entry, meaning.parts
        hosts, job = parts.get("hosts") or self.named_host, parts.get("job", "")
        if not entry:
            self.understood -= 1
            self.emit(events.Sign("The log has errors that gridquake does not know.", hosts=hosts, job=job))
            return
        daemon = parts.get("daemon", "").lower().removeprefix("condor_") or entry.daemon or self.own_daemon
        sign = events.Sign(entry.what.replace("{daemon}", daemon or "scheduler's"), entry.kind, hosts, job, daemon)
        sign.reason, sign.seconds, sign.advice = parts.get("reason", ""), float(parts.get("seconds", 0)), entry.next
        sign.is_an_end, sign.is_an_effect, sign.at_least = meaning.is_an_end, entry.is_an_effect, entry.at_least
        sign.invariant = entry.tested_by
        self.emit(sign)
        if entry.kind == "crash" and not meaning.is_an_end:
            self.daemon_crashed(daemon or "unnamed")

    def daemon_crashed(self, daemon: str) -> None:
        """Several lines may tell of one crash."""
        if abs(self.earliest - self._crashed_at.get((self.host, daemon), -inf)) > _ONE_CRASH_S:
            self._crashed_at[self.host, daemon] = self.earliest
            self.sees.add("daemons")
            self.emit(events.DaemonExited(daemon, self.host))

    @property
    def named_host(self) -> str:
        """The host that wrote the current line. It is empty if neither the line nor the file's name says."""
        return "" if self.host == UNNAMED_HOST else self.host

    @property
    def own_daemon(self) -> str:
        """The daemon that writes this log. It is empty if that is not known."""
        return ""

    @property
    def place(self) -> Place:
        return self.file, self.number, self.line

    @contextmanager
    def back_at(self, place: Place) -> Iterator[None]:
        """Returns to an earlier line for a moment, to emit an event that became known only after that line."""
        here, (self.file, self.number, self.line) = self.place, place
        try:
            yield
        finally:
            self.file, self.number, self.line = here

    def at(self, stamp: str) -> bool:
        """Moves to a line's time, and returns whether that time is within the requested period."""
        clock = self._clock
        stated = clock.read(stamp)
        if stated > self._until and not self._is_muted and self.earliest:
            # The log has reached the end of the period.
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
        """Like `at`, but for a record that gives its own times. Such records need not be in order."""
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
        """Finishes the last record. Override this for a format whose last record may lack its closing line."""

    def start_over(self) -> None:
        """Starts a new part of the log, because the next lines do not continue the earlier lines, as in a copy."""
        self.finish()
        self._pieces += 1
        self._source = f"{self._name}, part {self._pieces}"
        self._begin()
        self.earliest = 0.0

    def finish(self) -> None:
        if self._steps_back > 3 and self.earliest < self._began_at - 3:
            self.emit(events.Sign("The log runs backwards in time.", "unread", advice="Sort the lines oldest first."))
        if self.sees:
            # A real cluster has no injected faults, and a daemon logs the commands that it receives.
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
        """Ends a job's attempt, and returns whether one was running. One end is often logged twice, or in two ways."""
        if attempt := self.attempts.pop(job, None):
            if outcome == "failed" and self.earliest - attempt[1] > LONG_RUN_S:
                outcome = "interrupted"
            self.emit(events.AttemptEnded(job, attempt[0], outcome))
        return bool(attempt)

    def excuse(self, job: str) -> None:
        """Marks a job's recent failure as an interruption, because a later line says that the end was on purpose."""
        for event in reversed(self.events[-100:]):
            if isinstance(event, events.AttemptEnded) and event.job == job and event.outcome == "failed":
                event.outcome = "interrupted" if self.earliest - event.earliest < _DISORDER_S else "failed"
                return

    def put_back(self, job: str) -> None:
        """Ends an attempt that was requeued for a reason that the log does not give."""
        if attempt := self.attempts.get(job):
            self.ended(job, "failed" if self.latest - attempt[1] < SHORT_RUN_S else "interrupted")

    def acknowledged(self, command: events.JobCommand | events.HostCommand) -> None:
        """Emits a command and its acknowledgement. A log shows a command only after the command was accepted."""
        self.emit(command)
        self.emit(events.Answer(command.command, "acknowledged"))

    def ran(self, job: str, host: str, start: float, end: float, outcome: events.Outcome | None) -> None:
        """Emits a whole attempt from one record. No outcome means that the job was requeued for no stated reason."""
        if self.during(start, end + 1):
            self.during(start, start + 1)
            self.started(job, host)
            self.during(end, end + 1)
            self.ended(job, outcome) if outcome else self.put_back(job)

    def drain(self) -> Iterator[events.Event]:
        taken, self.events = self.events, []
        return iter(taken)
