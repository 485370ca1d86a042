"""Reads logs in which each line is a stamp and a message. A reader has rules, and a rule is a pattern and a method."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any, ClassVar, TypeVar

from gridquake.history import events
from gridquake.logs.reader import DAMAGE, Reader
from gridquake.logs.signs.table import DIGITS
from gridquake.logs.strays import DAMAGED
from gridquake.logs.wrappings import ELISION, unwrap_syslog

Method = TypeVar("Method", bound=Callable[..., None])

# Mail programs break a line before it gets this long.
_WRAP_COLUMNS = 72
_STANDS_ALONE = re.compile(r"==> |ERROR\b|Error: |terminate called|Caught signal|Stack dump|dprintf\(\) had")


def rule(pattern: str, *, is_routine: bool = False) -> Callable[[Method], Method]:
    """Makes a method a rule. The pattern must match at the start of the message, and the method gets its groups.

    A routine line is never a sign of trouble, so it is not looked up in the table of signs.
    """

    def mark(method: Method) -> Method:
        method.pattern, method.is_routine = pattern, is_routine  # type: ignore[attr-defined]
        return method

    return mark


class RuledReader(Reader):
    # Matches everything before the message. The first group is the stamp.
    head: ClassVar[str]
    # Matches the point between two lines, in an excerpt that has lost its line breaks.
    seam: ClassVar[re.Pattern[str]]
    line_pattern: ClassVar[re.Pattern[str]]
    _rules: ClassVar[dict[int | None, tuple[Callable[..., Any], slice, bool]]]

    def __init_subclass__(cls) -> None:
        # The class's own rules are tried first, in order, so put the most common rule at the top.
        members = {name: getattr(cls, name, None) for base in cls.__mro__ for name in vars(base)}
        methods = [member for member in members.values() if callable(member) and hasattr(member, "pattern")]
        # Join all rules in one pattern, so that a line costs one match. The last matched group identifies the rule.
        cls.line_pattern = re.compile(
            f"{cls.head}(?:{''.join(f'(?:{method.pattern})()|' for method in methods)})", re.ASCII
        )
        cls._rules, before = {}, re.compile(cls.head).groups
        for method in methods:
            last = before + re.compile(method.pattern).groups
            cls._rules[last + 1], before = (method, slice(before, last), method.is_routine), last + 1

    @classmethod
    def has_rule_for(cls, match: re.Match[str]) -> bool:
        return match.lastindex in cls._rules

    def _begin(self) -> None:
        super()._begin()
        self._last: re.Match[str] | None = None
        self._last_number = 0
        # `_up` has the daemons that started and were not seen to stop. `_stopping` has those that were told to stop.
        self._up: set[tuple[str, str]] = set()
        self._started_at: dict[tuple[str, str], float] = {}
        self._stopping: set[tuple[str, str]] = set()

    def take(self, line: str) -> bool:
        return not self._apply([(self.number, line)], quoted=self.line)

    def feed(self, lines: Iterable[tuple[int, str]]) -> None:
        lines = iter(lines)
        while other := self._apply(lines):
            self.number, self.line = other
            self.understood += self._take_other(self.line)
        self.forget_old_attempts()

    def _apply(self, lines: Iterable[tuple[int, str]], quoted: str = "") -> tuple[int, str] | None:
        """Applies the rules until a line is not of this format, and returns that line.

        A check spends most of its time here.
        """
        match_line, rule_for, at = self.line_pattern.match, self._rules.get, self.at
        last, last_number, understood = self._last, self._last_number, 0
        quiet = self.table().quiet_shapes
        try:
            for number, line in lines:
                match = match_line(line)
                if not match:
                    return number, line
                understood += 1
                found = rule_for(match.lastindex)
                meaning = None
                if not (found and found[2]) and line.encode().translate(None, DIGITS) not in quiet:
                    meaning = self.meaning_of(line)
                if not (found or meaning):
                    last, last_number = match, number
                    continue
                self.number, self.line, self._last, self._last_number = number, quoted or line, last, last_number
                last = None
                try:
                    at(match[1])
                    self._last = None
                    if found:
                        found[0](self, *match.groups()[found[1]])
                    if meaning:
                        self.tell(meaning)
                except DAMAGE:
                    understood -= 1
                    self.not_read(DAMAGED)
            return None
        finally:
            self._last, self._last_number = last, last_number
            # An unwrapped line is counted by the caller that unwrapped it.
            self.understood += 0 if quoted else understood

    def finish(self) -> None:
        with self.back_at((self.file, self._last_number, self._last.string) if self._last else self.place):
            self.catch_up()
            super().finish()

    def catch_up(self) -> None:
        """Moves to the time of the last line that matched no rule. Such a line still shows that the log continued."""
        last, self._last = self._last, None
        with suppress(ValueError):
            if last and self.time_of(last[1]) >= self.earliest:
                self.at(last[1])

    @classmethod
    def mend(cls, lines: list[tuple[int, str]]) -> Iterable[tuple[int, str]]:
        mended: list[tuple[int, str]] = []
        joinable_until = 0
        for number, line in cls._split(super().mend(lines)):
            is_head = bool(cls.line_pattern.match(line))
            if not is_head and number == joinable_until and not (ELISION.match(line) or _STANDS_ALONE.match(line)):
                first, start = mended[-1]
                if start.endswith(" ") or len(start) + len(line.split()[0]) >= _WRAP_COLUMNS - 8:
                    mended[-1] = first, f"{start.rstrip()} {line}"
                    joinable_until += number - first < 3
                    continue
            mended.append((number, line))
            joinable_until = number + 1 if is_head else 0
        return mended

    @classmethod
    def _split(cls, lines: Iterable[tuple[int, str]]) -> Iterator[tuple[int, str]]:
        for number, line in lines:
            whole = unwrap_syslog(line)
            yield from ((number, piece) for piece in ([line] if whole else cls.seam.split(line)) if piece.strip())

    def daemon_started(self, daemon: str, *, supervised: bool = False) -> None:
        key = self.host, daemon
        # A journal may hold each line twice.
        repeated = key in self._up and self.earliest - self._started_at[key] < 0.5
        self._started_at[key] = self.earliest
        if key in self._up and key not in self._stopping and not (supervised or repeated):
            what = (
                f"The {daemon} daemon started again, with no sign that it had stopped. "
                "The daemon crashed or was killed, or its host went down."
            )
            self.emit(events.Sign(what, "crash", self.named_host, daemon=daemon, restarted=(daemon, self.host)))
        self._up.add(key)
        self._stopping.discard(key)
        self.sees.add("daemons")
        self.emit(events.DaemonStarted(daemon, self.host))

    def daemon_crashed(self, daemon: str) -> None:
        self._up.discard((self.host, daemon))
        super().daemon_crashed(daemon)

    def daemon_told_to_stop(self, daemon: str) -> None:
        self._stopping.add((self.host, daemon))

    def daemon_exited(self, daemon: str, exit_code: int | None) -> bool:
        """Emits a daemon's exit, and returns whether the daemon had been told to stop."""
        key = self.host, daemon
        ordered = key in self._stopping
        self._up.discard(key)
        self._crashed_at[key] = self.earliest
        self.sees.add("daemons")
        self.emit(events.DaemonExited(daemon, self.host, exit_code, ordered))
        return ordered
