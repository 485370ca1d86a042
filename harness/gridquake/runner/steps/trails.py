"""Follows each subject event by event, for the steps that can report a violation.

A step cannot rely on the current state alone, because a state may be over before the step's task runs again.
"""

from math import inf
from typing import NamedTuple

from gridquake.history import events
from gridquake.invariants.dispatch import Topic
from gridquake.runner.steps.subjects import Subject

TOPICS: tuple[Topic, ...] = (events.JobSeen, events.JobUnlisted, events.AttemptStarted, events.JobCommand)
TOPICS += ("start", "exit", events.ProcessSeen, events.DaemonStarted, events.DaemonExited)
# The states in which a job may have been just before a start or a command, even if no poll showed them.
_BEFORE_A_START = {"queued", "running"}
_BEFORE = {"release": {"held", "queued"}, "continue": {"suspended", "stopped"}}


class Change(NamedTuple):
    state: str
    earliest: float
    latest: float


class Arrivals:
    """Records when each subject first reached a wanted state."""

    def __init__(self, subjects: list[Subject], wanted: list[str], since: float) -> None:
        """A state that was seen before the time `since` may be out of date."""
        self._subjects = {subject.name: subject for subject in subjects}
        self._wanted = wanted
        self._since = since
        self._there_at_first = {subject.name for subject in subjects if subject.is_in(wanted)}
        self._exited_at: dict[str, float] = {}
        self.came: dict[str, Change] = {}
        # The subjects that may have been in a wanted state between two polls.
        self.in_doubt: set[str] = set()

    def take(self, event: events.Event) -> None:
        if isinstance(event, events.JobCommand):
            self.in_doubt.update(() if _BEFORE.get(event.verb, set()).isdisjoint(self._wanted) else event.jobs)
            return
        if (name := _name_in(event)) not in self._subjects or name in self.came:
            return
        deed, subject = getattr(event, "did", None), self._subjects[name]
        # A job cannot have ended before its process, however long the scheduler was silent.
        if deed == "exit" and {*self._wanted} <= {"succeeded", "failed", "gone"}:
            self._exited_at[name] = event.earliest
        is_there = subject.is_in(self._wanted)
        if name in self._there_at_first and not is_there:
            self._there_at_first.remove(name)
            self.in_doubt.add(name)
            if event.earliest >= self._since:
                self.came[name] = Change(self._wanted[0], -inf, self._since)
        elif is_there and name not in self._there_at_first:
            earliest = -inf if name in self.in_doubt else max(event.earliest, self._exited_at.get(name, -inf))
            self.came[name] = Change(subject.state(), earliest, event.latest)
        elif (deed == "start" or isinstance(event, events.AttemptStarted)) and _BEFORE_A_START & {*self._wanted}:
            self.in_doubt.add(name)


class Departures:
    """Records when each subject first left the states in which it should stay."""

    def __init__(self, subjects: list[Subject], stays: list[str], now: float) -> None:
        self._subjects = {subject.name: subject for subject in subjects}
        self._stays = stays
        self.left = {it.name: Change(it.state(), -inf, now) for it in subjects if it.state() not in stays}

    def take(self, event: events.Event) -> None:
        if (subject := self._subjects.get(_name_in(event))) and subject.state() not in self._stays:
            self.left.setdefault(subject.name, Change(subject.state(), event.earliest, event.latest))


def _name_in(event: events.Event) -> str:
    return getattr(event, "job", None) or getattr(event, "host", None) or ""
