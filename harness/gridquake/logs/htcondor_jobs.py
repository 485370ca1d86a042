"""Follows jobs through HTCondor's job events, whatever form the events were written in."""

import re
from functools import lru_cache

from msgspec.structs import replace

from gridquake.history import events
from gridquake.history.recent import forget_oldest
from gridquake.logs.attempts import LONG_RUN_S, SHORT_RUN_S
from gridquake.logs.clock import HOUR_S
from gridquake.logs.cursor import Place
from gridquake.logs.htcondor_fatal import CRASH, OWN_FAULT, daemon_at_fault
from gridquake.logs.reader import DAMAGE, Reader
from gridquake.logs.signs.table import Entry, Meaning, built_in_table

_SUBMIT, _EXECUTE, _CANNOT_EXECUTE, _EVICTED, _TERMINATED, _EXCEPTION, _ABORTED = 0, 1, 2, 4, 5, 7, 9
_HELD, _RELEASED, _REMOTE_ERROR, _DISCONNECTED, _RECONNECTED, _NOT_RECONNECTED = 12, 13, 21, 22, 23, 24
_RESOURCE_UP, _RESOURCE_DOWN = 25, 26
RELEVANT = {
    *(_SUBMIT, _EXECUTE, _CANNOT_EXECUTE, _EVICTED, _TERMINATED, _EXCEPTION, _ABORTED, _HELD, _RELEASED),
    *(_REMOTE_ERROR, _DISCONNECTED, _RECONNECTED, _NOT_RECONNECTED, _RESOURCE_UP, _RESOURCE_DOWN),
}
_SLOTS_HOST = re.compile(r"slot[\d_]+@(?:\w+@)?([\w.-]*\w)")
_ADDRESS = re.compile(r"<([\d.]+)[:>](?:[^ >]*?alias=([\w.-]+))?|alias=([\w.-]+)")
_STATUS = re.compile(r"return value (\d+)|ReturnValue=(\d+)|Abnormal termination|TerminatedBySignal=")
_BY_A_USER = re.compile(r"\(by user |\bCode 1 |HoldReasonCode=1\b")
_STATED_EVICTION = re.compile("(?i)preempt|(?<!not )checkpointed|vacate|return value 0")
_NOT_CRITICAL = re.compile(r"(?:Warning|Message) from \w+ on |CriticalError=[0f]")
# These holds come from a policy, a limit or the way in which the job was submitted.
_PLANNED_HOLD = re.compile(r"(?:\bCode |HoldReasonCode=)(?:3|15|16|21|26|32|33|34|46|47)\b")

# Any large pool has some setbacks. A setback is an incident if it hits this many jobs within an hour,
_MANY = 10
# or if the jobs that did not get over it are at least this share of the jobs that ended.
_LARGE_SHARE = 0.05
_GAVE_UP = Entry(
    "job-failure",
    "Attempts of jobs ended with an error of the shadow or the starter.",
    (),
    "Read the ShadowLog for these jobs, and the StarterLog of the slot, at that time.",
)
_HOLD = Entry(
    "job-failure",
    "Jobs went on hold, and neither a user nor a policy asked for that.",
    (),
    "Read the reason, mend the cause, and release the jobs with condor_release.",
)
_CUT_OFF = Entry(
    "communication",
    "Running jobs lost the connection to their execute hosts.",
    (),
    "Check whether the schedd or the startd restarted. Look for a firewall or a NAT that drops idle connections.",
)
_LOST = Entry(
    "node-down",
    "Jobs lost their work, because they could not reconnect to their execute hosts.",
    (),
    "Read the StartLog and the journal of the execute host at that time. Check the network, and whether the submit "
    "host was down for longer than JobLeaseDuration.",
)
_DOWN = Entry(
    "unresponsive", "A remote grid resource did not answer.", (), "Read the GridmanagerLog, and check the resource."
)
_SETBACKS = dict.fromkeys((_CANNOT_EXECUTE, _EXCEPTION, _REMOTE_ERROR), _GAVE_UP)
_SETBACKS |= {_HELD: _HOLD, _DISCONNECTED: _CUT_OFF, _NOT_RECONNECTED: _LOST, _RESOURCE_DOWN: _DOWN}
_RAN_AGAIN = Entry("double-run", "Jobs began to execute again after they had terminated.", ())
_TWO_HOSTS = Entry(
    "double-run",
    "Jobs began to execute on a second host, with no event that ended the run on the first host. "
    "The jobs may have run in two places.",
    (),
)


class JobEvents(Reader):
    scheduler = "htcondor"

    def _begin(self) -> None:
        super()._begin()
        # For each requeued job: the kind of event that ended its last attempt, and whether the outcome is settled.
        self._last_ends: dict[str, tuple[int, bool]] = {}
        self._terminated_at: dict[str, float] = {}
        self._ended_jobs = 0
        # For each job: the last setback that the job has not got over.
        self._setbacks: dict[str, events.Sign] = {}

    def forget_old_jobs(self) -> None:
        for remembered in (self.attempts, self._last_ends, self._terminated_at, self._setbacks):
            forget_oldest(remembered)

    def event(self, place: Place, stamp: str, kind: int, job: str, details: str) -> None:
        """Takes one whole event. If the event has a reason, the reason is the second line of `details`."""
        if kind == _SUBMIT:
            # A new queue may give an old id again.
            self._terminated_at.pop(job, None)
            self.attempts.pop(job, None)
            return
        # This does the same as `back_at`, which is too slow to use for every event.
        number, line = self.number, self.line
        _, self.number, self.line = place
        try:
            if self.at(stamp):
                self._act(kind, job, details)
        except DAMAGE:
            self.unreadable(place)
        self.number, self.line = number, line

    def unreadable(self, place: Place) -> None:
        with self.back_at(place):
            self.emit(events.Sign("A job event is damaged, and could not be read.", "unread"))

    def _act(self, kind: int, job: str, details: str) -> None:
        if kind == _EXECUTE:
            self._executing(job, _host(details))
        elif kind in (_TERMINATED, _ABORTED):
            self._left_the_queue(job, details, is_aborted=kind == _ABORTED)
        elif kind == _RELEASED:
            self._last_ends.pop(job, None)
            # A finished job that stays in the queue runs again if it is held and released.
            self._terminated_at.pop(job, None)
            if _BY_A_USER.search(details):
                self._got_over(job, _HOLD)
                self.acknowledged(events.JobCommand(0, "release", "job", job, [job]))
        elif kind == _EVICTED or (kind == _HELD and _BY_A_USER.search(details)):
            self._evicted(kind, job, details)
        elif kind in (_RECONNECTED, _RESOURCE_UP):
            self._got_over(job, _CUT_OFF if kind == _RECONNECTED else _DOWN)
        elif kind in (_DISCONNECTED, _RESOURCE_DOWN):
            self._setback(kind, job, details)
        elif not (kind == _REMOTE_ERROR and _NOT_CRITICAL.search(details)):
            if not (kind == _HELD and _PLANNED_HOLD.search(details)):
                self._setback(kind, job, details)
            self._failure(kind, job, details)

    def _executing(self, job: str, host: str) -> None:
        if self._terminated_at.pop(job, self.earliest) < self.earliest:
            self.tell(Meaning(_RAN_AGAIN, False, {"job": job, "hosts": host}))
        elif (first := self.attempts.get(job)) and host and first[0] not in ("", host) and first[1] <= self.earliest:
            self.tell(Meaning(_TWO_HOSTS, False, {"job": job, "hosts": f"{first[0]},{host}"}))
        self.started(job, host)

    def _left_the_queue(self, job: str, details: str, *, is_aborted: bool) -> None:
        self._last_ends.pop(job, None)
        self._ended_jobs += 1
        if is_aborted:
            self.ended(job, "interrupted")
            self.emit(events.JobSeen(job, "cancelled"))
            return
        self._terminated_at[job] = self.earliest
        self._setbacks.pop(job, None)
        if (failed := _failed(details)) is None:
            raise ValueError("the event does not say how the job ended")
        self.ended(job, "failed" if failed else "succeeded")
        self.emit(events.JobSeen(job, "failed" if failed else "succeeded"))

    def _evicted(self, kind: int, job: str, details: str) -> None:
        failed = bool(_failed(details) and re.search("and was requeued|TerminatedAndRequeued=t", details))
        is_explained = kind != _EVICTED or bool(_STATED_EVICTION.search(details))
        run_s = self.latest - self.attempts[job][1] if job in self.attempts else 0
        failed |= not is_explained and run_s < SHORT_RUN_S
        if self.ended(job, "failed" if failed else "interrupted" if is_explained else "requeued"):
            self._last_ends[job] = kind, failed or run_s > LONG_RUN_S

    def _failure(self, kind: int, job: str, details: str) -> None:
        """Records a failure once. Several events can report one failure, and its execute event can be missing."""
        last_kind, counted = self._last_ends.get(job, (kind, True))
        if job not in self.attempts:
            if kind == last_kind and (kind != _HELD or job not in self._last_ends):
                self.started(job, _host(details))
            elif kind == _HELD and not counted:
                # What looked like a plain eviction was the first half of this failure.
                self.attempts[job] = "", self.earliest
        if self.ended(job, "failed"):
            self._last_ends[job] = kind, True

    def _setback(self, kind: int, job: str, details: str) -> None:
        entry, reason = _SETBACKS[kind], details.partition("\n")[2].partition("\n")[0].strip()
        last = self._setbacks.get(job)
        if last and last.message == entry.what and last.reason == reason:
            return
        if not (cause := _cause_of(reason)):
            self._got_over(job, _GAVE_UP)
            return
        host = _host(details) or self.attempts.get(job, ("",))[0]
        parts = {"job": job, "hosts": host, "reason": reason}
        if OWN_FAULT.search(reason):
            daemon = daemon_at_fault(reason, "starter" if kind == _REMOTE_ERROR else "shadow")
            self.tell(Meaning(CRASH, False, parts | {"daemon": daemon}))
        elif cause.entry and cause.entry.kind == "out-of-resources":
            self.tell(cause._replace(parts=parts))
        elif entry is _LOST:
            self._got_over(job, _CUT_OFF)
            self.tell(Meaning(_LOST, False, parts))
        elif not (last and last.message == entry.what):
            # One job's repeated failures count once here, because `no-retry-loop` judges them.
            sign = events.Sign(entry.what, entry.kind, host, job, reason=reason, advice=entry.next, at_least=_MANY)
            self.emit(sign)
            self._setbacks[job] = sign

    def _got_over(self, job: str, entry: Entry) -> None:
        if (last := self._setbacks.get(job)) and last.message == entry.what:
            del self._setbacks[job]

    def finish(self) -> None:
        by_message: dict[str, list[events.Sign]] = {}
        for sign in self._setbacks.values():
            by_message.setdefault(sign.message, []).append(sign)
        for message, signs in by_message.items():
            is_named = len(signs) >= _MANY and signs[-1].earliest - signs[-_MANY].earliest <= HOUR_S
            if not is_named and len(signs) >= _LARGE_SHARE * self._ended_jobs:
                what = f"{message} That happened to a large share of the jobs in the log."
                self.events += (replace(sign, message=what, at_least=1, is_an_effect=True) for sign in signs)
        self._setbacks.clear()
        super().finish()


@lru_cache(maxsize=1000)
def _cause_of(reason: str) -> Meaning | None:
    """The added word makes the table tell a harmless reason from an unknown one."""
    return built_in_table(JobEvents.scheduler).meaning(f"ERROR {reason}")


def _host(details: str) -> str:
    """A name is better than an address, because many hosts may be behind one address."""
    if "@" in details and (slot := _SLOTS_HOST.search(details)):
        return slot[1]
    found = _ADDRESS.search(details)
    return found[found.lastindex or 0] if found else ""


def _failed(details: str) -> bool | None:
    """Returns None if the event has no exit status."""
    status = _STATUS.search(details)
    return (status[1] or status[2]) != "0" if status else None
