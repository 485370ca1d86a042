"""The base class of readers. It unwraps a log's lines, and tells what the lines mean."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable
from contextlib import suppress
from math import inf
from typing import ClassVar

from gridquake.history import events
from gridquake.logs import strays
from gridquake.logs.attempts import Attempts
from gridquake.logs.options import Options
from gridquake.logs.signs.table import Meaning, Table, built_in_table
from gridquake.logs.signs.topics import unknown_error
from gridquake.logs.wrappings import SYSTEM, TAIL_HEADING, is_a_syslogs, unpaste, unstamp, unwrap_syslog

# The exceptions that stray bytes or a truncated line can cause.
DAMAGE = (ValueError, IndexError, OverflowError)
# Longer lines are cut, so that no line takes long to read.
LONGEST_LINE = 20_000
_ONE_CRASH_S = 2
UNNAMED_HOST = "the log's host"


class Reader(Attempts, ABC):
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
    # Whether the order of the lines matters, and whether each record holds a whole attempt.
    has_an_order: ClassVar[bool] = True
    has_whole_attempts: ClassVar[bool] = False

    def __init__(self, name: str, host: str, options: Options) -> None:
        self.understood = 0
        self.host = self._own_host = host
        # Whether the current line is the operating system's, such as systemd's or the kernel's.
        self._is_the_systems = False
        self._crashed_at: dict[tuple[str, str], float] = {}
        # The readers of the file's other formats. Their lines are not strays.
        self.others: list[Reader] = []
        self._strays = strays.Strays()
        super().__init__(name, options)

    def _begin(self) -> None:
        super()._begin()
        self.hosts_named: set[str] = set()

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

    def feed(self, lines: Iterable[tuple[int, str]]) -> None:
        take, understood = self.take, 0
        for self.number, line in lines:
            self.line = line
            try:
                understood += take(line) or self._take_other(line)
            except DAMAGE:
                self.not_read(strays.DAMAGED)
        self.understood += understood
        self.forget_old_attempts()

    def _take_other(self, line: str) -> bool:
        """Reads a line that `take` refused. If nobody knows the line, the line may stop a pass."""
        try:
            if self._take_wrapped(line):
                return True
        except DAMAGE:
            self.not_read(strays.DAMAGED)
            return False
        if is_a_syslogs(line) or any(other.would_take(line) for other in self.others):
            return False
        if strays.is_an_error(line):
            if (meaning := self.meaning_of(line)) and meaning.entry:
                self.tell(meaning)
                return True
            self.not_read(strays.WITHOUT_A_STAMP)
        elif why := self._strays.complaint(self.number, line, is_before_the_log=not self.earliest):
            self.not_read(why)
        return False

    def would_take(self, line: str) -> bool:
        self.line, self.events = line, []
        with suppress(*DAMAGE):
            return self.take(line) or self.take(unstamp(line))
        return True

    def not_read(self, why: str) -> None:
        self.emit(events.Sign(why, "unread"))

    def _take_wrapped(self, line: str) -> bool:
        if heading := TAIL_HEADING.match(line):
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
            self.emit(unknown_error(self.line, hosts, job))
            return
        daemon = parts.get("daemon", "").lower().removeprefix("condor_") or entry.daemon or self.own_daemon
        daemon = daemon or "scheduler's"
        sign = events.Sign(entry.what.replace("{daemon}", daemon), entry.kind, hosts, job, daemon)
        sign.reason, sign.seconds, sign.advice = parts.get("reason", ""), float(parts.get("seconds", 0)), entry.next
        sign.is_an_end, sign.is_an_effect, sign.at_least = meaning.is_an_end, entry.is_an_effect, entry.at_least
        sign.invariant = entry.tested_by
        self.emit(sign)
        if entry.kind == "crash" and not meaning.is_an_end:
            self.daemon_crashed(daemon)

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

    def end_of_file(self) -> None:
        """Finishes the last record. Override this for a format whose last record may lack its closing line."""
