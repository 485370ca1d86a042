"""What is known of each job, by the scheduler's account and by its witnesses'."""

from collections.abc import Iterable, Sequence

from msgspec import Struct

from gridquake.history import events

# A job that has ended is kept until at least this many more have come.
KEPT_FOR_JOBS = 10_000


class Process(Struct, gc=False):
    host: str
    state: events.ProcessState = "running"
    exited: bool = False
    # Whether it is only something that an attempt left behind.
    is_child: bool = False


class Job(Struct, eq=False, gc=False):
    name: str
    submission: events.Submission | None = None
    traits: Sequence[str] = ()
    spans: int = 1
    # Whether it asks for nothing that might give the scheduler a policy of its own for it.
    is_plain: bool = False
    # By the scheduler's account.
    ack: events.Answer | None = None
    state: events.JobState | None = None
    host: str | None = None
    attempts: int = 0
    unlisted: bool = False
    success: events.JobSeen | None = None
    # The commands that may have reached it.
    commanded: frozenset[events.JobVerb] = frozenset()
    # By the witnesses'.
    starts: int = 0
    first_start: events.Witnessed | None = None
    has_exited_well: bool = False
    # Of the newest attempt.
    exit_code: int | None = None
    processes: dict[str, Process] = {}

    @property
    def cancel_sent(self) -> bool:
        return "cancel" in self.commanded

    @property
    def may_start_unseen(self) -> bool:
        """One that is suspended as it is launched is stopped before its witness can speak."""
        return "suspend" in self.commanded

    @property
    def process_state(self) -> events.ProcessState | None:
        """Of the newest attempt that is still there; None if the job has never started."""
        if self.processes:
            return next(reversed(self.processes.values())).state
        return "gone" if self.starts else None

    def rests_on(self, host: str | None) -> str | None:
        """The host that it is seen on, or None for any: one that spans hosts is on others too, and falls with each."""
        return host if self.spans == 1 else None

    def infer_state(self) -> None:
        """Some schedulers drop a job from their list as it ends. Its witness then says how it did."""
        if self.exit_code is not None:
            self.state = "failed" if self.exit_code else "succeeded"
        else:
            self.state = "cancelled" if self.cancel_sent else None


class Forgotten(Exception):
    """A job that was forgotten matters after all, so the history must be judged again with none forgotten."""


class Jobs(dict[str, Job]):
    """A job is known from its first mention."""

    def __init__(self) -> None:
        self._forgotten: set[str] = set()
        self._ended: list[Job] = []
        self._forget_at = KEPT_FOR_JOBS

    def __missing__(self, name: str) -> Job:
        if name in self._forgotten:
            raise Forgotten(name)
        job = self[name] = Job(name)
        return job

    def forget_ended(self) -> set[str]:
        """Keeps only the names of those that ended long ago, and returns them."""
        if len(self) < self._forget_at:
            return set()
        names = {job.name for job in _ended(self._ended)}
        for name in names:
            del self[name]
        self._forgotten |= names
        self._ended, self._forget_at = _ended(self.values()), len(self) + max(KEPT_FOR_JOBS, len(self) // 4)
        return names


def _ended(jobs: Iterable[Job]) -> list[Job]:
    return [job for job in jobs if job.state in events.FINISHED and not job.processes]
